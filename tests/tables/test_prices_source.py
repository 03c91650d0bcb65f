import pytest

from hubbub.sources.live.prices import PricesReader, PricesSettings
from hubbub.sources.live.prices.bars import symbol_in_name
from hubbub.sources.network import SourceError, StatusError
from hubbub.sources.reader import Checkpoint
from tests.fixtures.service import Answer, poll, quick_context
from tests.tables.reading import Result


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TIINGO_API_KEY", "a-token-for-these-tests")


def reader(target, context=None, **settings):
    return PricesReader(PricesSettings(target=str(target), settle=0, **settings), context or quick_context())


def tiingo(closes):
    def answer(request):
        bars = [
            {"date": f"2026-03-0{day}T00:00:00.000Z", "close": 10.0, "adjClose": close, "divCash": 0.0}
            for day, close in enumerate(closes, 2)
        ]
        return [bar for bar in bars if bar["date"] >= request.query["startDate"]]

    return answer


@pytest.mark.parametrize("name", ["KO.csv", "ko.us.txt", "prices_KO_2024.csv", "a/KO Historical Data.csv.gz"])
def test_the_symbol_in_a_files_name(name):
    assert symbol_in_name(name) == "KO"


def test_a_corrected_bar_replaces_the_old_one_and_equal_trades_stay_two(tmp_path):
    (tmp_path / "BRK-B.csv").write_text("Date,Close/Last\n2026-03-04,$10.00\n")
    (tmp_path / "fix.csv").write_text("Symbol,Date,Close\nbrk-b,2026-03-04,11\n")
    (tmp_path / "trades.csv").write_text("time,symbol,price\n" + "2026-03-04 10:00,ACM,5\n" * 2)
    result = Result.of(poll(reader(tmp_path))[0])
    assert result.each("tags") == [{"ticker": ["BRK-B"]}] * 2 + [{"ticker": ["ACM"]}] * 2
    assert result.each("metrics")[:2] == [{"close": 10}, {"close": 11}]
    assert len(set(result.each("id"))) == 3
    assert len(Result.of(poll(reader(tmp_path, ticker=["NYSE:ACM"]))[0]).signals) == 2


def test_a_file_without_prices_is_rejected(tmp_path):
    (tmp_path / "notes.txt").write_text("These came from our broker.")
    assert "no prices" in Result.of(poll(reader(tmp_path))[0]).refusal


def test_tiingo_days_stay_their_days_and_a_dividend_refetches_history(service):
    closes = [9.0, 9.1, 9.2]
    service.on("/tiingo/daily/BRK-B/prices", tiingo(closes))
    context = quick_context(zone="America/New_York")
    source = reader("tiingo", context, base_url=service.url, ticker=["NYSE:BRK.B", "ASX:QAN"], start="2026-01-01")
    records, cursor = poll(source)
    first = Result.of(records)
    assert (first.times[0], first.signals[0].tags) == ("2026-03-02 05:00", {"ticker": ["NYSE:BRK.B"]})
    assert first.signals[0].metrics == {"close": 10, "adj_close": 9, "dividend": 0}
    assert service.requests[0].headers["Authorization"] == "Token a-token-for-these-tests"
    assert "ASX:QAN" in context.warnings[0] and len(service.requests) == 1

    closes.append(9.3)
    records, cursor = poll(source, cursor)
    assert len(Result.of(records).signals) == 3
    closes[:] = [close - 1 for close in closes]
    assert Result.of(poll(source, cursor)[0]).each("id")[:3] == first.each("id")


def test_intraday_bars(service):
    service.on("/iex/ACM/prices", [{"date": "2026-03-04T14:30:00.000Z", "close": 5.5}])
    records, _ = poll(reader("tiingo", base_url=service.url, ticker=["ACM"], interval="5min"))
    assert Result.of(records).times == ["2026-03-04 14:30"]
    assert service.requests[0].query["resampleFreq"] == "5min"


def test_any_address_with_an_unknown_ticker_and_a_limit(service):
    context = quick_context()
    service.on("/ASX/AAA", "Date,Close\n2026-03-04,1.5\n", "Date,Close\n")
    service.on("/ASX/CCC", Answer(status=429, headers={"Retry-After": 7_200}), "Date,Close\n2026-03-04,2.5\n")
    target, tickers = service.url + "/{exchange}/{symbol}?from={start}", ["ASX:AAA", "ASX:BBB", "ASX:CCC"]
    seen = []
    with pytest.raises(StatusError):
        seen.extend(reader(target, ticker=tickers).read(None))
    assert isinstance(seen[-1], Checkpoint)
    records, _ = poll(reader(target, context, ticker=tickers), seen[-1].cursor)
    assert service.requests[3].path == "/ASX/CCC" and service.requests[4].query == {"from": "2026-03-04"}
    assert Result.of(records).each("metrics") == [{"close": 2.5}] and "ASX:BBB" in context.warnings[0]


def test_a_providers_complaint_is_shown(service):
    service.on("/ACM", {"Note": "Too many calls today"})
    with pytest.raises(SourceError, match="Too many calls"):
        poll(reader(service.url + "/{symbol}", ticker=["ACM"]))


def test_the_master_lists_prices_join_mentions(hubbub, service, tmp_path):
    (tmp_path / "companies.csv").write_text("Company,Symbol,Exchange\nAcme Rail Inc,ACM,NYSE\n")
    (tmp_path / "posts.csv").write_text("time,text\n2026-03-03,$ACM is up again today\n")
    service.on("/tiingo/daily/ACM/prices", tiingo([9.0, 9.1]))
    hubbub("master", "add", tmp_path / "companies.csv")
    hubbub("ingest", tmp_path / "posts.csv")
    hubbub("add", "prices", "tiingo", "--base-url", service.url, "--start", "2026-01-01")
    hubbub("collect", "--once")
    sql = "SELECT count() FROM signals s JOIN entities e ON e.ticker = s.tags['ticker'][1] WHERE s.type = 'tick'"
    assert hubbub("sql", sql, "--format", "csv").stdout.split()[-1] == "2"


def test_real_prices(shared):
    result = Result.of(poll(reader(shared / "corpora/markets/prices", pattern=["K*", "M*"]))[0])
    assert len(set(result.each("id"))) == 3 * 1258
    assert {tags["ticker"][0] for tags in result.each("tags")} == {"KO", "MCD", "MSFT"}
