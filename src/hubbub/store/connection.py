"""One session with ClickHouse, wherever it runs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

import pyarrow as pa

from hubbub.errors import HubbubError, StoreError, UsageError

DATABASE = "hubbub"
SESSION_SETTINGS: dict[str, int | str] = {
    "max_partitions_per_insert_block": 0,  # an archive of many years is ordinary input
    "max_query_size": 16_000_000,
    "async_insert": 0,
    "optimize_read_in_order": 0,  # with it, FINAL merges even the parts that do not overlap
    # Compiling to machine code takes longer than most queries run.
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
    "output_format_arrow_compression_method": "none",
}
Parameters = Mapping[str, Any] | None
Tables = Mapping[str, pa.Table] | None
_ERROR_NOISE = re.compile(r"^.*?DB::Exception: |\s*\(version [^\n]*$", re.DOTALL)


class AwayError(Exception):
    """The server, or the process that owned the store, does not answer. Trying again may work."""


class Connection(Protocol):
    """For one thread at a time. Values go in `parameters`, as `{name:Type}`, never in the SQL."""

    def query(self, sql: str, parameters: Parameters = None, tables: Tables = None) -> pa.Table:
        """`tables` can be named in the SQL, for this query alone."""

    def command(self, sql: str, parameters: Parameters = None) -> None: ...

    def insert(self, table: str, rows: pa.Table) -> None:
        """Returns once the rows are synced to disk."""

    def sandboxed(self, sql: str, parameters: Parameters = None) -> pa.Table:
        """Runs a user's SQL: it can only read signals, within caps on time, memory and rows."""

    def stream(self, sql: str, parameters: Parameters = None, sandboxed: bool = False) -> Iterator[pa.Table]:
        """A result of any size, in pieces."""

    def close(self) -> None: ...


@contextmanager
def explained(*, users_sql: bool = False) -> Iterator[None]:
    """Turns the engine's exceptions into ours."""
    try:
        yield
    except (AwayError, HubbubError):
        raise
    except Exception as error:  # the driver, the engine and Arrow share no narrower base
        if type(error).__name__ == "OperationalError":  # by name, so that guests need not import the driver
            raise AwayError from error
        kind: type[HubbubError] = UsageError if users_sql else StoreError
        lead = "The SQL was refused" if users_sql else "The store failed"
        raise kind(f"{lead}: {_ERROR_NOISE.sub('', str(error))[:1500]}") from error
