"""Keeps an analytic's result as a table of its name, which changes from one whole result to the next at once."""

import re

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import HubbubError
from hubbub.export.results import plain
from hubbub.store import Store

RUNS = "analytic"
_COMMENT = "The result of a custom analytic"
_DRAFT = "analytic_draft_"
_NAME = re.compile(rf"(?!{_DRAFT})[A-Za-z][A-Za-z0-9_]{{0,59}}(?<!_local)")
_TABLES = "SELECT name, comment FROM system.tables WHERE database = currentDatabase()"


class Run(msgspec.Struct):
    # In Unix seconds.
    succeeded: float | None = None
    rows: int | None = None
    error: str = ""


def _comments(store: Store) -> dict[str, str]:
    return dict(zip(*store.query(_TABLES).to_pydict().values(), strict=True))


def result_names(store: Store) -> list[str]:
    return [name for name, comment in _comments(store).items() if comment == _COMMENT and _NAME.fullmatch(name)]


def check_name(store: Store, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise HubbubError(f"{name!r} cannot name a table. Rename it, with letters, digits and _ alone.")
    if _comments(store).get(name, _COMMENT) != _COMMENT:
        raise HubbubError(f"{name} is one of hubbub's own tables. Give the analytic another name.")


def keep(store: Store, name: str, rows: pa.Table) -> None:
    """A result with no columns, as an empty input gives, keeps those of the last one."""
    exists = name in result_names(store)
    if not rows.num_columns:
        rows = store.query(f"SELECT * FROM `{name}` LIMIT 0") if exists else pa.table({"value": pa.array([], "string")})
    if len(set(rows.column_names)) < rows.num_columns or not all(rows.column_names):
        raise HubbubError(f"Each column that {name} gives needs a name of its own.")
    typed = [_typed(column, store.zone) for column in rows.columns]
    names = [re.sub(r"([\\`])", r"\\\1", column) for column in rows.column_names]
    columns = ", ".join(f"`{column}` {kind}" for column, (kind, _) in zip(names, typed, strict=True))
    draft = _DRAFT + name
    store.define(f"DROP TABLE IF EXISTS {draft} SYNC")
    try:
        store.define(f"CREATE TABLE {draft} ({columns}) ENGINE = MergeTree ORDER BY tuple() COMMENT '{_COMMENT}'")
        store.insert(draft, pa.table([values for _, values in typed], rows.column_names))
        store.define(f"EXCHANGE TABLES {draft} AND `{name}`" if exists else f"RENAME TABLE {draft} TO `{name}`")
    finally:
        store.define(f"DROP TABLE IF EXISTS {draft} SYNC")


def drop(store: Store, name: str) -> None:
    store.define(f"DROP TABLE IF EXISTS {name} SYNC")


def _typed(column: pa.ChunkedArray, zone: str) -> tuple[str, pa.ChunkedArray]:
    """Its type in the store, and its values in that type. What is nested more deeply than a list becomes JSON."""
    kind = column.type
    if pa.types.is_timestamp(kind) and not kind.tz:
        column = pc.assume_timezone(column, zone, ambiguous="earliest", nonexistent="latest")
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    if not (scalar := _scalar(kind.value_type if is_list else kind)):
        return "Nullable(String)", plain(pa.table({"values": column}))[0].cast(pa.string())
    if is_list:
        return f"Array(Nullable({scalar[0]}))", column.cast(pa.list_(scalar[1]), safe=False)
    return f"Nullable({scalar[0]})", column.cast(scalar[1], safe=False)


def _scalar(kind: pa.DataType) -> tuple[str, pa.DataType] | None:
    choices = [
        (pa.types.is_boolean(kind), "Bool", kind),
        (pa.types.is_uint64(kind), "UInt64", kind),
        (pa.types.is_integer(kind), "Int64", pa.int64()),
        (pa.types.is_floating(kind) or pa.types.is_decimal(kind), "Float64", pa.float64()),
        (pa.types.is_timestamp(kind), "DateTime64(6, 'UTC')", pa.timestamp("us", "UTC")),
        (pa.types.is_date(kind), "Date32", pa.date32()),
        (pa.types.is_string(kind) or pa.types.is_large_string(kind), "String", pa.string()),
    ]
    return next(((name, stored) for fits, name, stored in choices if fits), None)
