"""Writes a table to a file, piece by piece."""

import codecs
from abc import ABC, abstractmethod
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from hubbub.export.layout import TEXT
from hubbub.export.results import plain
from hubbub.table import Table, spreadsheet_cell, to_json
from hubbub.table_forms import feature

_ROWS_IN_A_GROUP = 100_000


class Writer(ABC):
    @abstractmethod
    def __init__(self, path: Path, name: str, schema: pa.Schema) -> None: ...

    @abstractmethod
    def write(self, rows: pa.Table) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def notes(self) -> list[str]:
        """What a reader of the file needs to be told."""
        return []


class Csv(Writer):
    def __init__(self, path: Path, name: str, schema: pa.Schema) -> None:
        self._file = path.open("wb")
        # Without this mark, Excel does not read accents as UTF-8.
        self._file.write(codecs.BOM_UTF8 + next(Table(schema.empty_table()).csv_lines()).rstrip().encode() + b"\n")

    def write(self, rows: pa.Table) -> None:
        rows = plain(rows)
        cells = pa.table([_cells(column.combine_chunks()) for column in rows.columns], rows.column_names)
        pyarrow.csv.write_csv(cells, self._file, pyarrow.csv.WriteOptions(include_header=False))

    def close(self) -> None:
        self._file.close()


def _cells(column: pa.Array) -> pa.Array:
    if column.type != TEXT:
        return column
    # Only the few texts that do not start with a letter or a digit can need a guard.
    suspect = pc.invert(pc.utf8_is_alnum(pc.utf8_slice_codeunits(column, 0, 1))).fill_null(False)
    if not suspect.true_count:
        return column
    guarded = pa.array(map(spreadsheet_cell, column.filter(suspect).to_pylist()), TEXT)
    return pc.replace_with_mask(column, suspect, guarded)


class Parquet(Writer):
    def __init__(self, path: Path, name: str, schema: pa.Schema) -> None:
        self._writer = pyarrow.parquet.ParquetWriter(path, schema, compression="snappy")

    def write(self, rows: pa.Table) -> None:
        self._writer.write_table(rows, _ROWS_IN_A_GROUP)

    def close(self) -> None:
        self._writer.close()


class JsonLines(Writer):
    def __init__(self, path: Path, name: str, schema: pa.Schema) -> None:
        self._file = path.open("w", encoding="utf-8")

    def write(self, rows: pa.Table) -> None:
        self._file.writelines(Table(rows).json_lines())

    def close(self) -> None:
        self._file.close()


class GeoJson(Writer):
    def __init__(self, path: Path, name: str, schema: pa.Schema) -> None:
        self._file = path.open("w", encoding="utf-8")
        self._file.write(f'{{"type":"FeatureCollection","name":{to_json(name)},"features":[')
        self._separator = "\n"

    def write(self, rows: pa.Table) -> None:
        for row in Table(plain(rows)):
            self._file.write(self._separator + to_json(feature(row)))
            self._separator = ",\n"

    def close(self) -> None:
        self._file.write("\n]}\n")
        self._file.close()
