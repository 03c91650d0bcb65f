"""The ways in: a file of a known kind, decoded JSON values, or the pages of a live source."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any, BinaryIO, Literal

import msgspec
from xxhash import xxh3_64_hexdigest

from hubbub.errors import InputError
from hubbub.signal import Record, Reject
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables.batches import Batch
from hubbub.sources.tables.delimited import delimited_grid
from hubbub.sources.tables.elements import xml_document, xml_objects
from hubbub.sources.tables.grids import Grid, block_batches, body
from hubbub.sources.tables.identity import Occurrences
from hubbub.sources.tables.layout import Layout, Memory, label
from hubbub.sources.tables.mapper import Mapper
from hubbub.sources.tables.mapping import Mapping, read_mapping
from hubbub.sources.tables.objects import Positioned, object_batches
from hubbub.sources.tables.parquet import parquet_batches
from hubbub.sources.tables.signals import Converter, file_tag
from hubbub.sources.tables.workbooks import workbook_grids

log = logging.getLogger(__name__)

TableKind = Literal["csv", "excel", "parquet", "xml"]


class TableReader:
    """Reads one table, in one piece or in many."""

    def __init__(self, name: str, options: ReadOptions, occurrences: Occurrences, memory: Memory | None = None) -> None:
        """A live source passes its `memory`, and keeps `self.layout.memory` for its next poll."""
        mapping = read_mapping(options.mapping) if options.mapping else Mapping()
        options = mapping.over(options)
        self.source = options.source or name
        self.mapper = Mapper(mapping, name)
        self.is_live = memory is not None
        if memory is not None:
            fingerprint = xxh3_64_hexdigest(msgspec.json.encode((mapping, options)))
            memory = memory if memory.fingerprint == fingerprint else Memory(fingerprint=fingerprint)
        self.layout = Layout(name, options, memory or Memory(), mapping.keeps_rest)
        origin = {"file": stem} if not self.is_live and (stem := file_tag(name)) else {}
        self.converter = Converter(self.layout, self.source, occurrences, mapping.type, origin)

    def read_batches(self, batches: Iterable[Batch]) -> Iterator[Record]:
        yield from self.converter.read(map(self._mapped, batches))
        for name in sorted(self.mapper.unmatched) if self.layout.columns and not self.is_live else ():
            log.warning("%s: the mapping's %s matches nothing.", self.layout.name, self._described(name))

    def read_grid(self, grid: Grid) -> Iterator[Record]:
        return self.read_batches(block_batches(grid, body(grid), self.source))

    def read_records(self, records: Iterable[Positioned | Reject]) -> Iterator[Record]:
        return self.read_batches(object_batches(records, self.source))

    def read_replies(self, replies: Iterable[Positioned]) -> Iterator[Record]:
        return self.read_records(self.mapper.records(replies, self.source))

    def _mapped(self, batch: Batch) -> Batch:
        batch = self.mapper.apply(batch)
        # Rows stored without these would be wrong, and not merely thinner.
        for name in sorted({"=id", "=time", "=text"} & self.mapper.unmatched) if len(batch) else ():
            if name not in self.layout.columns:
                raise InputError(
                    f"{self.layout.name}: the mapping's {self._described(name)} matches nothing. "
                    "`hubbub inspect` shows the fields."
                )
        return batch

    def _described(self, name: str) -> str:
        return f"{label(name)} ({', '.join(path.text for path in self.mapper.columns[name])})"


def read_table(stream: BinaryIO, kind: TableKind, name: str, options: ReadOptions) -> Iterator[Record]:
    with closing(Occurrences()) as occurrences:
        if kind == "excel":
            yield from _read_workbook(stream, name, options, occurrences)
            return
        reader = TableReader(name, options, occurrences)
        if kind == "csv":
            yield from reader.read_grid(delimited_grid(stream, name, options.encoding))
        elif kind == "parquet":
            yield from reader.read_batches(parquet_batches(stream, name, reader.source))
        elif reader.mapper.within:
            yield from reader.read_replies([xml_document(stream, name)])
        else:
            yield from reader.read_records(xml_objects(stream, name))


def read_objects(objects: Iterable[tuple[str, Any]], name: str, options: ReadOptions) -> Iterator[Record]:
    """Takes each decoded JSON value with its position. A value may wrap a list of records."""
    with closing(Occurrences()) as occurrences:
        yield from TableReader(name, options, occurrences).read_replies(objects)


def _read_workbook(stream: BinaryIO, name: str, options: ReadOptions, occurrences: Occurrences) -> Iterator[Record]:
    grids = workbook_grids(stream, name)
    head = list(islice(grids, 2))
    for number, grid in enumerate(chain(head, grids)):
        reader = TableReader(name, options, occurrences)
        if len(head) > 1:
            reader.converter.tags["sheet"] = grid.sheet
            reader.layout.name = f"{name} sheet {grid.sheet}"
        if number:
            reader.converter.origin["sheet"] = grid.sheet
        try:
            yield from reader.read_grid(grid)
        except InputError as error:
            if len(head) == 1:
                raise
            yield Reject(reader.source, reader.layout.name, str(error))
