"""What columns become, and what is said when that is unclear or a row is bad."""

import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.sources.tables import delimited
from tests.tables.reading import read, workbook


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 200)


def test_bare_numbers_are_ticks_tagged_with_their_file():
    (tick,) = read("Date,Adj Close,Change %\n2026-03-04,31.5,1.2%\n", "MCD (1).csv").signals
    assert (tick.type, tick.tags) == ("tick", {"file": ["MCD"]})
    assert tick.metrics == {"adj_close": 31.5, "change_pct": 1.2}


def test_a_file_without_a_header():
    ticks = read("2026-03-04,1.5\n2026-03-05,2.5\n")
    assert ticks.each("metrics") == [{"column_2": 1.5}, {"column_2": 2.5}]


def test_years_can_be_headings():
    assert read("country,2019,2020\nPeru,1,2\n").each("metrics") == [{"2019": 1, "2020": 2}]


def test_codes_and_long_ids_stay_exact():
    (row,) = read("n,zip,agent,customer_id,total\n1900000000000000001,90210,007,12,5\n").signals
    assert row.metrics == {"total": 5}
    assert [row.tags[name] for name in ("n", "zip", "agent")] == [["1900000000000000001"], ["90210"], ["007"]]


def test_long_json_numbers_stay_two():
    rows = read([{"id": 1900000000000000001, "n": 1}, {"id": 1900000000000000002, "n": 1}], dataset="d")
    assert rows.each("id") == ["row:d:1900000000000000001", "row:d:1900000000000000002"]


def test_fields_are_known_by_name():
    (row,) = read(
        "Title,Body,Link,Username,Language,Latitude,Longitude\nHi,So late,https://a.example/1,ada,pt-BR,1.5,2.5\n"
    ).signals
    assert (row.title, row.text, row.author, row.lang) == ("Hi", "So late", "ada", "pt")
    assert (row.url, row.location.lat, row.location.lon) == ("https://a.example/1", 1.5, 2.5)
    assert not row.tags and not row.metrics


def test_zero_coordinates_are_no_location():
    assert read("text,lat,lon\nHello there,0.0,0.0\n").each("location") == [None]


def test_time_and_text_are_found_by_content():
    rows = read("a,Company Name,q7\n2026-03-04,Bank Of New South Wales,the queue was far too long\n")
    assert (rows.times, rows.each("text")) == (["2026-03-04 00:00"], ["the queue was far too long"])


def test_options_override():
    table = "created,closed,text,why,line\n2026-03-04,2026-03-05,Late,Signals failed,7\n"
    (row,) = read(table, time="Closed", text="text,why", tags=("line",)).signals
    assert (row.time.day, row.text) == (5, "Late\n\nSignals failed")
    assert row.tags == {"created": ["2026-03-04"], "line": ["7"]}
    assert "It has: created, closed" in read(table, text="comment").refusal


@pytest.mark.parametrize("table", ["date,time,n\n25/04/2026,8:15 pm,1\n", "date,n\n2026-04-25T10:15Z,1\n"])
def test_times_are_in_the_workspaces_zone_unless_they_name_one(table):
    assert read(table, zone="Australia/Sydney").times == ["2026-04-25 10:15"]


def test_a_duration_is_no_time():
    (row,) = read("text,response_time,time\nSlow again,45000,12.5\n").signals
    assert (row.time, row.metrics) == (None, {"response_time": 45000, "time": 12.5})


@pytest.mark.parametrize(
    ("table", "words", "option"),
    [
        ("date,n\n03/04/2026,1\n", ["'date'", "03/04/2026", "--date-order"], {"date_order": "dmy"}),
        ("date;n\n2026-04-03;1.234\n", ["'n'", "1.234", "--decimal"], {"decimal": ","}),
        ('date,n\n2026-04-03,"1,234"\n', ["'n'", "1,234", "--decimal"], {"decimal": "."}),
        ("a,b,n\n2026-04-03,2026-05-03,1\n", ["'a'", "'b'", "--time"], {"time": "a"}),
        ("date,n\n3 April,1\n", ["'date'", "3 April", "--tag"], {"tags": ("date",)}),
    ],
)
def test_an_ambiguous_file_names_the_column_the_value_and_the_option(table, words, option):
    refusal = read(table).refusal
    assert all(word in refusal for word in words), refusal
    assert len(read(table, **option).each("id")) == 1


