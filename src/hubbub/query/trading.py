"""Buckets that end when the market closes, so that what is said later belongs to the next trading day."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hubbub.query.aggregates import Measured, Question
from hubbub.query.buckets import Buckets
from hubbub.query.fields import find_field
from hubbub.query.matches import Matches
from hubbub.query.models import Aggregate
from hubbub.query.periods import Period, Step, micros, midnight

TRADING_DAY = "trading-day"
_MARKETS = {
    exchange: (zone, close)
    for exchanges, zone, close in (
        ("NYSE NASDAQ AMEX TSX", "America/New_York", time(16)),
        ("ASX", "Australia/Sydney", time(16)),
        ("NZX", "Pacific/Auckland", time(16, 45)),
        ("LSE LON", "Europe/London", time(16, 30)),
        ("XETRA ETR FRA EPA AMS BME BIT SIX EURONEXT", "Europe/Paris", time(17, 30)),
        ("TSE TYO", "Asia/Tokyo", time(15)),
        ("HKEX HKG", "Asia/Hong_Kong", time(16)),
        ("SGX", "Asia/Singapore", time(17)),
        ("NSE BSE", "Asia/Kolkata", time(15, 30)),
        ("B3 BVMF", "America/Sao_Paulo", time(17)),
    )
    for exchange in exchanges.split()
}
# Weekdays without a price are holidays, unless there are more of them in a row than this.
_LONGEST_HOLIDAY = 4


def tickers_of(prices: Matches) -> list[str]:
    """The tickers that rows of prices have, up to a few."""
    field = find_field(prices.request, "ticker")
    keyed = f"SELECT DISTINCT {field.key} AS key FROM {prices.rows} {field.array_join()} WHERE {field.keep}"
    return prices.request.column(f"SELECT DISTINCT value FROM ({field.values_of(keyed)}) ORDER BY value LIMIT 5")


def trading_buckets(
    question: Question, measured: Sequence[Measured], span: tuple[datetime, datetime], every: str, earlier: int
) -> Buckets:
    """The trading days are those with a price; beyond the prices, they are the weekdays."""
    request, settings = question.request, question.request.settings.query
    priced = next((one for one in measured if one.is_price or one.reads_bars), None)
    priced = priced or Measured(question, Aggregate("price"))
    prices = replace(priced.matches, period=Period())
    exchanges = [ticker.split(":")[0] for ticker in tickers_of(prices)]
    known = [_MARKETS[exchange] for exchange in exchanges if exchange in _MARKETS]
    market, close = known[0] if known else (settings.market_zone, settings.market_close)

    moment = _moment_sql(request.bind(request.zone), request.bind(market))
    traded = request.column(f"SELECT DISTINCT toDate32({moment}, {request.bind(market)}) AS day FROM {prices.rows}")
    step = Step.of("1d" if every == TRADING_DAY else every)
    first, last = (edge.astimezone(ZoneInfo(request.zone)).date() for edge in span)
    margin = timedelta(days=14, seconds=2 * step.seconds)
    days = _trading_days(sorted(traded), first - margin * (earlier + 1), last + margin)
    starts = step.edges(midnight(days[0], request.zone), midnight(days[-1], request.zone), request.zone)
    # Each bucket ends with the close of its last trading day, that instant included.
    ends = {
        starts[bisect_right(starts, midnight(day, request.zone).timestamp()) - 1] * 10**6: (
            micros(datetime.combine(day, close, ZoneInfo(market))) + 1
        )
        for day in days
    }
    edges = list(ends.values())
    low, high = (micros(_moment(edge, request.zone, market)) for edge in span)
    begin, stop = max(bisect_right(edges, low) - 1 - earlier, 0), bisect_right(edges, high) + 1
    labels = list(ends)
    if until := question.period.until:
        # The evening of the period's last day would bring in the whole of a day that was not asked for.
        stop = min(stop, max(bisect_left(labels, micros(until)), bisect_right(edges, low) + 1))
    return Buckets(every, edges[begin:stop], labels[begin + 1 : stop], moment)


def _moment_sql(zone: str, market: str) -> str:
    """A bare date, such as that of a day's price, stands for noon at the market on that date."""
    cases = [
        f"time = toDateTime64(toDate32(time, {own}), 6, {own}), "
        f"toTimeZone(toDateTime64(toDate32(time, {own}), 6, {market}) + toIntervalHour(12), 'UTC')"
        for own in (zone, "'UTC'")
    ]
    return f"multiIf({', '.join(cases)}, time)"


def _moment(moment: datetime, zone: str, market: str) -> datetime:
    for local in (moment.astimezone(ZoneInfo(own)) for own in (zone, "UTC")):
        if local.time() == time():
            return datetime.combine(local.date(), time(12), ZoneInfo(market))
    return moment


def _trading_days(traded: list[date], first: date, last: date) -> list[date]:
    days: list[date] = []
    closed: list[date] = []
    known = set(traded)
    for day in (first + timedelta(n) for n in range((last - first).days + 1)):
        if day in known:
            days += [*(closed if len(closed) > _LONGEST_HOLIDAY else ()), day]
            closed = []
        elif day.weekday() < 5:
            closed.append(day)
    return days + closed
