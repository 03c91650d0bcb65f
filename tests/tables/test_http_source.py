import base64
import json

import pytest
from pydantic import ValidationError

from hubbub.sources.live.http import HttpReader
from hubbub.sources.live.http.settings import HttpSettings
from hubbub.sources.network import RefusedError, SourceError, StatusError
from hubbub.sources.reader import Checkpoint
from tests.fixtures.service import Answer, Service, poll, quick_context
from tests.tables.reading import Result

TOKEN = "a-token-for-these-tests"


def item(number, time=None):
    return {"id": number, "updated_at": time or f"2026-03-04T10:{number:02}:00Z", "n": number}


ITEMS = [item(number) for number in range(1, 8)]


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("API_TOKEN", TOKEN)


def reader(url, context=None, **settings):
    return HttpReader(HttpSettings(target=url, **settings), context or quick_context())


def numbers(records):
    return [int(metrics["n"]) for metrics in Result.of(records).each("metrics")]


def by_cursor(request):
    """Its second page is empty."""
    pages = {None: (ITEMS[:3], "b"), "b": ([], "c"), "c": (ITEMS[3:], None)}
    records, following = pages[request.query.get("cursor")]
    return {"reviews": records, "meta": {"next_cursor": following}}


def by_offset(request):
    start = int(request.query["offset"])
    return {"total": 7, "items": ITEMS[start : start + (2 if start else 3)]}


def by_page(request):
    start = (int(request.query["page"]) - 1) * 3
    return ITEMS[start : start + 3] or Answer(status=404)


def by_header(request):
    return ITEMS[3:] if "p" in request.query else Answer(ITEMS[:3], headers={"Link": '</api?p=2>; rel="next"'})


def by_body_link(request):
    return {"data": ITEMS[3:], "paging": {}} if request.query else {"data": ITEMS[:3], "paging": {"next": "?p=2"}}


@pytest.mark.parametrize(
    ("paging", "api"),
    [("cursor", by_cursor), ("offset", by_offset), ("page", by_page), ("link", by_header), ("link", by_body_link)],
)
def test_all_pages_are_read(service, paging, api):
    records, cursor = poll(reader(service.on("/api", api), paging=paging))
    assert numbers(records) == [1, 2, 3, 4, 5, 6, 7]
    assert Result.of(records).signals[0].id == "row:test:1"
    assert cursor["page"] is None


def test_paging_inside_a_posted_body(service):
    def api(request):
        after = request.json()["variables"].get("after")
        return {"data": {"nodes": ITEMS[3:] if after else ITEMS[:3], "end": None if after else "x"}}

    settings = {"paging": "cursor", "next": "$.data.end", "page_param": "variables.after"}
    records, _ = poll(reader(service.on("/api", api), body='{"variables": {"first": 3}}', **settings))
    assert len(numbers(records)) == 7


@pytest.mark.parametrize(
    ("settings", "reply", "warning"),
    [({"paging": "page"}, ITEMS, "same page"), ({}, {"data": ITEMS, "has_more": True}, "--paging")],
)
def test_wrong_paging_ends_and_is_reported(service, settings, reply, warning):
    context = quick_context()
    records, _ = poll(reader(service.on("/api", reply), context, **settings))
    assert len(numbers(records)) == 7 and warning in context.warnings[0]


@pytest.mark.parametrize("empty", [[], {"data": []}, {"reviews": [], "next": None}])
def test_an_empty_reply_is_no_record(service, empty):
    assert poll(reader(service.on("/api", empty)))[0] == []


def test_a_reply_can_be_one_record(service):
    assert numbers(poll(reader(service.on("/api", {"time": "2026-03-04", "n": 5, "alerts": []})))[0]) == [5]


def test_an_error_sent_as_a_success_is_an_error(service):
    with pytest.raises(SourceError, match="quota"):
        poll(reader(service.on("/api", {"errors": [{"message": "Over quota"}]})))


def test_passing_faults_are_outlasted(service):
    faults = [Answer(status=429, headers={"Retry-After": 0}), Answer(status=503), Answer(b"[", drop=True)]
    for fault in faults:
        assert len(numbers(poll(reader(service.on("/api", fault, ITEMS)))[0])) == 7


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, f"Bearer {TOKEN}"),
        ({"auth": "basic", "auth_name": "ada"}, base64.b64encode(f"ada:{TOKEN}".encode()).decode()),
        ({"auth": "header", "auth_name": "X-Key"}, f"X-Key: {TOKEN}"),
        ({"auth": "param", "auth_name": "key"}, f"key={TOKEN}"),
    ],
)
def test_each_page_carries_the_token(service, settings, sent):
    poll(reader(service.on("/api", by_header), token_env="API_TOKEN", **settings))
    assert [sent in f"{request.target} {request.headers}" for request in service.requests] == [True, True]


