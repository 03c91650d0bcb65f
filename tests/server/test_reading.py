import csv
import io
import json
import shutil
import subprocess
from datetime import UTC, datetime
from xml.etree import ElementTree

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from hubbub import Location, Signal, Table
from hubbub.table_forms import flat, xml_lines
from tests.conftest import missing

AWKWARD = '=cmd() <b>&"late"\x0b train'


@pytest.fixture(scope="module")
def reader(site, caller):
    common = {"source": "desk", "type": "post", "time": datetime(2026, 3, 3, 9, tzinfo=UTC)}
    site.ws.put(
        [
            Signal(id="desk:1", text=AWKWARD, tags={"line": ["a", "b"]}, location=Location(51.5, -0.1), **common),
            Signal(id="desk:2", text="The train was on time today", metrics={"likes": 3}, **common),
            *(Signal(id=f"n:{n}", text="tram", author=f"a{n}", **common | {"source": "n"}) for n in range(1500)),
        ]
    )
    site.ws.save_query("trains", "search", {"q": "train"})
    site.ws.save_query("trams", "search", {"q": "tram"})
    site.ws.save_query("totals", "sql", {"sql": "SELECT source, count() FROM signals GROUP BY 1 ORDER BY 1"})
    return caller("read")


def test_operations_answer_as_in_python(reader, site):
    found = reader.get("/api/search", params={"q": "train", "limit": 1}).json()
    assert (found["total"], len(found["rows"])) == (2, 1)
    assert found["rows"][0]["id"] == site.ws.search("train", limit=1)[0]["id"]
    assert reader.get("/api/top/source").json()["rows"][0]["value"] == "n"
    assert reader.get("/api/discover?q=train&facets=source&facets=line").json()["hits"]["total"] == 2
    assert reader.get("/api/measure", params={"expression": "sum(likes)"}).json()["rows"] == [{"value": 3}]
    assert reader.post("/api/analyze", json={"text": "The staff were lovely today"}).json()["lang"] == "en"
    assert reader.post("/api/sql?format=csv", json={"sql": "SELECT 1 AS n"}).text == "n\r\n1\r\n"


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/api/search?q=(late", 400, "("),
        ("/api/search?limit=many", 400, "limit"),
        ("/api/search?qq=late", 400, "qq"),
        ("/api/signal?id=none", 404, "none"),
        ("/api/queries/none.csv", 404, "none"),
        ("/api/queries/totals.geojson", 400, "lat and lon"),
        ("/api/live?q=(late", 400, "("),
    ],
)
def test_a_bad_request_is_explained(reader, path, status, words):
    reply = reader.get(path)
    assert reply.status_code == status
    assert words in reply.json()["error"]


def test_a_saved_query_as_flat_json(reader):
    rows = {row["id"]: row for row in reader.get("/api/queries/trains.json").json()}
    assert (rows["desk:1"]["text"], rows["desk:1"]["tags.line"]) == (AWKWARD, "a; b")
    assert (rows["desk:1"]["metrics.likes"], rows["desk:2"]["metrics.likes"]) == (None, 3)
    assert not any(isinstance(value, list | dict) for row in rows.values() for value in row.values())


def test_a_saved_query_as_csv_xml_and_geojson(reader):
    rows = csv.DictReader(io.StringIO(reader.get("/api/queries/trains.csv").text, newline=""))
    assert "'" + AWKWARD in [row["text"] for row in rows]
    xml = ElementTree.fromstring(reader.get("/api/queries/trains.xml").content)
    assert AWKWARD.replace("\x0b", "\ufffd") in [row.findtext("text") for row in xml]
    totals = ElementTree.fromstring(reader.get("/api/queries/totals.xml").content)
    assert [row.findtext("count") for row in totals] == ["2", "1500"]
    features = reader.get("/api/queries/trains.geojson").json()["features"]
    places = {feature["properties"]["id"]: feature["geometry"] for feature in features}
    assert places == {"desk:1": {"type": "Point", "coordinates": [-0.1, 51.5]}, "desk:2": None}


def test_a_saved_search_gives_all_its_matches(reader):
    assert len({row["id"] for row in reader.get("/api/queries/trams.json").json()}) == 1500
    assert len(reader.get("/api/queries/trams.json?limit=7").json()) == 7


def test_a_saved_ranking_with_no_limit_comes_whole(reader, site):
    site.ws.save_query("authors", "top", {"field": "author", "q": "tram"})
    assert len(reader.get("/api/queries/authors.json").json()) == 1500


def test_a_key_for_one_query_opens_it_as_saved_and_nothing_else(reader, caller):
    key, nobody = caller("read", query="trains").key, caller()
    assert len(nobody.get(f"/api/queries/trains.json?key={key}").json()) == 2
    for path in ("/api/queries/trams.json?", "/api/search?", "/api/queries/trains.json?since=1990&"):
        assert nobody.get(f"{path}key={key}").status_code == 403
    assert key not in reader.get("/metrics").text


def test_gdal_reads_a_saved_query_from_one_url(reader, caller, site):
    if not shutil.which("ogrinfo"):
        missing("GDAL")
    url = f"{site.url}/api/queries/trains.geojson?key={caller('read', query='trains').key}"
    assert caller().head(url).status_code == 200
    found = subprocess.run(["ogrinfo", "-ro", "-al", url], capture_output=True, text=True).stdout
    assert "Feature Count: 2" in found
    assert "POINT (-0.1 51.5)" in found


def test_metrics(reader, caller):
    caller("write").post("/api/signals", json={"metrics": {"n": 1}})
    reader.get("/api/top/lang")
    families = text_string_to_metric_families(reader.get("/metrics").text)
    samples = {(one.name, *sorted(one.labels.values())): one.value for family in families for one in family.samples}
    assert samples["hubbub_signals", "desk"] == 2
    assert samples["hubbub_pushed_records_total", "new"] == 1
    assert samples["hubbub_http_requests_total", "/api/top/{field}", "200", "GET"] >= 1


def next_event(lines):
    event = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if not line:
            return event
        event[name] = value
    return None


def test_the_live_feed_follows_matches_resumes_and_ends_with_its_key(reader, caller, site):
    follower, writer = caller("read", name="follower"), caller("write")

    def post(*texts):
        writer.post("/api/signals", json=[{"text": text} for text in texts])

    post("ferry one")
    with follower.stream("GET", "/api/live?q=ferry") as reply:
        lines = reply.iter_lines()
        assert next_event(lines)["retry"]
        post("bus", "ferry\n\ndata: two")
        event = next_event(lines)
    assert (event["event"], json.loads(event["data"])["text"]) == ("signal", "ferry\n\ndata: two")
    post("ferry three")
    with follower.stream("GET", "/api/live?q=ferry", headers={"Last-Event-ID": event["id"]}) as reply:
        lines = reply.iter_lines()
        next_event(lines)
        assert json.loads(next_event(lines)["data"])["text"] == "ferry three"
        site.ws.revoke_key("follower")
        assert next_event(lines)["event"] == "error"
        assert next_event(lines) is None


@given(st.dictionaries(st.text(max_size=6), st.text(max_size=9), min_size=1, max_size=5))
def test_any_names_and_text_make_well_formed_xml(row):
    table = flat(Table(pa.Table.from_pylist([row])))
    (parsed,) = ElementTree.fromstring("".join(xml_lines(table)).encode())
    assert len({cell.tag for cell in parsed}) == len(row)
    assert [len(cell.text or "") for cell in parsed] == [len(text) for text in row.values()]
