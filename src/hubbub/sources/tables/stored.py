"""Maps stored rows again from their `raw` records. They keep their ids."""

from collections.abc import Iterable, Iterator
from contextlib import closing

import msgspec
import pyarrow as pa

from hubbub.signal import Record
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables.batches import MAX_ROWS, Batch
from hubbub.sources.tables.identity import NAMESPACE, Occurrences
from hubbub.sources.tables.objects import ADDED_TAGS, Flattener, cells
from hubbub.sources.tables.reading import TableReader

# Tags that came from the file and not from its rows.
ORIGIN_TAGS = ("file", "sheet")
_ROWS = f"FROM signal_rows FINAL WHERE source = {{source:String}} AND startsWith(id, '{NAMESPACE}')"
COUNT_ROWS = f"SELECT count() {_ROWS}"
SELECT_ROWS = f"SELECT id, received_at, raw, tags['file'][1] AS file, tags['sheet'][1] AS sheet {_ROWS}"


def remapped(stored: Iterable[pa.Table], source: str, options: ReadOptions) -> Iterator[Record]:
    """`stored` is the result of SELECT_ROWS."""
    flattener = Flattener()
    parts = (part for table in stored for part in table.to_batches(MAX_ROWS // 5) if len(part))
    with closing(Occurrences()) as occurrences:
        reader = TableReader(source, msgspec.structs.replace(options, source=source), occurrences)
        reader.converter.origin.clear()
        yield from reader.read_batches(_batch(part, flattener) for part in parts)


def _batch(part: pa.RecordBatch, flattener: Flattener) -> Batch:
    raw, ids = part["raw"].cast(pa.string()), part["id"].cast(pa.string())
    records = list(map(msgspec.json.decode, raw.to_pylist()))
    kept = {name: [[value] for value in part[name].to_pylist()] for name in ORIGIN_TAGS}
    for row, record in enumerate(records):
        for pair in record.get(ADDED_TAGS, ()):
            name, _, value = (side.strip() for side in str(pair).partition("="))
            if name.lower() not in kept:
                kept[name.lower()] = [[] for _ in records]
            kept[name.lower()][row].append(value)
    given = {"id": ids, "received_at": part["received_at"]}
    kept_tags = {name: cells(values) for name, values in kept.items()}
    return Batch(flattener.columns(records), raw, "", ids, given=given, kept_tags=kept_tags)