def test_an_expired_oauth_token_is_renewed(service):
    tokens = service.on("/token", {"access_token": "first-access-token"}, {"access_token": "second-access-token"})
    url = service.on("/api", lambda request: ITEMS if "second" in str(request.headers) else Answer(status=401))
    source = reader(url, auth="oauth", auth_name="client", token_env="API_TOKEN", token_url=tokens)
    assert len(numbers(poll(source)[0])) == 7


def test_a_link_to_another_server_is_guarded_and_gets_no_token(service):
    with Service() as other:
        url = service.on("/api", {"data": ITEMS[:3], "next": other.on("/more", {"data": ITEMS[3:]})})
        with pytest.raises(RefusedError):
            poll(reader(url, token_env="API_TOKEN"))
        assert not other.requests
        poll(reader(url, quick_context(allow_private=["127.0.0.1"]), token_env="API_TOKEN"))
        assert "Authorization" not in other.requests[0].headers


def test_a_secret_in_the_settings_is_refused():
    with pytest.raises(ValidationError, match="--token-env"):
        HttpSettings(target="http://127.0.0.1/api", header={"Authorization": "Bearer x"})


def test_a_failed_poll_goes_on_where_it_stopped_and_stores_no_token(service):
    first = {"data": ITEMS[:2:-1], "next": f"/older?key={TOKEN}"}
    url = service.on("/api", first)
    service.on("/older", Answer(status=403), {"data": ITEMS[2::-1]})
    settings = {"token_env": "API_TOKEN", "auth": "param", "auth_name": "key"}
    source = reader(url, incremental="updated_at", since_param="since", **settings)
    seen = []
    with pytest.raises(StatusError):
        seen.extend(source.read(None))
    cursor = [each for each in seen if isinstance(each, Checkpoint)][-1].cursor
    assert cursor["since"] is None and TOKEN not in json.dumps(cursor)
    records, cursor = poll(source, cursor)
    assert numbers(records) == [3, 2, 1] and cursor["since"] == ITEMS[4]["updated_at"]


def test_late_records_and_equal_times_are_caught(service):
    items = [item(1, "2026-03-04T09:00:00Z"), item(2, "2026-03-04T10:00:05Z"), item(9, "2099-01-01T00:00:00Z")]

    def api(request):
        return [each for each in items if each["updated_at"] > request.query.get("after", "")]

    source = reader(service.on("/api", api), incremental="updated_at", since_param="after")
    _, cursor = poll(source)
    items += [item(3, "2026-03-04T10:00:03Z"), item(4, "2026-03-04T10:00:05Z")]
    assert sorted(numbers(poll(source, cursor)[0])) == [2, 3, 4, 9]


def test_a_rising_id_is_sent_exactly(service):
    url = service.on("/api", [{"id": 1900000000000000002}, {"id": 1900000000000000001}])
    source = reader(url, incremental="id", since_param="since_id")
    poll(source, poll(source)[1])
    assert service.requests[1].query == {"since_id": "1900000000000000002"}


def test_one_record_is_read_as_the_first_many_were(service):
    many = [{"when": "25/04/2026", "q7": "the queue was far too long", "gate": "007"}]
    source = reader(service.on("/api", many, [{"when": "03/05/2026", "q7": "ok", "gate": "12"}]))
    (signal,) = Result.of(poll(source, poll(source)[1])[0]).signals
    assert (signal.time.month, signal.text, signal.tags) == (5, "ok", {"gate": ["12"]})


def test_from_add_to_remap(hubbub, service, tmp_path):
    mapping = tmp_path / "api.toml"
    mapping.write_text('metrics.n = "n"')
    url = service.on("/api", by_cursor)
    hubbub("add", "http", url, "--name", "api", "--paging", "cursor", "--mapping", mapping, "--tag", "line=coast")
    hubbub("collect", "--once")
    mapping.write_text('metrics.size = "n"')
    assert "7 updated" in hubbub("remap", "api").stdout
    hubbub("collect", "--once")
    sql = "SELECT count() AS n, sum(metrics['size']) AS size, any(tags['line']) AS line FROM signals"
    assert json.loads(hubbub("sql", sql, "--format", "jsonl").stdout) == {"n": 7, "size": 28, "line": ["coast"]}
