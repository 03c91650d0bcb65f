"""Tables in any format become signals: one per row, with numbers as metrics and the rest as tags."""

from hubbub.sources.tables.delimited import looks_like_table
from hubbub.sources.tables.names import field_name
from hubbub.sources.tables.reading import read_objects, read_table
from hubbub.sources.tables.rows import read_rows

__all__ = ["field_name", "looks_like_table", "read_objects", "read_rows", "read_table"]