def test_evidence_far_down_the_file_settles_its_first_rows(small_chunks):
    rows = read("date;n\n" + "03/04/2026;1.234\n" * 300 + "25/04/2026;2,5\n")
    assert (rows.times[0], rows.signals[0].metrics, len(rows.signals)) == ("2026-04-03 00:00", {"n": 1234}, 301)


def test_dates_in_both_orders_are_refused():
    assert "--date-order" in read("date,n\n25/04/2026,1\n04/25/2026,2\n03/04/2026,3\n").refusal


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2026-13-45,5", "not a date"),
        ("2026-03-05,five", "not a number"),
        ("2026-03-05,5,6", "3 cells"),
        ("2026-03-0", "1 cell"),
        ('2026-03-05,"5', "quote"),
        (",5", "empty"),
    ],
)
@pytest.mark.parametrize("rows_before", [2, 150])
def test_a_bad_row_is_rejected_with_its_line_and_the_rest_load(small_chunks, line, cause, rows_before):
    result = read("date,n\n" + "2026-03-04,1\n" * rows_before + line + "\n2026-03-06,2\n" * 20)
    (reject,) = result.rejects
    assert (reject.position, len(result.signals)) == (f"table.csv line {rows_before + 2}", rows_before + 20)
    assert cause in reject.cause and line.split(",")[0] in reject.raw


def test_marks_for_missing_numbers_are_no_fault():
    rows = read("date,a,b\n2026-03-04,1,n/a\n2026-03-05,#DIV/0!,2\n2026-03-06,inf,-\n")
    assert rows.each("metrics") == [{"a": 1}, {"b": 2}, {}]


def test_a_word_among_ratings_keeps_its_text():
    rows = read("text,rating\nGood trip,5\nBad trip,1\nTotal disaster,not sure\nFine,\n")
    assert rows.each("text") == ["Good trip", "Bad trip", "Total disaster", "Fine"]
    assert rows.signals[2].tags == {"rating": ["not sure"]}


def test_stray_quotes_in_tabbed_text_swallow_no_rows():
    texts = ['"Never again', "Fine trip", 'they said"', '"Great" service']
    assert read("n\ttext\n" + "".join(f"1\t{text}\n" for text in texts), "a.tsv").each("text") == texts


def test_one_column_of_texts_with_commas():
    assert read("text\nLate, again\nNo seats, no tea\nFine\n").each("text") == [
        "Late, again",
        "No seats, no tea",
        "Fine",
    ]


TEXTS = st.text(st.sampled_from('ab ,;"\n\té😀\\'), min_size=1, max_size=30).map(lambda text: f"x{text}y")


@given(st.lists(TEXTS, min_size=1, max_size=30), st.sampled_from(",;\t"))
def test_any_text_survives_a_csv_writer(small_chunks, texts, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("n", "text"), *enumerate(texts)])
    assert read(file.getvalue()).each("text") == texts


def test_nested_values_keep_distinct_names():
    record = {
        "text": "Late again",
        "user": {"followers": 5, "id": 7},
        "user_followers": 6,
        "User Followers": 8,
        "stops": [{"name": "Pier"}, {"name": "Quay"}],
        "geometry": {"type": "Point", "coordinates": [151.2, -33.9]},
    }
    (row,) = read([record]).signals
    assert row.metrics == {"user.followers": 5, "user_followers": 6, "user_followers_2": 8}
    assert row.tags == {"user.id": ["7"], "stops.name": ["Pier", "Quay"]}
    assert (row.location.lat, row.location.lon) == (-33.9, 151.2)
    assert read([dict(reversed(record.items()))]).content == read([record]).content


def test_records_that_are_no_objects_or_too_deep_are_rejected():
    result = read('{"n":1}\n{"n":2}\n7\n' + '{"a":' * 70 + "1" + "}" * 70, "a.jsonl")
    assert len(result.signals) == 2
    assert [reject.position for reject in result.rejects] == ["a.jsonl line 3", "a.jsonl line 4"]


