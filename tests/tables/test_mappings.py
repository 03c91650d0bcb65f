import gzip
import json
import sqlite3
import tomllib
from contextlib import closing

import pytest

from hubbub import Workspace
from hubbub.errors import NotFoundError, UsageError
from tests.tables.reading import read

REPLY = {
    "data": [
        {
            "id": 1900000000000000001,
            "created": "2026-03-04T08:15:00Z",
            "message": "Acme Rail was late again",
            "author_id": "7",
            "stats": {"Likes": 3},
            "place": {"at": [151.2, -33.9]},
            "message_tags": {"0": [{"name": "Acme Rail", "type": "page"}], "9": [{"name": "Bo", "type": "user"}]},
            "deals": [{"buyer": "Acme", "target": "Borel"}, {"buyer": "Acme", "target": "Ceres"}],
        },
        {
            "id": 1900000000000000002,
            "created": "2026-03-05T08:15:00Z",
            "message": "The tram was fine today",
            "author_id": "8",
            "message_tags": [{"name": "Tram Co", "type": "page"}],
        },
    ],
    "related": {"users": [{"id": 7, "username": "ada", "followers": 120}]},
}
MAPPING = """
records = "$.data[*]"
dataset = "posts"
type = "review"
id = "$.id"
time = "created"
text = "$.message"
author = "$.user.username"
location = { lat = "$.place.at[1]", lon = "$.place.at[0]" }
tags = { Mentions = "message_tags.*.name" }
metrics = { likes = "stats.likes", followers = "user.followers" }
entities = { organization = "$.message_tags..[?@.type == 'page'].name" }
facts = [{ type = "acquisition", each = "deals", roles = { buyer = "buyer", target = "target" } }]
joins = [{ name = "user", records = "$.related.users[*]", on = "author_id" }]
"""


@pytest.fixture
def mapping(tmp_path):
    def write(text):
        (tmp_path / "mapping.toml").write_text(text)
        return str(tmp_path / "mapping.toml")

    return write


def test_every_part_of_a_mapping(mapping):
    result = read(REPLY, mapping=mapping(MAPPING))
    first, second = result.signals
    assert result.each("id") == ["row:posts:1900000000000000001", "row:posts:1900000000000000002"]
    assert (first.type, first.author, first.time.day, first.location.lat) == ("review", "ada", 4, -33.9)
    assert (first.metrics, second.metrics, second.author) == ({"likes": 3, "followers": 120}, {}, "")
    assert [tags["mentions"] for tags in result.each("tags")] == [["Acme Rail", "Bo"], ["Tram Co"]]
    assert first.stated.entities == [("organization", "Acme Rail")]
    assert [roles["target"] for _, roles in first.stated.facts] == ["Borel", "Ceres"]


def test_a_table_is_joined_to_a_file_beside_the_mapping(mapping, tmp_path):
    (tmp_path / "stations.csv").write_text("Stations\n\nCode;Name\n7;Pier\n")
    path = mapping("""
        time = ["Day", "At"]
        text = "$['What happened']"
        tags.station = "station.name"
        rest = true
        joins = [{ name = "station", file = "stations.csv", key = "code", on = "Stop" }]
    """)
    rows = read("Day,At,What happened,Stop,Delay\n25/04/2026,08:15,Late,7,12\n", mapping=path)
    assert (rows.times, rows.each("text")) == (["2026-04-25 08:15"], ["Late"])
    assert (rows.each("tags"), rows.each("metrics")) == ([{"station": ["Pier"]}], [{"stop": 7, "delay": 12}])


def test_xml_records_inside_groups(mapping):
    ticks = [f'<tick at="2026-03-0{n}" n="{n}"/>' for n in (1, 2, 3)]
    xml = f"<log><day>{ticks[0]}{ticks[1]}</day><day>{ticks[2]}</day></log>"
    assert read(xml, "a.xml", mapping=mapping('records = "log.day.tick"')).each("metrics") == [
        {"n": n} for n in (1, 2, 3)
    ]


def test_the_items_of_an_outermost_array(mapping):
    assert len(read(REPLY["data"], mapping=mapping('records = "$[*]"\ntext = "message"')).each("text")) == 2


