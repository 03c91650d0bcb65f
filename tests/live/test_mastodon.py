import json
import time

import pytest

from hubbub.plugin import check_reader
from hubbub.sources.live.mastodon import MastodonReader, MastodonSettings
from hubbub.sources.live.replies import iso
from hubbub.sources.network import RefusedError
from tests.fixtures.service import Answer, Service, poll, quick_context
from tests.live.reading import deleted, failing_poll, ids, reader, signals

TIMELINE, STREAM = "/api/v1/timelines/tag/trains", "/api/v1/streaming/hashtag"


class FakeMastodon:
    def __init__(self, service):
        self.service, self.statuses, self.last = service, [], 950  # so that ids grow a digit
        service.on(TIMELINE, self.timeline)

    def post(self, count=1, age=5):
        for _ in range(count):
            self.last += 1
            status = {"id": str(self.last), "uri": f"https://home.example/{self.last}", "account": {"acct": "ada"}}
            self.statuses.append(status | {"content": f"<p>Late {self.last}</p>", "created_at": iso(time.time() - age)})
        return self.statuses[-1]

    def timeline(self, request):
        low, high = int(request.query.get("min_id", 0)), int(request.query.get("max_id", 10**30))
        found = [status for status in self.statuses if low < int(status["id"]) < high]
        limit = min(40, int(request.query.get("limit", 20)))
        return (found[:limit] if low else found[-limit:])[::-1]

    def reader(self, **settings):
        return reader("mastodon", "#trains", base_url=self.service.url, **settings)

    def all_ids(self):
        return {f"mastodon:{status['uri']}" for status in self.statuses}


@pytest.fixture
def server(service, monkeypatch):
    monkeypatch.setenv("TOOT", "mastodon-token-0123")
    return FakeMastodon(service)


def event(name, data):
    return f"event: {name}\ndata: {data if isinstance(data, str) else json.dumps(data)}\n\n"


@pytest.mark.parametrize("target", ["café@town.example", "#café@town.example", "https://town.example/tags/caf%C3%A9"])
def test_ways_to_name_a_timeline(target):
    assert MastodonSettings(target=target).timeline() == ("https://town.example", "café")


def test_the_first_load_stops_at_its_time_and_a_burst_leaves_no_gap(server, service):
    server.post(200, age=30 * 86_400)
    server.post(50)
    first, cursor = poll(server.reader())
    assert 50 <= len(ids(first)) <= 120
    server.statuses = server.statuses[200:]
    server.post(170)
    service.on(TIMELINE, server.timeline, Answer(status=429), Answer(b"[", drop=True), Answer(status=500))
    second, cursor, _ = failing_poll(server.reader(recheck=0), cursor)
    service.on(TIMELINE, server.timeline)
    assert ids(first + second + poll(server.reader(recheck=0), cursor)[0]) >= server.all_ids()


def test_it_passes_the_test_kit(server, service):
    server.post(100)
    check_reader(MastodonReader, "trains", base_url=service.url, context=quick_context, grow=lambda: server.post(90))


def test_polling_finds_edits_and_deletes(server, service):
    server.post(60)
    _, cursor = poll(server.reader())
    server.statuses[3] |= {"content": "<p>On time</p>", "edited_at": iso(time.time())}
    gone, untagged = server.statuses.pop(0), server.statuses.pop(10)
    service.on(f"/api/v1/statuses/{untagged['id']}", untagged)
    records, cursor = poll(server.reader(), cursor)
    assert [signal.text for signal in signals(records) if signal.version] == ["On time"]
    assert deleted(records) == {f"mastodon:{gone['uri']}"}

    server.statuses.clear()  # as when the feed is switched off
    assert poll(server.reader(), cursor)[0] == []


def test_closed_empty_and_unknown_timelines(server, service):
    for answer in ([], Answer({"error": "Record not found"}, 404)):
        service.on(TIMELINE, answer)
        source = server.reader()
        assert poll(source)[0] == [] and "shows no posts" in source.context.warnings[0]
    service.on(TIMELINE, Answer({"error": "This method requires an authenticated user"}, 401))
    assert "--token-env" in str(failing_poll(server.reader())[2])
    assert "expired" in str(failing_poll(server.reader(token_env="TOOT"))[2])


def test_the_stream_brings_posts_edits_and_deletes_and_polls_close_its_gaps(server, service):
    old = server.post()
    new = old | {"id": "5000", "uri": "https://home.example/5000"}
    edit = new | {"content": "<p>Edited</p>", "edited_at": iso(time.time())}
    events = [":thump\n", event("update", new), event("status.update", edit), event("delete", old["id"])]
    service.on(STREAM, Answer(chunks=[*events, event("delete", "7")], drop=True), Answer(chunks=[]))
    records, cursor, _ = failing_poll(server.reader(stream=True, token_env="TOOT"))
    assert [signal.text for signal in signals(records)] == ["Late 951", "Late 951", "Edited"]
    assert deleted(records) == {f"mastodon:{old['uri']}", records[0].erased_with[0].replace("/951", "/7")}
    assert service.seen(STREAM)[0].headers["Authorization"] == "Bearer mastodon-token-0123"

    missed = server.post()
    assert f"mastodon:{missed['uri']}" in ids(failing_poll(server.reader(stream=True, token_env="TOOT"), cursor)[0])


def test_the_streaming_host_is_found_and_guarded_like_any_link(server, service):
    with Service() as streaming:
        service.on("/api/v2/instance", {"configuration": {"urls": {"streaming": streaming.url.replace("http", "ws")}}})
        streaming.on(STREAM, Answer(chunks=[]))
        source = server.reader(stream=True, token_env="TOOT")
        assert isinstance(failing_poll(source)[2], RefusedError)
        failing_poll(MastodonReader(source.settings, quick_context(allow_private=["127.0.0.1"])))
        assert [request.query for request in streaming.requests] == [{"tag": "trains"}]


def test_recorded_replies(server, service, shared):
    folder = shared / "corpora/posts/mastodon"
    pages = [json.loads((folder / f"tag-timeline-page-{n}.json").read_text()) for n in (1, 2, 3, 4)]
    server.statuses = [status for page in pages for status in page][::-1]
    records, cursor = poll(server.reader(back="9999d"))
    assert ids(records) == server.all_ids() and len(records) == 160
    asked = json.loads((folder / "tag-timeline-page-2.http.json").read_text())["url"]
    assert asked.endswith("max_id=" + service.requests[1].query["max_id"])

    lines = [line for line in (folder / "stream-statuses.jsonl").read_text().split("\n") if line]
    service.on(STREAM, Answer(chunks=[event("update", line) for line in lines]))
    records, *_ = failing_poll(server.reader(stream=True, token_env="TOOT"), cursor)
    assert ids(records) >= {f"mastodon:{json.loads(line)['uri']}" for line in lines} and not deleted(records)
