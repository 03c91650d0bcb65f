import os
import signal
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.synthetic import fill
from hubbub import Workspace
from hubbub.errors import HubbubError, UsageError
from hubbub.export import star
from hubbub.export.databases.binary_copy import copy_data
from hubbub.export.databases.dialects import Database
from hubbub.export.layout import DAY, FLAG, KEY, NUMBER, TEXT, TIME, WHOLE
from hubbub.settings import edit_settings
from hubbub.signal import Deletion, Signal, Stated
from tests.export.samples import AWKWARD, LONG_ID, START, Destination, post, signals, sqlite_rows
from tests.fixtures.databases import DATABASE_PASSWORD


def naming(number, name, **fields):
    return post(number, stated=Stated([("organization", name)]), **fields)


def test_every_row_arrives_with_keys_and_types(filled, destination):
    written = destination.export(filled)
    for view in ("signals", "entities", "topics", "facts"):
        count = filled.sql(f"SELECT count() AS n FROM {view}")[0]["n"]
        assert destination.rows(f"SELECT count(*) FROM ${view}") == [(count,)] == [written[view][:1]]
        assert count

    frame = pd.read_sql_table(f"{destination.prefix}signals", destination.engine).set_index("id")
    assert [frame.text[f"twitter:{number}"] for number in range(1, 6)] == AWKWARD
    first, second = frame.loc[LONG_ID], frame.loc["twitter:1"]
    assert first.time.replace(tzinfo=UTC) == START
    assert (first.date_key, first.hour, second.date_key, second.hour) == (20260303, 23, 20260304, 0)
    assert (first.lat, first.noise) == (51.5, False)
    assert destination.rows("SELECT value FROM $tags WHERE name = 'line' ORDER BY number") == [("North",), ("South",)]
    assert destination.rows("SELECT signal_id, value FROM $metrics WHERE name = 'close'") == [("ticks:1", 1.25)]
    assert destination.rows("SELECT weekday FROM $dates ORDER BY date_key") == [(day,) for day in range(2, 7)]
    parties = "SELECT role, name FROM $fact_roles JOIN $facts USING (fact_key) WHERE name IS NOT NULL ORDER BY role"
    assert destination.rows(parties) == [("buyer", "Acme Rail"), ("target", "Oranges Inc")]

    inspector = sa.inspect(destination.engine)
    for table in star.TABLES:
        name = destination.prefix + table.name
        assert inspector.get_pk_constraint(name)["constrained_columns"] == list(table.key)
        declared = {key["constrained_columns"][0]: key["referred_table"] for key in inspector.get_foreign_keys(name)}
        assert declared == {one.name: destination.prefix + one.refers for one in table.columns if one.refers}
        for column, other in declared.items():
            assert not destination.rows(f"SELECT 1 FROM {name} WHERE {column} NOT IN (SELECT {column} FROM {other})")
    assert set(destination.export(filled).values()) == {(0, 0)}


def test_edits_deletes_merges_and_retention_follow(ws, destination):
    ws.put([*signals(), naming(7, "Zenith Coaches"), naming(8, "Nadir Buses"), naming(9, "Secret Holdings")])
    destination.export(ws)

    moved = post(2, "The toilet was filthy", time=START - timedelta(days=40), version=5)
    ws.put([post(1, "The seat was broken", version=5), moved, post(500), post(6), Deletion("twitter:9")])
    assert destination.export(ws)["signals"] == (4, 3)
    assert destination.rows("SELECT text FROM $signals WHERE id = 'twitter:1'") == [("The seat was broken",)]
    assert not destination.rows("SELECT 1 FROM $names WHERE name LIKE 'Secret%'")
    destination.assert_equals_a_first_export(ws)

    ws.merge("Nadir Buses", "Zenith Coaches")
    assert destination.export(ws)["signals"][0] in (1, 2)
    by_name = "SELECT n.name, count(*) FROM $entities JOIN $names n USING (name_key) GROUP BY n.name"
    counts = dict(destination.rows(by_name))
    assert counts["Zenith Coaches"] == 2 and "Nadir Buses" not in counts

    ws.merge("wifi", "luggage", kind="topic")
    with edit_settings(ws.folder) as settings:
        settings["data"] = {"retention_days": {"news": 1}}
    ws.reload_settings()
    ws.forget(ids=["twitter:500"], confirm=True)
    destination.export(ws)
    assert not destination.rows("SELECT 1 FROM $signals WHERE id IN ('news:1', 'twitter:500')")
    assert destination.rows("SELECT DISTINCT topic_group FROM $topics WHERE topic = 'wifi'") == [("luggage",)]
    destination.assert_equals_a_first_export(ws)


