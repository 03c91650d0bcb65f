from dataclasses import dataclass

import pytest
import sqlalchemy as sa

from hubbub.errors import UsageError
from hubbub.sources.live.sql import SqlReader, SqlSettings, watermark
from hubbub.sources.live.sql.watermark import Watermark
from hubbub.sources.network import SourceError
from tests.fixtures.service import poll, quick_context
from tests.tables.reading import Result


@dataclass
class Database:
    engine: sa.Engine
    settings: dict

    def run(self, *statements):
        with self.engine.begin() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)

    def poll(self, cursor=None, **settings):
        settings = self.settings | ({} if "query" in settings else {"table": "trips"}) | settings
        records, cursor = poll(SqlReader(SqlSettings(**settings), quick_context(zone="UTC")), cursor)
        return Result.of(records), cursor


def trip(number, time, delay=1):
    return f"INSERT INTO trips VALUES ({number}, '2026-03-04 {time}', {delay}, 7)"


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def database(request, tmp_path, monkeypatch):
    if request.param == "sqlite":
        url, settings = sa.make_url(f"sqlite:///{tmp_path}/a.db"), {"target": str(tmp_path / "a.db")}
    else:
        url = sa.make_url(request.getfixturevalue(f"{request.param}_url"))
        monkeypatch.setenv("DB_PASSWORD", url.password)
        target = f"{url.get_backend_name()}://{url.username}@{url.host}:{url.port}/{url.database}"
        settings = {"target": target, "password_env": "DB_PASSWORD"}
    database = Database(sa.create_engine(url, poolclass=sa.NullPool), settings)
    moment = "DATETIME" if request.param == "mariadb" else "TIMESTAMP"
    database.run(f"CREATE TABLE trips (trip BIGINT PRIMARY KEY, updated_at {moment}, delay DECIMAL(8, 3), stop_id INT)")
    yield database
    database.run("DROP TABLE trips", "DROP TABLE IF EXISTS stops")


def ids(result):
    return sorted(int(id.rpartition(":")[2]) for id in result.each("id"))


def test_rows_become_signals_under_their_key(database):
    assert database.poll()[0].signals == []
    database.run(trip(1900000000000000001, "10:00:05", "1.234"))
    result, _ = database.poll()
    assert (result.each("id"), result.times) == (["row:test:1900000000000000001"], ["2026-03-04 10:00"])
    assert result.each("metrics") == [{"delay": 1.234}]


def test_a_row_that_commits_late_is_stored_once(database, ws):
    database.run(trip(1, "08:00:00"), trip(2, "10:00:05"))
    (name,) = ws.add_source("sql", table="trips", **database.settings)
    with database.engine.begin() as slow:
        slow.exec_driver_sql(trip(3, "10:00:03"))
        ws.collect(once=True)
        assert ws.store.value("SELECT count() FROM signals") == 2
    database.run("UPDATE trips SET delay = 5, updated_at = '2026-03-04 10:01:00' WHERE trip = 1")
    for _ in range(2):
        ws.collect(once=True)
        totals = ws.store.query("SELECT count(), sum(metrics['delay']), any(source) FROM signals").to_pylist()
        assert list(totals[0].values()) == [3, 7, name]


def test_only_recent_rows_are_read_again_until_a_rescan(database):
    database.run(trip(1, "08:00:00"), trip(2, "10:00:05"), trip(4, "10:00:05").replace("2026", "2099"))
    _, cursor = database.poll()
    database.run(trip(3, "10:00:05"))
    assert ids(database.poll(cursor)[0]) == [2, 3, 4]
    assert ids(database.poll(cursor | {"scanned": 0})[0]) == [1, 2, 3, 4]


def test_a_rising_key_looks_back_too(database, monkeypatch):
    monkeypatch.setattr(watermark, "ID_MARGIN", 2)
    database.run(trip(1, "08:00:00"), trip(9, "08:00:00"))
    _, cursor = database.poll(incremental="trip")
    database.run(trip(8, "08:00:00"))
    assert ids(database.poll(cursor, incremental="trip")[0]) == [8, 9]


def test_a_query_keeps_its_colons_and_per_cent_signs(database):
    database.run(trip(1, "08:00:00"))
    query = "SELECT trip AS id, updated_at, 'Late :again 100%' AS text FROM trips -- all of them\n;"
    result, cursor = database.poll(query=query)
    assert result.each("text") == database.poll(cursor, query=query)[0].each("text") == ["Late :again 100%"]


def test_a_second_table_is_joined(database, tmp_path):
    database.run(trip(1, "08:00:00"), "CREATE TABLE stops (id INT, name TEXT)", "INSERT INTO stops VALUES (7, 'Pier')")
    mapping = tmp_path / "trips.toml"
    mapping.write_text('tags.stop = "stop.name"\njoins = [{ name = "stop", table = "stops", on = "stop_id" }]')
    assert database.poll(mapping=str(mapping))[0].signals[0].tags["stop"] == ["Pier"]


@pytest.mark.parametrize(
    ("settings", "words"), [({"table": "nothing"}, "nothing"), ({"incremental": "changed"}, "updated_at")]
)
def test_wrong_names_get_a_message(database, settings, words):
    database.run(trip(1, "08:00:00"))
    with pytest.raises(SourceError, match=words):
        database.poll(**settings)


@pytest.mark.parametrize("database", ["postgresql", "mariadb"], indirect=True)
def test_times_with_a_zone_keep_it_and_a_wrong_password_is_not_shown(database, monkeypatch):
    is_postgresql = database.engine.name == "postgresql"
    setup = "SET TIME ZONE 'Asia/Tokyo'" if is_postgresql else "SET time_zone = '+09:00'"
    kind = "TIMESTAMPTZ" if is_postgresql else "TIMESTAMP"
    database.run(
        setup, f"CREATE TABLE stops (modified {kind}, n INT)", "INSERT INTO stops VALUES ('2026-03-04 19:00', 1)"
    )
    result, cursor = database.poll(table="stops", zone="America/Lima")
    assert result.times == database.poll(cursor, table="stops", zone="America/Lima")[0].times == ["2026-03-04 10:00"]
    monkeypatch.setenv("DB_PASSWORD", "not-the-password")
    with pytest.raises(SourceError, match="--password-env") as caught:
        database.poll()
    assert "not-the-password" not in str(caught.value)


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_query_cannot_write(database):
    database.run("CREATE TABLE stops (id SERIAL)")
    with pytest.raises(SourceError, match="read-only"):
        database.poll(query="SELECT nextval('stops_id_seq') AS n")


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(UsageError, match="no SQLite file"):
        SqlReader(SqlSettings(target=f"sqlite:///{tmp_path}/a.db", table="t"), quick_context()).prepare()
    assert not list(tmp_path.iterdir())


def test_ids_of_a_busy_table_are_read_from_where_they_stood_one_overlap_ago():
    mark = Watermark("id")
    for minute in range(30):
        mark.advance([minute * 50_000], polled=minute * 60, overlap=900, zone="UTC")
    assert mark.bound(900) == 14 * 50_000
    assert len(mark.marks) == 16