def test_each_sheet_is_a_table():
    rows = [["id", "text"], [1, "Late again"]]
    result = read(workbook(North=rows, South=rows, Empty=[]), "a.xlsx", dataset="trips")
    assert [tags["sheet"] for tags in result.each("tags")] == [["North"], ["South"]]
    assert len(set(result.each("id"))) == 2


def test_xml_with_one_record_attributes_and_damage():
    (row,) = read('<rows><row n="1"><text lang="en">Very <b>late</b></text></row></rows>', "a.xml").signals
    assert (row.text, row.metrics) == ("Very late", {"n": 1})
    result = read('<rows><row n="1"/><row n="2"/><row n=', "a.xml")
    assert len(result.signals) == 2 and "well-formed" in result.rejects[0].cause


def test_xml_entities_read_no_files(tmp_path):
    (tmp_path / "private").write_text("private words")
    declaration = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    assert "private words" not in repr(read(f"{declaration}<r><row><text>&e;</text></row></r>", "a.xml"))


@pytest.mark.parametrize(("name", "content"), [("a.parquet", b"PAR1\0broken"), ("a.xls", b"\xd0\xcf\x11\xe0 broken")])
def test_damaged_files_get_a_message(name, content):
    assert "cannot be read" in read(content, name).refusal


@pytest.mark.parametrize("point", ["[40.5, -74.25]", "40.5,-74.25", "POINT (-74.25 40.5)"])
def test_a_point_in_one_cell(point):
    (row,) = read(f'text,tweet_coord\nLate again,"{point}"\n').signals
    assert (row.location.lat, row.location.lon, row.tags) == (40.5, -74.25, {})


def test_a_plain_list_of_texts_loses_none_to_a_header():
    texts = ["The train was late again", "No seats on the 8:15 today"]
    assert read("\n".join(texts)).each("text") == texts


def test_prices_with_a_currency_are_still_their_files():
    (tick,) = read("Date,Close,Currency\n2026-03-04,31.5,USD\n", "KO.csv").signals
    assert tick.tags == {"currency": ["USD"], "file": ["KO"]}


def test_a_sheet_of_notes_is_no_table():
    rows = [["Date", "Close"], ["2026-03-04", 31.5]]
    with_notes = workbook(About=[["From our broker"], ["Exported on 2026-03-05"]], Prices=rows)
    assert read(with_notes, "KO.xlsx").content == read(workbook(Prices=rows), "KO.xlsx").content


def test_a_sheet_with_a_far_corner_is_refused_at_once():
    assert "WQJ9001" in read(workbook(Far=[["n"], *[[]] * 8_999, [None] * 15_999 + [1]]), "a.xlsx").refusal


@pytest.mark.parametrize(
    "table",
    [
        "Price,Close\nTicker,KO\nDate,\n2026-03-04,31.5\n",
        "Prices,March 2026\nDate,Close\n2026-03-04,31.5\n",
        "<DATE>,<TIME>,<CLOSE>\n20260304,000000,31.5\n",
        "Year,Month,Day,Close\n2026,3,4,31.5\n",
    ],
)
def test_price_files_as_their_programs_lay_them_out(table):
    assert read(table).content == read("Date,Close\n2026-03-04,31.5\n").content


@pytest.mark.parametrize(
    "table",
    [
        "kind,likes,shares\npost,5,6\nreply,7,8\n",
        "text,stars\nSlow and cold,1\nAverage,3\n",
        ",topic,mood\na,wifi,sad\nb,tea,glad\n",
        "date,text\n2026-03-04,Late\n,Note: no seats\n",
    ],
)
def test_rows_that_resemble_headers_or_footers_are_kept(table):
    assert len(read(table).each("id")) == 2


def test_the_rows_before_damage_load_and_none_is_cut():
    packed = gzip.compress(("n,m\n" + "".join(f"{n},12345\n" for n in range(20_000))).encode())
    result = read(packed[: len(packed) // 2], "a.csv.gz")
    assert 8_000 < len(result.signals) < 12_000 and "cut short" in result.rejects[0].cause
    assert {signal.metrics["m"] for signal in result.signals} == {12345}


def test_an_endless_line_is_refused(monkeypatch, small_chunks):
    monkeypatch.setattr(delimited, "MAX_RECORD_CHARACTERS", 1_000)
    assert "over 1,000 characters" in read("x" * 5_000).refusal
