"""Makes prices of rows: each has a `ticker`, the usual names for its numbers, and one id per bar."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.signal import Record, Reject
from hubbub.sources.files import read_stream
from hubbub.sources.files.containers import COMPRESSION_SUFFIX
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables.batches import LIST_MARK, each_distinct, map_column
from hubbub.sources.tables.identity import NAMESPACE
from hubbub.sources.tables.signals import file_tag

SYMBOL_TAGS = ("ticker", "symbol", "cashtag", "code", "sym", "stock")
USUAL_NAMES = {
    **{f"adj{name}": f"adj_{name}" for name in ("open", "high", "low", "close", "volume")},
    **{name[0]: name for name in ("open", "high", "low", "close", "volume")},
    **dict.fromkeys(("adjusted_close", "adjustedclose"), "adj_close"),
    **dict.fromkeys(("close_last", "close_price", "closing_price"), "close"),
    "vol": "volume",
    "divcash": "dividend",
    "splitfactor": "split",
}
# A row's id starts with its time as the clock showed it, in this many characters.
TIME_IN_ID = slice(len(NAMESPACE), len(NAMESPACE) + 16)


def symbol_in_name(name: str) -> str:
    """`KO.csv`, `ko.us.txt`, `prices_KO_2024.csv` and `KO Historical Data.csv` are all KO's."""
    return _symbol_in_stem(file_tag(COMPRESSION_SUFFIX.sub("", PurePosixPath(name).name)))


def _symbol_in_stem(stem: str) -> str:
    words = re.split(r"[_ ]+|-(?=\d{4}|[a-z]{3})", re.sub(r"(?i)\.us$", "", stem))
    return next((word for word in words if word.isupper()), words[0]).upper()


def read_prices(
    stream: BinaryIO, name: str, options: ReadOptions, symbol: str, wanted: Sequence[str] = ()
) -> Iterator[Record]:
    for record in read_stream(stream, name, options):
        if isinstance(record, Reject):
            yield record
        elif isinstance(record, pa.Table) and {"time", "metrics"} <= set(record.column_names):
            yield as_prices(record, symbol, wanted)
        else:
            yield Reject(options.source or name, name, "It holds no prices, which need a time and a number.")
            return


def _spread(column: pa.ChunkedArray) -> dict[str, pa.Array]:
    entries = pa.concat_arrays(column.chunks)
    return {name: pc.map_lookup(entries, name, "first") for name in entries.keys.unique().to_pylist()}


def as_prices(table: pa.Table, symbol: str, wanted: Sequence[str] = (), is_certain: bool = False) -> pa.Table:
    """`symbol` is for rows that name none; for all rows, if it `is_certain`."""
    rows = len(table)
    lists = _spread(table["tags"]) if "tags" in table.column_names else {}
    tags = {name: pc.binary_join(values, LIST_MARK) for name, values in lists.items()}
    named = [tags.pop(name) for name in SYMBOL_TAGS if name in tags]
    if "file" in tags:
        named.append(each_distinct(tags.pop("file"), _symbol_in_stem))
    tickers = pc.coalesce(*(() if is_certain else named), pa.repeat(symbol, rows))
    tags["ticker"] = tickers = pc.ascii_ltrim(pc.utf8_upper(tickers), "$")
    # Some providers number their fields, as in `4. close`.
    given = {re.sub(r"^\d_", "", name): values for name, values in _spread(table["metrics"]).items()}
    metrics = {name if USUAL_NAMES.get(name) in given else USUAL_NAMES.get(name, name): given[name] for name in given}
    columns = {"tags": map_column(tags, rows, lists=True), "metrics": map_column(metrics, rows)}
    # A ticker has one bar for each time, which a correction replaces. Two equal trades are still two.
    ids = table["id"].combine_chunks()
    own = pc.utf8_slice_codeunits(ids, TIME_IN_ID.start, TIME_IN_ID.stop if "close" in metrics else None)
    columns["id"] = pc.binary_join_element_wise("price", tickers, own, ":")
    columns["type"] = pa.repeat("tick", rows)
    prices = pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)
    if not wanted:
        return prices
    spellings = [part for ticker in wanted for part in (ticker.upper(), ticker.upper().rpartition(":")[2])]
    return prices.filter(pc.is_in(tickers, pa.array(spellings)))
