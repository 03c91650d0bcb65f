"""Prices over HTTP: Tiingo, or any address that answers with a ticker's CSV or JSON."""

import io
import re
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import HubbubError
from hubbub.signal import Record, Reject
from hubbub.sources.context import Context
from hubbub.sources.files import read_stream
from hubbub.sources.live.prices.bars import as_prices
from hubbub.sources.network import Reply, SourceError, StatusError
from hubbub.sources.options import ReadOptions
from hubbub.sources.reader import Checkpoint
from hubbub.sources.secrets import masked
from hubbub.sources.times import find_zone

if TYPE_CHECKING:
    from hubbub.sources.live.prices import PricesSettings

US_EXCHANGES = ("", "NYSE", "NASDAQ", "AMEX", "NYSEARCA", "NYSEAMERICAN", "ARCA", "BATS", "CBOE", "OTC")
# Daily bars are often stamped so. They mean a calendar day, which no zone should move.
UTC_MIDNIGHT = re.compile(rb"(?<=\d{4}-\d\d-\d\d)[T ]00:00:00(?:\.0+)?(?:Z|\+00:?00)")
OTHER_CLOCK = re.compile(rb"\d{4}-\d\d-\d\d[T ](?!00:00:00)\d\d:")
HISTORY_DAYS, INTRADAY_HISTORY_DAYS = 5 * 365, 7
TICKERS_PER_CHECKPOINT = 25


class Position(msgspec.Struct):
    polled: float = 0
    # The last day but one, whose bar is final, and its adjusted close.
    day: str = ""
    close: float | None = None
    first_day: str = ""


class Provider:
    def __init__(self, settings: "PricesSettings", context: Context, options: ReadOptions) -> None:
        self.settings, self.context, self.options = settings, context, options
        self.zone = find_zone(options.zone)

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        positions = msgspec.convert(cursor or {}, dict[str, Position])
        positions = {ticker: positions.get(ticker) or Position() for ticker in self._tickers()}
        unknown = []
        # The longest unread first, so that a rate limit does not always stop at the same ones.
        for number, ticker in enumerate(sorted(positions, key=lambda ticker: positions[ticker].polled), 1):
            try:
                yield from self._update(ticker, positions[ticker])
            except HubbubError as error:
                positions[ticker].polled = 0 if getattr(error, "retry_after", None) else time.time()
                if not isinstance(error, StatusError) or error.status != 404:
                    yield Checkpoint(msgspec.to_builtins(positions))
                    raise
                unknown.append(ticker)
            if number % TICKERS_PER_CHECKPOINT == 0 or number == len(positions):
                yield Checkpoint(msgspec.to_builtins(positions))
        if len(unknown) == len(positions):
            raise SourceError("The provider knows none of the tickers.", "Check the address and the tickers.")
        if unknown:
            self.context.warn(f"The provider does not know {len(unknown)} tickers: {', '.join(unknown[:10])}.")

    def _tickers(self) -> list[str]:
        tickers = [ticker.upper().lstrip("$") for ticker in self.settings.ticker]
        if not tickers and self.context.store:
            listed = self.context.store.query("SELECT DISTINCT ticker FROM symbol_map WHERE ticker != ''")
            tickers = sorted(listed["ticker"].to_pylist())
        if self.settings.target == "tiingo":
            # The same letters on another exchange are another company.
            foreign = {ticker for ticker in tickers if ticker.rpartition(":")[0] not in US_EXCHANGES}
            if foreign:
                self.context.warn(f"Left out {len(foreign)} tickers of non-US exchanges, such as {min(foreign)}.")
            tickers = [ticker for ticker in tickers if ticker not in foreign]
        if not tickers:
            raise SourceError("There are no tickers to fetch.", "Run `hubbub master add FILE`, or use --ticker.")
        return tickers

    def _update(self, ticker: str, position: Position) -> Iterator[Record]:
        days = HISTORY_DAYS if self.settings.interval == "daily" else INTRADAY_HISTORY_DAYS
        first_day = position.first_day or self.settings.start or self._day(-days)
        records = self._fetch(ticker, position.day or first_day)
        closes = self._closes(records)
        # A dividend or a split changes every earlier adjusted close.
        if closes.get(position.day, position.close) != position.close:
            records = self._fetch(ticker, first_day)
        yield from records
        position.polled, position.first_day = time.time(), first_day
        if closes:
            position.day = sorted(closes)[-2:][0]
            position.close = closes[position.day]

    def _day(self, offset: int) -> str:
        return (datetime.now(self.zone) + timedelta(days=offset)).date().isoformat()

    def _closes(self, records: list[Record]) -> dict[str, float | None]:
        closes = {}
        for table in (record for record in records if isinstance(record, pa.Table)):
            adjusted = pc.map_lookup(table["metrics"], "adj_close", "first").to_pylist()
            for moment, close in zip(table["time"].to_pylist(), adjusted, strict=True):
                if moment:
                    closes[moment.astimezone(self.zone).date().isoformat()] = close
        return closes

    def _fetch(self, ticker: str, start: str) -> list[Record]:
        reply = self._request(ticker, start)
        body = reply.body if OTHER_CLOCK.search(reply.body) else UTC_MIDNIGHT.sub(b"", reply.body)
        records: list[Record] = []
        for record in read_stream(io.BytesIO(body), f"{ticker}.prices", self.options) if body.strip() else ():
            if isinstance(record, Reject):
                records.append(record)
            elif isinstance(record, pa.Table) and {"time", "metrics"} <= set(record.column_names):
                records.append(as_prices(record, ticker, is_certain=True))
            elif b"\n" in body.strip() or b"," not in body or body.lstrip().startswith((b"{", b"[")):
                said = masked(body[:2_000].decode(errors="replace"))[:200]
                raise SourceError(f"The provider sent no prices for {ticker}, but: {said}", "Check the address.")
        return records

    def _request(self, ticker: str, start: str) -> Reply:
        settings, http = self.settings, self.context.http
        exchange, _, symbol = ticker.rpartition(":")
        if settings.target == "tiingo":
            headers = {"Authorization": f"Token {self.context.secret(settings.token_env or 'TIINGO_API_KEY')}"}
            service, params = "tiingo/daily", {"startDate": start}
            if settings.interval != "daily":
                service = "iex"
                params |= {"resampleFreq": settings.interval, "columns": "open,high,low,close,volume"}
            path = f"{service}/{quote(symbol.replace('.', '-'), safe='')}/prices"
            return http.get(f"{settings.base_url.rstrip('/')}/{path}", params=params, headers=headers)
        token = self.context.secret(settings.token_env) if settings.token_env else ""
        parts = {"symbol": symbol, "exchange": exchange, "start": start, "end": self._day(1), "token": token}
        url = re.sub(rf"\{{({'|'.join(parts)})\}}", lambda found: quote(parts[found[1]], safe=""), settings.target)
        is_bearer = token and "{token}" not in settings.target
        return http.get(url, headers={"Authorization": f"Bearer {token}"} if is_bearer else None)
