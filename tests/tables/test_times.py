from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.errors import InputError
from hubbub.sources.time_columns import parse_times
from hubbub.sources.times import AmbiguousDateError, parse_time


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Tue, 03 Mar 2026 08:15:00 +1100", "2026-03-02 21:15:00"),
        ("July 3, 2026 9:30am EDT", "2026-07-03 13:30:00"),
        ("3 July 2026 9:30 ET", "2026-07-03 13:30:00"),
        ("Wed Oct 10 20:19:24 +0000 2018", "2018-10-10 20:19:24"),
        ("4:05 PM - 3 Mar 2026", "2026-03-03 15:05:00"),
        ("12:05 a.m. · Mar 3rd, 2026", "2026-03-02 23:05:00"),
        ("terça-feira, 3 de março de 2026 às 14h30", "2026-03-03 13:30:00"),
        ("mar, 7 abr 2026 10:00", "2026-04-07 08:00:00"),
        ("25.04.2026 14.30", "2026-04-25 12:30:00"),
        ("4/25/26 3 pm", "2026-04-25 13:00:00"),
        ("2026-03-04", "2026-03-03 23:00:00"),
        ("20260304", "2026-03-03 23:00:00"),
        ("2026-03-04T08:15:00.5+0530", "2026-03-04 02:45:00.5"),
        ("2026-03-04 8:15 America/New_York", "2026-03-04 13:15:00"),
        ("1700000000", "2023-11-14 22:13:20"),
        ("1700000000.25", "2023-11-14 22:13:20.25"),
        ("1700000000123", "2023-11-14 22:13:20.123"),
        ("1700000000123456", "2023-11-14 22:13:20.123456"),
        ("46000.5", "2025-12-09 11:00:00"),
    ],
)
def test_spellings(written, expected):
    moment = datetime.fromisoformat(expected).replace(tzinfo=UTC)
    assert parse_time(written, "Europe/Madrid") == moment
    assert parse_times(pa.array([None, written]), "Europe/Madrid").to_pylist() == [None, moment]


@pytest.mark.parametrize("written", ["", "soon", "2026-02-30", "1.2.3", "12", "3 Mar 2026 25:00", None, True])
def test_what_is_no_time_is_refused(written):
    with pytest.raises(InputError):
        parse_time(written)


def test_the_day_is_never_guessed():
    with pytest.raises(AmbiguousDateError, match="--date-order"):
        parse_time("03/04/2026")
    assert parse_time("03/04/2026", date_order="dmy").month == 4


def test_a_time_of_day_alone_is_the_last_such_time():
    moment = parse_time("9:30am EDT")
    assert (moment.hour, moment.minute) == (13, 30)
    assert 0 <= (datetime.now(UTC) - moment).total_seconds() < 86_400


def test_letters_that_name_several_zones_mean_the_users_own():
    assert parse_time("3 Mar 2026 12:00 IST", "Asia/Kolkata").hour == 6
    with pytest.raises(InputError):
        parse_time("3 Mar 2026 12:00 IST", "UTC")


@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), max_size=5),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f", "%Y-%m-%d", "%d/%m/%Y %H:%M:%S", "%d %b %Y %I:%M:%S %p"]),
    st.sampled_from(["UTC", "Australia/Lord_Howe", "Europe/Madrid"]),
)
def test_a_column_is_read_as_its_values_are(moments, form, zone):
    skipped_and_repeated = [datetime(2026, 3, 29, 2, 30), datetime(2026, 10, 25, 2, 30)]
    values = [moment.strftime(form) for moment in moments + skipped_and_repeated]
    assert parse_times(pa.array(values), zone, "dmy").to_pylist() == [parse_time(v, zone, "dmy") for v in values]
