"""The map from keys to names: master records first, then consolidation, then users' merges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import pyarrow as pa

from hubbub.resolve.corrections import Corrections, spelling_of
from hubbub.resolve.names.consolidating import block_of, consolidate
from hubbub.resolve.names.forms import company
from hubbub.resolve.names.keys import UNMAPPED_TYPES, Identity, Key
from hubbub.resolve.names.master import matcher_for
from hubbub.resolve.names.matching import Matcher
from hubbub.resolve.tables import ATTRIBUTES, select_among, tuples, write
from hubbub.store import Store

_COLUMNS = dict.fromkeys(("block", "key", "name", "ticker"), pa.string()) | {"attributes": ATTRIBUTES}
_ROWS = "SELECT key, name, ticker, attributes FROM name_keys FINAL"
_MARKED_TYPES = {"#": "hashtag", "@": "handle", "$": "cashtag"}


def possible_keys(text: str) -> list[Key]:
    """The keys that a name would have, whatever its type."""
    if kind := _MARKED_TYPES.get(text[:1]):
        return [Key(kind, text.upper() if kind == "cashtag" else text.lower())]
    return [Key(kind, text) for kind in ("organization", "person", "product")]


def is_mapped(key: str) -> bool:
    return key.partition(":")[0] not in UNMAPPED_TYPES


class Directory:
    def __init__(self, store: Store, exchanges: Sequence[str]) -> None:
        self._store, self._exchanges = store, exchanges

    @cached_property
    def _corrections(self) -> Corrections:
        return Corrections(self._store, "name")

    def add(self, keys: Iterable[str]) -> None:
        if new := set(filter(is_mapped, keys)):
            known = select_among(self._store, "SELECT key FROM name_keys FINAL WHERE key IN $values", new)
            new -= set(known["key"].to_pylist())
        if new:
            self._update(self._neighbours(new), new)

    def review(self, keys: Collection[str]) -> None:
        """Resolves again what these keys may have had a say in."""
        self._update(self._neighbours(keys), ())

    def rebuild(self) -> None:
        self._update(_identities(self._store.query(_ROWS)), ())

    def preview(self, keys: Collection[str]) -> dict[str, Identity]:
        """What the keys would resolve to, if they were added."""
        return self._resolve({*self._neighbours(keys), *keys})

    def _neighbours(self, keys: Iterable[str]) -> dict[str, Identity]:
        merged = (
            key for merge in self._corrections.merges for key in possible_keys(merge.text) + possible_keys(merge.into)
        )
        blocks = set(map(block_of, (*map(Key.parse, keys), *merged)))
        return _identities(select_among(self._store, f"{_ROWS} WHERE block IN $values", blocks))

    def _update(self, stored: dict[str, Identity], new: Iterable[str]) -> None:
        rows = [
            (block_of(Key.parse(key)), key, *identity[:3])
            for key, identity in self._resolve({*stored, *new}).items()
            if key not in stored or stored[key][:3] != identity[:3]
        ]
        write(self._store, "name_keys", _COLUMNS, rows)

    def _resolve(self, written: Collection[str]) -> dict[str, Identity]:
        merges = self._corrections.merges
        keys = {Key.parse(key) for key in written}
        keys.update(possible_keys(merge.text)[0] for merge in merges if merge.text[0] in _MARKED_TYPES)
        named = [possible_keys(text)[0] for merge in merges for text in (merge.text, merge.into)]
        matcher = matcher_for(self._store, [*keys, *named], self._exchanges)
        found: dict[Key, Identity] = {}
        blocks = defaultdict(list)
        for key in keys:
            if self._corrections.is_split(key.text):
                found[key] = Identity(self._corrections.all[spelling_of(key.text)].text, key.ticker)
            elif identity := matcher.match(key):
                found[key] = identity._replace(name=key.text) if key.fixed else identity
            else:
                blocks[block_of(key)].append(key)
        for block in blocks.values():
            found.update(consolidate(block))
        if merges:
            self._merge(found, matcher)
        return {str(key): identity for key, identity in found.items()}

    def _merge(self, found: dict[Key, Identity], matcher: Matcher) -> None:
        called: dict[str, set[Identity]] = defaultdict(set)
        short_for: dict[str, set[Identity]] = defaultdict(set)
        for key, identity in found.items():
            called[spelling_of(key.text)].add(identity)
            called[spelling_of(identity.name)].add(identity)
            if key.type == "organization" and not self._corrections.is_split(key.text):
                short_for[company(key.text).whole].add(identity)

        def meant_by(text: str) -> list[Identity]:
            listed = matcher.match(possible_keys(text)[0])
            seen = called[spelling_of(text)] or short_for[company(text).whole]
            return sorted(
                {*seen, *([listed] if listed and not seen else [])},
                key=lambda one: (not one.listed, not one.ticker, one),
            )

        becomes: dict[str, Identity] = {}
        for merge in self._corrections.merges:
            sources, targets = meant_by(merge.text), meant_by(merge.into)
            best = next(iter(targets), Identity(""))
            if not best.listed or best in sources:
                best = next((one for one in (*targets, *sources) if one.ticker), best)._replace(name=merge.into)
            becomes |= {one.name: best for one in sources}
            becomes = {one.name: best for one in targets if not one.listed} | becomes
        for key, identity in found.items():
            found[key] = becomes.get(identity.name, identity)


def _identities(rows: pa.Table) -> dict[str, Identity]:
    return {key: Identity(name, ticker, tuple(attributes)) for key, name, ticker, attributes in tuples(rows)}
