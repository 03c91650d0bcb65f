"""A table as plain rows of strings, for master lists and other small files."""

from pathlib import Path

from hubbub.errors import InputError
from hubbub.sources.tables.delimited import delimited_grid
from hubbub.sources.tables.grids import Grid, body
from hubbub.sources.tables.workbooks import workbook_grids

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_rows(path: str | Path, encoding: str | None = None) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of a CSV file or a workbook's first table, without titles and footers."""
    path = Path(path)
    grid: Grid | None
    try:
        with path.open("rb") as stream:
            if stream.peek(4).startswith(WORKBOOK_STARTS):
                grid = next(workbook_grids(stream, path.name), None)
            else:
                grid = delimited_grid(stream, path.name, encoding)
            if grid is None:
                return [], []
            rows = [row for block in body(grid) for row in zip(*block.to_pydict().values(), strict=True)]
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    for *cells, number, fault, text in rows:
        # A short row has merely left out its last cells.
        if fault and (cells[-1] or not any(cells)):
            raise InputError(f"{grid.prefix}{number}: {fault} It reads: {text[:80]}")
    return grid.headings, [[cell.strip() for cell in row[:-3]] for row in rows]
