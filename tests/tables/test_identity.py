"""Replay changes nothing, and strangers never collide."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.sources.tables import delimited
from tests.tables.reading import read

TICKS = st.lists(st.tuples(st.integers(1, 9), st.sampled_from("AB"), st.integers(0, 2)), min_size=1, max_size=60)


def table(ticks):
    return "time,symbol,price\n" + "".join(f"2026-03-0{day},{symbol},{price}\n" for day, symbol, price in ticks)


@given(TICKS, st.randoms(use_true_random=False), st.integers(30, 400))
def test_ids_are_the_same_in_any_order_and_batching(monkeypatch, ticks, random, chunk):
    monkeypatch.undo()
    whole = read(table(ticks)).each("id")
    assert len(set(whole)) == len(ticks)
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", chunk)
    assert sorted(read(table(random.sample(ticks, len(ticks)))).each("id")) == sorted(whole)


@given(TICKS, TICKS)
def test_overlapping_exports_count_once(first, second):
    ids = {*read(table(first), "a.csv").each("id"), *read(table(second), "b.csv").each("id")}
    assert len(ids) == (Counter(first) | Counter(second)).total()


def test_ids_sort_by_time():
    ids = read("date,n\n1950-01-01,1\n2026-03-04,1\n2026-03-05,0\n").each("id")
    assert ids == sorted(ids)


def test_equal_prices_of_two_companies_stay_apart():
    prices = "Date,Close\n2026-03-04,10\n"
    assert read(prices, "MCD.csv").each("id") != read(prices, "KO.csv").each("id")


def test_own_ids_decide_only_in_a_dataset():
    one, other = "id,text\n1,Late again\n", "id,text\n1,On time\n"
    assert read(one).each("id") != read(other).each("id")
    assert read(one, dataset="trips").each("id") == read(other, dataset="trips").each("id") == ["row:trips:1"]
    assert "--dataset" in read(one, id="id").refusal


def test_an_id_that_says_whom_a_row_is_about_is_not_the_rows():
    rows = "customer_id,review_id,text\n5,9,Late again\n"
    assert read(rows, dataset="d").each("id") == ["row:d:9"]
    assert "--id" in read(rows.replace("customer", "visit"), dataset="d").refusal


def test_ids_that_a_spreadsheet_rounded_are_rejected():
    assert "rounded" in read("id,text\n1.9E+18,Late again\n", dataset="d").refusal


@pytest.mark.parametrize("change", [{"time": "closed"}, {"text": "why"}, {"tags": ("n",)}, {"zone": "Asia/Tokyo"}])
def test_reading_a_file_another_way_finds_the_same_rows(change):
    rows = "created,closed,text,why,n\n2026-03-04 10:00,2026-03-05,Late,Snow,7\n"
    assert read(rows, **change).each("id") == read(rows).each("id")


def test_through_the_store(ws, tmp_path):
    path = tmp_path / "ticks.csv"
    path.write_text("id,time,price\n1,2026-03-04,10\n2,2026-03-05,11\n")
    assert ws.ingest(path, dataset="ticks").new == 2
    assert ws.ingest(path, dataset="ticks").known == 2
    path.write_text("id,time,price\n1,2026-03-04,10\n2,2026-03-06,12\n")
    counts = ws.ingest(path, dataset="ticks")
    assert (counts.new, counts.updated, counts.known) == (0, 1, 1)
    assert ws.store.value("SELECT sum(metrics['price']) FROM signals") == 22
