"""The source name and the tags that a user puts on everything that is read."""

from collections.abc import Iterable, Iterator

import msgspec
import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.signal import SIGNAL_SCHEMA, Record, Reject, Signal
from hubbub.sources.options import ReadOptions


def fixed_tags(options: ReadOptions) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for pair in dict.fromkeys(options.tags):
        name, assigned, value = (part.strip() for part in pair.partition("="))
        if assigned and not (name and value):
            raise UsageError(f"The tag {pair!r} needs a name and a value, as in line=coast.")
        if assigned:
            tags.setdefault(name.lower(), []).append(value)
    return tags


def labelled(records: Iterable[Record], options: ReadOptions) -> Iterator[Record]:
    """A user's tag adds its values to those that a signal has under the same name."""
    tags = fixed_tags(options)
    for record in records:
        if isinstance(record, Signal):
            record.source = options.source or record.source
            record.tags = _merged(record.tags, tags) if tags else record.tags
        elif isinstance(record, Reject) and options.source:
            record = msgspec.structs.replace(record, source=options.source)
        elif isinstance(record, pa.Table):
            record = _labelled_table(record, options.source, tags)
        yield record


def _merged(own: dict[str, list[str]], added: dict[str, list[str]]) -> dict[str, list[str]]:
    return own | {name: list(dict.fromkeys(own.get(name, []) + values)) for name, values in added.items()}


def _labelled_table(table: pa.Table, source: str | None, tags: dict[str, list[str]]) -> pa.Table:
    columns = {}
    if source:
        columns["source"] = pa.repeat(source, len(table))
    if tags and len(table):
        columns["tags"] = _tags_column(table, tags)
    for name, column in columns.items():
        table = table.drop_columns(name) if name in table.column_names else table
        table = table.append_column(name, column)
    return table


def _tags_column(table: pa.Table, tags: dict[str, list[str]]) -> pa.Array:
    import numpy as np

    kind = SIGNAL_SCHEMA.field("tags").type
    added = pa.array([tags], kind)
    if "tags" not in table.column_names:
        return pa.repeat(added[0], len(table))
    own = pa.concat_arrays(table["tags"].chunks)
    if not tags.keys().isdisjoint(own.keys.unique().to_pylist()):
        return pa.array([_merged(dict(row), tags) for row in own.to_pylist()], kind)
    # Each row's own entries, then the added ones, picked from the two laid end to end.
    offsets = own.offsets.to_numpy()
    extra = np.tile(np.arange(len(tags)) + offsets[-1], len(own))
    picks = np.insert(np.arange(offsets[-1]), np.repeat(offsets[1:], len(tags)), extra)
    return pa.MapArray.from_arrays(
        pa.array(offsets + np.arange(len(offsets)) * len(tags), pa.int32()),
        pa.concat_arrays([own.keys, added.keys]).take(picks),
        pa.concat_arrays([own.items, added.items]).take(picks),
        kind,
    )