def test_many_batches_agree_with_the_views(ws, postgresql_url):
    fill(ws, 45_000, days=5)
    destination = Destination(postgresql_url)
    assert destination.export(ws)["signals"] == (45_000, 0)
    for view, dimension, column in (("entities", "names", "name"), ("topics", "topic_groups", "topic_group")):
        joined = f"SELECT d.{column}, count(*) FROM ${view} JOIN ${dimension} d USING ({column}_key) GROUP BY 1"
        expected = ws.sql(f"SELECT {column} AS value, count() AS n FROM {view} GROUP BY value")
        assert dict(destination.rows(joined)) == {row["value"]: row["n"] for row in expected}
    assert set(destination.export(ws).values()) == {(0, 0)}


def test_tables_follow_the_filter_and_pseudonyms(filled, destination):
    destination.export(filled)
    destination.export(filled, "source:reddit")
    assert destination.rows("SELECT id FROM $signals") == [("reddit:t1_a",)]
    assert destination.rows("SELECT place FROM $places") == [("Madrid",)]
    destination.export(filled, "source:nowhere")
    assert not any(destination.contents().values())
    destination.export(filled)
    destination.export(filled, pseudonymise=True)
    assert not any(name in repr(destination.contents()) for name in ("ada_quill", "bo_marsh", LONG_ID))
    destination.assert_equals_a_first_export(filled, pseudonymise=True)


def test_only_its_own_tables_are_touched(filled, ws, destination):
    destination.export(filled)
    before = destination.contents()
    with pytest.raises(HubbubError, match="another workspace"):
        destination.export(ws)
    assert destination.contents() == before
    assert destination.export(ws, replace=True)["signals"] == (0, 0)

    destination.rows("DROP TABLE $tags")
    destination.rows("CREATE TABLE $tags (mine text)")
    destination.rows("INSERT INTO $tags VALUES ('kept')")
    with pytest.raises(HubbubError, match=r"tags that hubbub did not create"):
        destination.export(filled, replace=True)
    assert destination.rows("SELECT * FROM $tags") == [("kept",)]
    destination.rows("DROP TABLE $tags")
    destination.export(filled, replace=True)
    assert destination.contents() == before


def test_a_reader_sees_nothing_until_the_end(filled, destination, monkeypatch):
    destination.export(filled, "source:reddit")
    before, seen, commit = destination.contents(), [], Database.commit
    monkeypatch.setattr(Database, "commit", lambda self: (seen.append(destination.contents()), commit(self)))
    destination.export(filled, "source:twitter")
    assert seen == [before] != [destination.contents()]


KILLED = """
import os, signal, sys
from benchmarks.synthetic import fill
from hubbub import Workspace
from hubbub.export.databases.dialects import Database
Database.commit = lambda self: os.kill(os.getpid(), signal.SIGKILL)
Workspace(sys.argv[1]).export(sys.argv[2], prefix=sys.argv[3])
"""


def test_a_killed_export_can_run_again(filled, destination):
    killed = subprocess.run([sys.executable, "-c", KILLED, filled.folder, destination.url, destination.prefix])
    assert killed.returncode == -signal.SIGKILL
    if sa.inspect(destination.engine).has_table(f"{destination.prefix}signals"):
        assert not any(destination.contents().values())
    assert destination.export(filled)["signals"] == (len(signals()), 0)
    destination.assert_equals_a_first_export(filled)


def test_a_query_becomes_one_table(filled, destination):
    sql = """SELECT source, count() AS `100% "of" it`, toStartOfHour(min(time)) AS first, any(tags) AS tags,
        toDate(min(time)) AS day, avg(score) AS score FROM signals WHERE source = '{}' GROUP BY source"""
    destination.export(filled, sql=sql.format("twitter"))
    assert destination.export(filled, sql=sql.format("ticks")) == {"result": (1, 1)}
    [row] = pd.read_sql(sa.text(f"SELECT * FROM {destination.prefix}result"), destination.engine).to_dict("records")
    assert (row['100% "of" it'], row["tags"], row["score"]) == (1, '{"symbol":["ACM"]}', None)
    assert str(row["first"]).startswith("2026-03-03 22:00:00") and str(row["day"]) == "2026-03-03"
    assert destination.export(filled, sql="SELECT 1 AS other WHERE 0") == {"result": (0, 0)}
    assert destination.rows("SELECT other FROM $result") == []


