"""Exports to files, which appear only when all of them are whole."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import HubbubError, UsageError
from hubbub.export import star
from hubbub.export.dimensions import Dimensions
from hubbub.export.files.forms import Csv, GeoJson, JsonLines, Parquet, Writer
from hubbub.export.files.workbooks import Workbook
from hubbub.export.layout import KEY, TEXT
from hubbub.export.results import Result
from hubbub.export.selection import Selection
from hubbub.query.results import in_zone
from hubbub.store import Store
from hubbub.table import Table
from hubbub.table_forms import check_located

WRITERS: dict[str, type[Writer]] = {
    "csv": Csv,
    "parquet": Parquet,
    "jsonl": JsonLines,
    "xlsx": Workbook,
    "geojson": GeoJson,
}
_WRITTEN = "exported_files"


class Files:
    def __init__(self, store: Store, target: Path, form: str | None, replace: bool) -> None:
        """`target` is a folder, or one file if it ends as a format does."""
        suffix = target.suffix.lower().removeprefix(".")
        self._single = suffix in WRITERS and not target.is_dir()
        self._form = form or (suffix if self._single else "csv")
        if self._form not in WRITERS:
            raise UsageError(f"The format is one of {', '.join(WRITERS)}, not {self._form!r}.")
        if self._single and suffix != self._form:
            raise UsageError(f"{target.name} is no name for a {self._form} file. Leave out --format, or name a folder.")
        if not self._single and target.is_file():
            raise UsageError(f"{target} is a file. Name a folder, or a file that ends in .{self._form}.")
        self._store, self._target, self._replace = store, target, replace

    def of_selection(self, selection: Selection) -> Table:
        """One file takes the signals alone."""
        layouts = [star.SIGNALS] if self._single else star.TABLES
        dimensions = Dimensions()
        pieces = (
            (layout.name, self._for_files(rows))
            for frames in selection.frames()
            for layout, rows in dimensions.tables(frames)
            if not self._single or layout is star.SIGNALS
        )
        with closing(pieces):
            return self._write({one.name: self._for_files(one.schema.empty_table()).schema for one in layouts}, pieces)

    def of_result(self, result: Result) -> Table:
        if self._form == "geojson":
            check_located(result.schema.names)
        return self._write({result.name: result.schema}, ((result.name, piece) for piece in result.pieces))

    def _for_files(self, rows: pa.Table) -> pa.Table:
        """Ids join the files. Other keys become text, since spreadsheets and JSON readers round long numbers."""
        rows = rows.select([name for name in rows.column_names if name not in ("signal_key", "checksum")])
        columns = [
            pc.binary_join_element_wise("k", column.cast(pa.uint64(), safe=False).cast(TEXT), "")
            if column.type == KEY
            else column
            for column in rows.columns
        ]
        return in_zone(pa.table(columns, rows.column_names), self._store.zone)

    def _write(self, schemas: Mapping[str, pa.Schema], pieces: Iterable[tuple[str, pa.Table]]) -> Table:
        paths = {name: self._target if self._single else self._target / f"{name}.{self._form}" for name in schemas}
        ours = self._store.state.all(_WRITTEN, bool)
        for path in paths.values():
            if path.exists() and str(path) not in ours and not self._replace:
                raise HubbubError(
                    f"{path} exists, and this workspace did not write it. Name another place, or use --replace."
                )
        drafts = {name: path.with_name(f".{path.name}.partial") for name, path in paths.items()}
        (self._target.parent if self._single else self._target).mkdir(parents=True, exist_ok=True)
        counts = Counter[str]()
        try:
            with ExitStack() as files:
                writers = {
                    name: files.enter_context(closing(WRITERS[self._form](drafts[name], name, schema)))
                    for name, schema in schemas.items()
                }
                for name, rows in pieces:
                    writers[name].write(rows)
                    counts[name] += len(rows)
            for draft in drafts.values():
                with draft.open("rb") as file:
                    os.fsync(file.fileno())
            if new := {str(path): True for path in paths.values() if str(path) not in ours}:
                self._store.state.put_many(_WRITTEN, new)
            for name, draft in drafts.items():
                draft.replace(paths[name])
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
        notes = [f"{paths[name].name}: {note}" for name, writer in writers.items() for note in writer.notes()]
        rows = ({"table": name, "written": counts[name], "file": str(path)} for name, path in paths.items())
        return Table.of(rows, notes=notes)