@pytest.mark.parametrize(
    ("text", "words"), [("txet = 'a'", "txet"), ("text = ", "TOML"), ("text = '$.a['", "JSONPath")]
)
def test_a_wrong_mapping_is_refused(mapping, text, words):
    with pytest.raises(UsageError, match=words):
        read(REPLY, mapping=mapping(text))


@pytest.mark.parametrize(("text", "words"), [("time = '$.craeted'", "craeted"), ("records = '$.posts[*]'", "data")])
def test_a_path_that_matches_nothing_stores_nothing(mapping, text, words):
    assert words in read(REPLY, mapping=mapping(text)).refusal


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(REPLY).replace("message_tags", "labels")),
        ("a.csv", "Day;Time;Comment;Price (€);Lat;Lon\n25/04/2026;08:15;Late again;1,5;1,5;2,5\n"),
        ("KO.csv", "Date,Adj Close\n2026-03-04,31.5\n"),
        ("a.xml", "<rows><row n='1'><text>Late</text></row><row n='2'><text>Fine</text></row></rows>"),
    ],
)
def test_the_proposed_mapping_reads_as_no_mapping_does(tmp_path, mapping, name, content):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content.encode()))
    proposal = Workspace(tmp_path).inspect(tmp_path / f"{name}.gz")
    mapped, plain = read(content, name, mapping=mapping(proposal.as_toml())), read(content, name)
    assert (mapped.content, mapped.each("location")) == (plain.content, plain.each("location"))


def test_inspect_shows_the_fields_of_an_api_and_proposes_its_join(hubbub, service):
    url = service.on("/posts", REPLY)
    shown = hubbub("inspect", url, "--param", "q=late").stdout
    proposed = tomllib.loads(shown)
    assert (proposed["records"], proposed["time"], proposed["text"]) == ("$.data[*]", "created", "message")
    assert proposed["joins"] == [{"name": "user", "on": "author_id", "records": "$.related.users[*]"}]
    assert any({"stats.likes", "number", "50%", "3"} <= set(line.split()) for line in shown.splitlines())
    assert service.requests[0].query == {"q": "late"}


def test_inspect_looks_at_a_database_and_reports_doubts(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript("CREATE TABLE t AS SELECT '03/04/2026' AS date, 5 AS n")
    proposal = Workspace(tmp_path).inspect(tmp_path / "a.db", table="t")
    assert proposal.mapping.metrics == {"n": "n"} and "--date-order" in proposal.doubts[0]


def test_a_changed_mapping_is_applied_to_stored_rows(ws, tmp_path, mapping):
    path = tmp_path / "posts.json"
    path.write_text(json.dumps(REPLY))
    first = "\n".join(line for line in MAPPING.splitlines() if not line.startswith(("entities", "facts", "author")))
    assert ws.ingest(path, mapping=mapping(first), tags=["line=coast"]).new == 2
    path.unlink()
    select = "SELECT id, received_at, author, tags FROM signals ORDER BY id"
    before = ws.store.query(select).to_pylist(maps_as_pydicts="strict")

    changed = mapping(MAPPING.replace("Mentions", "named"))
    assert (ws.remap("posts.json", changed).updated, ws.remap("posts.json", changed).known) == (2, 2)
    after = ws.store.query(select).to_pylist(maps_as_pydicts="strict")
    assert [(row["id"], row["received_at"]) for row in after] == [(row["id"], row["received_at"]) for row in before]
    assert after[0]["author"] == "ada"
    assert {"named", "line", "id"} == after[0]["tags"].keys()
    assert ws.store.value("SELECT count() FROM facts WHERE type = 'acquisition'") == 2
    assert ws.store.value("SELECT count() FROM entities WHERE text = 'Tram Co'") == 1
    with pytest.raises(NotFoundError):
        ws.remap("other.json", changed)


def test_real_facebook_tags_in_both_shapes(shared, mapping):
    path = mapping('text = "message"\ntags.mentions = "message_tags.*.name"')
    for folder in ("facebook4j/page-tagged*", "python-facebook/*"):
        files = (shared / "corpora/posts/facebook").glob(folder)
        signals = [signal for file in files for signal in read(file.read_bytes(), file.name, mapping=path).signals]
        assert any("mentions" in signal.tags for signal in signals)