def test_odd_values_are_stored(ws, destination):
    odd = {"time": datetime(1931, 5, 6, tzinfo=UTC), "tags": {"note": ["a\0b", "é" * 70_000]}}
    ws.put([Signal(id="rows:" + os.urandom(2_000).hex(), source="rows", type="row", **odd)])
    destination.export(ws)
    short, long = (value for (value,) in destination.rows("SELECT value FROM $tags ORDER BY number"))
    assert short in ("a\0b", "a\ufffdb") and long == "é" * 70_000
    assert destination.rows("SELECT date_key FROM $dates") == [(19310506,)]


VALUES = {
    TEXT: ("text", st.text(st.characters(codec="utf-8", exclude_characters="\0"))),
    WHOLE: ("integer", st.integers(-(2**31), 2**31 - 1)),
    KEY: ("bigint", st.integers(-(2**63), 2**63 - 1)),
    NUMBER: ("float8", st.floats(allow_nan=False)),
    FLAG: ("boolean", st.booleans()),
    DAY: ("date", st.dates(date(1900, 1, 1))),
    TIME: ("timestamptz", st.datetimes(datetime(1900, 1, 1), datetime(2299, 1, 1), timezones=st.just(UTC))),
}


@given(st.data())
def test_any_rows_survive_the_binary_copy(postgresql_url, data):
    import psycopg

    kinds = data.draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=6))
    rows = data.draw(st.lists(st.tuples(*(st.none() | VALUES[kind][1] for kind in kinds)), min_size=2, max_size=6))
    table = pa.table({f"c{at}": pa.array([row[at] for row in rows], kind) for at, kind in enumerate(kinds)})
    with psycopg.connect(postgresql_url.replace("+psycopg", "")) as connection:
        columns = ", ".join(f"c{at} {VALUES[kind][0]}" for at, kind in enumerate(kinds))
        connection.execute(f"CREATE TEMPORARY TABLE copied ({columns})")
        with connection.cursor().copy("COPY copied FROM STDIN (FORMAT binary)") as copy:
            for part in copy_data(table.slice(1)):
                copy.write(part)
        assert connection.execute("SELECT * FROM copied").fetchall() == rows[1:]


@pytest.mark.parametrize("server", ["postgresql_url", "mariadb_url"])
def test_a_password_is_never_shown_or_stored(filled, request, server, tmp_path, monkeypatch):
    url = request.getfixturevalue(server)
    monkeypatch.chdir(tmp_path)
    wrong = url.replace(DATABASE_PASSWORD, "wrong-word")
    for target in (wrong, wrong.replace("-", "@"), wrong.replace("://", ":/"), "oracle://" + wrong.partition("//")[2]):
        with pytest.raises(HubbubError) as raised:
            filled.export(target)
        assert "wrong" not in str(raised.value) and "word@" not in str(raised.value)
    with pytest.raises(UsageError, match="would be stored"):
        filled.schedule_export(url, every="1h")
    assert not list(tmp_path.iterdir())


def test_the_collector_repeats_a_scheduled_export(ws, hubbub, postgresql_url, monkeypatch):
    destination = Destination(postgresql_url)
    target = postgresql_url.replace(f":{DATABASE_PASSWORD}", "").replace("+psycopg", "")
    monkeypatch.setenv("BI_PASSWORD", DATABASE_PASSWORD)
    ws.put([post(1)])
    done = hubbub(
        "export", target, "wifi", "--password-env", "BI_PASSWORD", "--prefix", destination.prefix, "--every", "1h"
    )
    assert "export.scheduled.hubbub" in done.stderr
    assert DATABASE_PASSWORD not in (ws.folder / "hubbub.toml").read_text() + done.stdout + done.stderr
    ws.put([post(2), post(3, "The seat was fine")])
    ws.collect(once=True)
    assert destination.rows("SELECT id FROM $signals ORDER BY id") == [("twitter:1",), ("twitter:2",)]


def test_a_schedule_keeps_its_place_and_can_be_changed(ws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ws.schedule_export("bi.db", every="1h")
    ws.schedule_export("bi.db", "wifi", every="5m")
    ws.schedule_export("other/bi.db", every="1d")
    scheduled = Workspace(ws.folder).settings.export.scheduled
    assert [(one.target, one.every) for one in scheduled.values()] == [
        (f"sqlite:///{tmp_path}/bi.db", "5m"),
        (f"sqlite:///{tmp_path}/other/bi.db", "1d"),
    ]
    assert sqlite_rows(tmp_path / "bi.db", "SELECT count(*) FROM signals") == [(0,)]
    with pytest.raises(UsageError, match="not a step"):
        ws.schedule_export("third.db", every="often")


def test_a_file_that_is_no_database_is_left_alone(filled, tmp_path):
    (path := tmp_path / "notes.db").write_text("my notes, " * 100)
    with pytest.raises(HubbubError, match="not a database"):
        filled.export(path)
    assert path.read_text() == "my notes, " * 100
