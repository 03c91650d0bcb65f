import gzip
import json
import time
from datetime import datetime

import pytest

from hubbub.plugin import Reject, check_reader
from hubbub.sources.live.replies import iso
from hubbub.sources.live.x import XReader, api
from hubbub.sources.network import NetworkError
from tests.fixtures.service import Answer, poll, quick_context
from tests.live.reading import failing_poll, ids, reader, signals

SEARCH, STREAM = "/2/tweets/search/recent", "/2/tweets/search/stream"


class FakeX:
    def __init__(self, service):
        self.service, self.tweets, self.rules = service, [], []
        service.on(SEARCH, self.search)
        service.on(STREAM + "/rules", self.change_rules)

    def post(self, count=1, age=5, **fields):
        for _ in range(count):
            own = str(1_900_000_000_000_000_001 + len(self.tweets))
            tweet = {"id": own, "text": f"Train {own} is late", "created_at": iso(time.time() - age)}
            self.tweets.append(tweet | {"edit_history_tweet_ids": [own]} | fields)
        return self.tweets[-1]

    def search(self, request):
        query = request.query
        assert request.headers["Authorization"] == "Bearer x-token-0123456789"
        assert 10 <= int(query["max_results"]) <= 100 and not {"since_id", "start_time"} <= query.keys()
        found = [
            tweet
            for tweet in reversed(self.tweets)
            if query.get("since_id", "") < tweet["id"] < query.get("next_token", "9")
            and tweet["created_at"] >= query.get("start_time", "")
        ]
        page = found[: int(query["max_results"])]
        if not page:
            return {"meta": {"result_count": 0}}
        meta = {"newest_id": page[0]["id"], "result_count": len(page)}
        return {"data": page, "meta": meta | ({"next_token": page[-1]["id"]} if found != page else {})}

    def change_rules(self, request):
        body = request.json() if request.body else {}
        self.rules = [rule for rule in self.rules if rule["id"] not in body.get("delete", {}).get("ids", ())]
        self.rules += [rule | {"id": rule["value"]} for rule in body.get("add", ())]
        return {"data": self.rules} if self.rules else {"meta": {"result_count": 0}}

    def reader(self, **settings):
        return reader("x", "acme", base_url=self.service.url, **settings)

    def all_ids(self):
        return {f"twitter:{tweet['id']}" for tweet in self.tweets}


@pytest.fixture
def x(service, monkeypatch):
    monkeypatch.setenv("X_BEARER_TOKEN", "x-token-0123456789")
    return FakeX(service)


def line(tweet, rule="acme"):
    return json.dumps({"data": tweet, "matching_rules": [{"id": rule, "tag": "t"}]}) + "\r\n"


def test_the_first_load_goes_back_and_polls_go_on_from_the_first_pages_newest(x, service):
    x.post(age=3 * 86_400)
    x.post(230, age=7_200)
    records, cursor = poll(x.reader())
    assert len(ids(records)) == 230
    start = datetime.fromisoformat(service.requests[0].query["start_time"]).timestamp()
    assert time.time() - start == pytest.approx(86_400, abs=120)

    newest = x.tweets[-1]["id"]
    assert poll(x.reader(), cursor)[0] == []
    x.post(150)
    assert len(signals(poll(x.reader(), cursor)[0])) == 150
    assert {request.query["since_id"] for request in service.requests[3:]} == {newest}


def test_a_restart_in_the_middle_of_the_pages_loses_nothing_and_pays_for_nothing_twice(x, service):
    x.post(250)
    service.on(SEARCH, x.search, Answer(status=503))
    first, cursor, _ = failing_poll(x.reader())
    service.on(SEARCH, Answer(b'{"data":', drop=True), Answer(status=429, headers={"Retry-After": 0}), x.search)
    x.post(5)
    second, cursor = poll(x.reader(), cursor)
    assert ids(first + second) == x.all_ids()
    assert len(first + second) == cursor["used"] == 255


def test_it_passes_the_test_kit(x, service):
    x.post(120)
    check_reader(XReader, "acme", base_url=service.url, context=quick_context, grow=x.post)


def test_the_monthly_cap_holds_across_restarts_and_ends_with_the_month(x, service):
    x.post(200)
    records, cursor, error = failing_poll(x.reader(monthly_cap=125))
    assert len(records) == 125 and "monthly cap of 125" in str(error)
    requests = len(service.requests)
    failing_poll(x.reader(monthly_cap=125), cursor)
    assert len(service.requests) == requests
    rest, _ = poll(x.reader(monthly_cap=125), cursor | {"month": "2020-01"})
    assert ids(records + rest) == x.all_ids()


def test_after_a_week_away_it_goes_by_time_and_names_the_gap(x, service):
    x.post(3)
    refusal = Answer({"errors": [{"message": "'since_id' must be a tweet id created after ..."}]}, 400)
    service.on(SEARCH, lambda request: refusal if "since_id" in request.query else x.search(request))
    source = x.reader()
    records, _ = poll(source, {"places": {"acme": {"checked": time.time() - 9 * 86_400, "since_id": "5"}}})
    assert len(records) == 3 and "are missing" in source.context.warnings[0]


