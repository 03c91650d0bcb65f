"""Which tags, metrics and types of entity the workspace has seen. No schema declares them."""

from weakref import WeakKeyDictionary

import msgspec

from hubbub.store import Store

# Reading this many rows is slow enough that the next process should not have to do it again.
_WORTH_KEEPING = 50_000

# The ledger is written last, so every row up to its latest entry can be seen.
WRITTEN_MARK = """
SELECT greatest(toUnixTimestamp64Micro(max(written_at)), {after:Int64}) FROM ledger
WHERE written_at > fromUnixTimestamp64Micro({after:Int64}, 'UTC')
"""
_SEEN = """
SELECT
    count() AS rows,
    groupUniqArrayArray(tags.keys) AS tags,
    groupUniqArrayArrayIf(tags.keys, has_text) AS tags_with_text,
    groupUniqArrayArray(metrics.keys) AS metrics,
    groupUniqArrayArray(entities.type) AS entity_types,
    groupUniqArrayArray(arrayFlatten(arrayMap(roles -> mapKeys(roles), facts.roles))) AS roles,
    groupUniqArray(type) AS types,
    groupUniqArrayIf(type, has_text) AS types_with_text
FROM signal_rows AS r
WHERE written_at > fromUnixTimestamp64Micro({after:Int64}, 'UTC') AND NOT deleted
SETTINGS prefer_column_name_to_alias = 1
"""


class Catalog(msgspec.Struct, frozen=True):
    # In Unix microseconds: the last write that this takes in.
    mark: int = 0
    tags: frozenset[str] = frozenset()
    tags_with_text: frozenset[str] = frozenset()
    metrics: frozenset[str] = frozenset()
    entity_types: frozenset[str] = frozenset()
    roles: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()
    types_with_text: frozenset[str] = frozenset()


_known: WeakKeyDictionary[Store, Catalog] = WeakKeyDictionary()


def read_catalog(store: Store) -> Catalog:
    """Reads only the rows written since it last looked."""
    known = _known.get(store) or store.state.get("query", "catalog", Catalog) or Catalog()
    mark = store.value(WRITTEN_MARK, {"after": known.mark})
    if mark > known.mark:
        seen = store.query(_SEEN, {"after": known.mark}).to_pylist()[0]
        rows = seen.pop("rows")
        known = Catalog(mark, **{name: getattr(known, name) | set(names) for name, names in seen.items()})
        if rows >= _WORTH_KEEPING:
            store.state.put("query", "catalog", known)
    _known[store] = known
    return known
