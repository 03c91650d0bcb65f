import json
import time
from datetime import UTC, datetime

import pytest

from hubbub.plugin import check_reader
from hubbub.sources.live.facebook import FacebookReader
from tests.fixtures.service import Answer, poll, quick_context
from tests.live.reading import failing_poll, ids, reader

TOKEN, FEED = "page-token-0123456789", "/acme/feed"


def graph_time(age):
    return datetime.fromtimestamp(time.time() - age, UTC).strftime("%Y-%m-%dT%H:%M:%S+0000")


class FakeGraph:
    """It ignores `since`, and puts an empty page after each full one."""

    def __init__(self, service):
        self.service, self.posts, self.comments = service, [], {}
        service.on("*", self.edge)

    def post(self, count=1, age=60):
        for _ in range(count):
            own = f"11_{1_000_000 + len(self.posts)}"
            times = dict.fromkeys(("created_time", "updated_time"), graph_time(age))
            self.posts.insert(0, {"id": own, "message": f"News {own}"} | times)
            self.comments[own] = []
        return self.posts[0]

    def comment(self, post, count=1):
        thread = self.comments[post["id"]]
        for _ in range(count):
            thread.append({"id": f"{post['id'][3:]}_{len(thread)}", "message": "Late", "created_time": graph_time(5)})

    def edge(self, request):
        assert request.headers["Authorization"] == f"Bearer {TOKEN}" and TOKEN not in request.target
        if request.path == FEED:
            totals = {own: {"data": [], "summary": {"total_count": len(c)}} for own, c in self.comments.items()}
            items = [post | {"comments": totals[post["id"]]} for post in self.posts]
        else:
            items = self.comments[request.path.split("/")[1]]
        page, empty = divmod(int(request.query.get("after", 0)), 2)
        reply = {"data": [] if empty else items[page * 25 : page * 25 + 25]}
        if page * 25 + 25 < len(items):
            link = f"{self.service.url}{request.path}?access_token={TOKEN}&after={page * 2 + empty + 1}"
            reply["paging"] = {"next": link}
        return reply

    def reader(self, **settings):
        return reader("facebook", "https://www.facebook.com/acme/", base_url=self.service.url, **settings)


@pytest.fixture
def graph(service, monkeypatch):
    monkeypatch.setenv("FACEBOOK_PAGE_TOKEN", TOKEN)
    return FakeGraph(service)


def test_posts_are_paged_past_empty_pages_until_they_are_old(graph, service):
    graph.post(200, age=90 * 86_400)
    graph.post(60)
    service.on(FEED, Answer(status=500), Answer(b"{", drop=True), graph.edge)
    assert 60 <= len(poll(graph.reader())[0]) <= 100


def test_comments_are_read_when_a_post_gains_some(graph, service):
    post = graph.post(3)
    graph.comment(post, 60)
    records, cursor = poll(graph.reader())
    assert sum(signal.tags.get("reply_to") == [f"facebook:{post['id']}"] for signal in records) == 60
    service.requests.clear()
    poll(graph.reader(), cursor)
    assert [request.path for request in service.requests] == [FEED]
    graph.comment(post)
    assert len(poll(graph.reader(), cursor)[0]) == 3 + 61
    assert len(poll(graph.reader(comments=False))[0]) == 3


def test_it_passes_the_test_kit(graph, service):
    for _ in range(3):
        graph.comment(graph.post(10), 30)
    settings = {"base_url": service.url, "context": quick_context}
    check_reader(FacebookReader, "acme", grow=lambda: graph.comment(graph.posts[20]), **settings)


@pytest.mark.parametrize(
    ("status", "fault", "words", "wait"),
    [
        (400, {"code": 190, "error_subcode": 463}, "token has expired. Put a new Page token", None),
        (403, {"code": 4}, "limiting calls", 1_800),
        (429, {"code": 80001}, "limiting calls", 1_800),
        (403, {"code": 200}, "permission is missing", None),
        (400, {"code": 100}, "Check the page's id", None),
    ],
)
def test_errors_are_named_by_their_code_and_not_repeated(graph, service, status, fault, words, wait):
    service.on(FEED, Answer({"error": {"message": "No", "type": "OAuthException"} | fault}, status))
    error = failing_poll(graph.reader())[2]
    assert words in str(error) and error.retry_after == wait and len(service.requests) == 1


def test_it_rests_before_the_limit_is_reached(graph, service):
    graph.post(60)
    service.on(FEED, lambda request: Answer(graph.edge(request), headers={"X-App-Usage": '{"call_count":97}'}))
    records, cursor, error = failing_poll(graph.reader())
    assert (len(records), cursor, len(service.requests)) == (25, None, 1) and error.retry_after > 500


def test_recorded_replies(graph, service, shared):
    folder = shared / "corpora/posts/facebook"
    names = ("feed_fields_p1", "feed_fields_p2", "feeds_default_fields_p1", "feeds_default_fields_p2")
    for pair in (names[:2], names[2:]):
        pages = [json.loads((folder / f"python-facebook/{name}.json").read_text()) for name in pair]
        service.on(FEED, *pages, {"data": []})
        service.on("*", folder / "facebook4j/post-comments.json")
        records, _ = poll(graph.reader(back="9999d"))
        assert ids(records) > {f"facebook:{post['id']}" for page in pages for post in page["data"]}
        assert not any("access_token" in signal.raw for signal in records)
    service.on(FEED, Answer(folder / "restfb/exampleErrorNew.json", 400))
    assert "password was changed" in str(failing_poll(graph.reader())[2])