def test_either_spelling_of_the_fields_works(x, service):
    tweet = x.post(note_post={"text": "The whole long text"})
    tweet["edit_history_post_ids"] = tweet.pop("edit_history_tweet_ids")
    refusal = Answer({"errors": [{"message": "The query parameter [tweet.fields] is not one of [post.fields]"}]}, 400)
    service.on(SEARCH, lambda request: refusal if "tweet.fields" in request.query else x.search(request))
    assert [signal.text for signal in poll(x.reader())[0]] == ["The whole long text"]


def test_an_edit_is_a_later_version_of_the_same_signal(x):
    first = x.post()
    x.post(text="Train is on time", edit_history_tweet_ids=[first["id"], str(int(first["id"]) + 1)])
    edit, original = poll(x.reader())[0]
    assert edit.id == original.id and edit.version > original.version


@pytest.mark.parametrize(
    ("answer", "words", "wait"),
    [
        (Answer({"title": "Unauthorized"}, 401), "token is wrong or expired", None),
        (Answer({"errors": [{"message": "Rules must contain a non-negation term"}]}, 400), "non-negation", None),
        (Answer({"type": "https://api.x.com/2/problems/usage-capped"}, 429), "usage cap", 3_600),
        (Answer({}, 429, {"x-rate-limit-remaining": 0, "x-rate-limit-reset": 600}), "rate limit", 600),
    ],
)
def test_errors_are_named(x, service, answer, words, wait):
    service.on(SEARCH, answer)
    error = failing_poll(x.reader())[2]
    assert words in str(error) and error.retry_after == wait


def test_the_stream_sets_its_own_rules_and_leaves_others_alone(x, service):
    x.rules = [{"id": "1", "value": "old", "tag": "hubbub:test"}, {"id": "2", "value": "cats", "tag": "mine"}]
    ours, theirs = x.post(age=10**6), x.post(age=10**6)
    service.on(STREAM, Answer(chunks=["\r\n", line(ours), line(theirs, rule="2"), "{broken\r\n"]))
    source = x.reader(stream=True, rule=["@acme"])
    records, cursor, _ = failing_poll(source)
    assert [rule["value"] for rule in x.rules] == ["cats", "acme", "@acme"]
    assert ids(records) == {f"twitter:{ours['id']}"} and isinstance(records[-1], Reject) and cursor["used"] == 2
    source.retire()
    assert [rule["value"] for rule in x.rules] == ["cats"]


def test_a_gap_in_the_stream_is_filled_by_search(x, service):
    disconnect = '{"errors":[{"title":"operational-disconnect"}]}\r\n'
    service.on(STREAM, lambda _: Answer(chunks=[line(x.post()), '{"data":'], drop=True), Answer(chunks=[disconnect]))
    first, cursor, error = failing_poll(x.reader(stream=True))
    assert isinstance(error, NetworkError)
    x.post(3)
    second, _, error = failing_poll(x.reader(stream=True), cursor)
    assert ids(first + second) == x.all_ids() and "operational-disconnect" in str(error)


def test_a_stream_closes_at_the_cap_and_when_silent(x, service, monkeypatch):
    service.on(STREAM, Answer(chunks=[line(x.post(age=10**6)) for _ in range(30)]))
    records, _, error = failing_poll(x.reader(stream=True, monthly_cap=12))
    assert len(records) == 12 and "monthly cap" in str(error)
    monkeypatch.setattr(api, "SILENCE", 0.3)
    service.on(STREAM, Answer(chunks=iter(lambda: service.closing.wait(30), True)))
    assert "timed out" in str(failing_poll(x.reader(stream=True))[2])


@pytest.mark.parametrize(("status", "waits"), [(503, [5, 10, 320]), (429, [60, 120, 960]), (200, [0.25, 0.5, 16])])
def test_reconnecting_backs_off_as_x_prescribes(x, service, status, waits):
    service.on(STREAM, Answer(status=status))
    source = x.reader(stream=True)
    error = failing_poll(source)[2]
    assert [source.retry_wait(error, failures) for failures in (1, 2, 99)] == waits


def test_recorded_replies(x, service, shared):
    folder = shared / "corpora/posts/twitter-v2"
    pages = [json.loads(text) for text in gzip.decompress((folder / "twarc/brexit.jsonl.gz").read_bytes()).splitlines()]
    pages += [json.loads((folder / f"replies/{name}.json").read_text()) for name in ("payload-v2", "search-recent")]
    more = [page | {"meta": page.get("meta", {}) | {"next_token": "more"}} for page in pages]
    service.on(SEARCH, *more, {"meta": {"result_count": 0}})
    records, cursor = poll(x.reader())
    assert ids(records) == {f"twitter:{tweet['id']}" for page in pages for tweet in page["data"]}
    assert cursor["places"]["acme"]["since_id"] == pages[0]["meta"]["newest_id"]

    lines = (folder / "twarc/streaming_output_with_error.jsonl").read_bytes().splitlines()
    service.on(STREAM, Answer(chunks=[text + b"\r\n" for text in lines]))
    records, *_ = failing_poll(x.reader(stream=True))
    assert (len(signals(records)), len(records)) == (len(lines) - 1, len(lines))
