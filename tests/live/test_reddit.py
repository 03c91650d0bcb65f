import json
import time
from base64 import b64encode

import pytest

from hubbub.plugin import check_reader
from hubbub.sources.live.reddit import RedditReader
from tests.fixtures.service import Answer, poll, quick_context
from tests.live.reading import deleted, failing_poll, ids, reader, signals

TOKEN, NEW, COMMENTS = "/api/v1/access_token", "/r/trains/new", "/r/trains/comments"


def listing(children, after=None):
    return {"kind": "Listing", "data": {"children": children, "after": after}}


class FakeReddit:
    def __init__(self, service):
        self.service, self.things, self.tokens = service, [], 0
        self.clock = time.time() - 80_000
        service.on(TOKEN, self.grant)
        service.on("*", self.listing)

    def post(self, count=1, kind="t3"):
        for _ in range(count):
            self.clock += 30
            own = f"{self.clock:.0f}"
            data = {"id": own, "name": f"{kind}_{own}", "created_utc": self.clock, "author": "ada"}
            words = {"title": "Late", "selftext": "Again"} if kind == "t3" else {"body": "Same here"}
            self.things.insert(0, {"kind": kind, "data": data | words})
        return self.things[0]["data"]

    def grant(self, request):
        assert request.headers["Authorization"] == "Basic " + b64encode(b"app-id:app-secret").decode()
        assert request.body == b"grant_type=client_credentials"
        self.tokens += 1
        return {"access_token": f"reddit-token-{self.tokens}", "expires_in": 3600}

    def listing(self, request):
        if request.headers["Authorization"] != f"Bearer reddit-token-{self.tokens}":
            return Answer(status=401)
        assert request.query["raw_json"] == "1" and request.headers["User-Agent"].endswith("(by /u/ada)")
        if request.path == "/api/info":
            return listing([thing for thing in self.things if thing["data"]["name"] in request.query["id"].split(",")])
        things = [thing for thing in self.things if (thing["kind"] == "t1") == (request.path == COMMENTS)][:1000]
        names = [thing["data"]["name"] for thing in things]
        start = names.index(request.query["after"]) + 1 if "after" in request.query else 0
        return listing(things[start : start + 100], names[start + 99] if start + 100 < len(names) else None)

    def reader(self, target="r/trains", **settings):
        return reader("reddit", target, user="u/ada", base_url=self.service.url, **settings)

    def all_ids(self):
        return {f"reddit:{thing['data']['name']}" for thing in self.things}


@pytest.fixture
def reddit(service, monkeypatch):
    monkeypatch.setenv("REDDIT_CLIENT_ID", "app-id")
    monkeypatch.setenv("REDDIT_CLIENT_SECRET", "app-secret")
    return FakeReddit(service)


def test_posts_and_comments_are_paged_down_to_known_ground(reddit, service):
    reddit.post(250)
    reddit.post(120, "t1")
    source = reddit.reader("https://www.reddit.com/r/trains/")
    first, cursor = poll(source)
    assert ids(first) == reddit.all_ids()
    del reddit.things[120]  # the newest post, which `before` would have needed
    reddit.post(130)
    service.requests.clear()
    service.on(NEW, Answer(status=503), Answer(status=429), reddit.listing, Answer(b"{", drop=True), reddit.listing)
    assert ids(first + poll(source, cursor)[0]) >= reddit.all_ids()
    assert (len(service.seen(NEW)), len(service.seen(COMMENTS)), reddit.tokens) == (5, 1, 1)


def test_it_passes_the_test_kit(reddit, service):
    reddit.post(150)
    settings = {"user": "ada", "base_url": service.url}
    check_reader(RedditReader, "trains", context=quick_context, grow=lambda: reddit.post(150, "t1"), **settings)


def test_search(reddit, service):
    reddit.post(3)
    assert len(poll(reddit.reader("r/all", search="acme rail"))[0]) == 3
    assert service.seen("/r/all/search")[0].query.items() >= {"q": "acme rail", "sort": "new"}.items()


def test_an_expired_token_is_renewed_and_bad_credentials_are_named(reddit, service):
    source = reddit.reader()
    poll(source)
    reddit.tokens += 1
    reddit.post()
    assert len(poll(source)[0]) == 1
    for answer in ({"error": "invalid_grant"}, Answer(status=401)):
        service.on(TOKEN, answer)
        assert "Check REDDIT_CLIENT_ID" in str(failing_poll(reddit.reader())[2])


def test_a_used_up_limit_stops_the_requests(reddit, service):
    service.on(NEW, Answer(listing([], "t3_a"), headers={"X-Ratelimit-Remaining": "0.0", "X-Ratelimit-Reset": 400}))
    assert failing_poll(reddit.reader())[2].retry_after == pytest.approx(400, abs=30)
    assert len(service.seen(NEW)) == 1


def test_a_gap_beyond_the_listings_reach_is_named(reddit):
    reddit.post()
    source = reddit.reader(comments=False)
    _, cursor = poll(source)
    reddit.post(1_100)
    assert len(poll(source, cursor)[0]) == 1_000 and "are missing" in source.context.warnings[0]


def test_deleted_items_and_accounts_are_found_by_the_hourly_check(reddit, service):
    gone, orphan = reddit.post(), reddit.post()
    before, cursor = poll(reddit.reader())
    gone["selftext"], orphan["author"] = "[deleted]", "[deleted]"
    service.on(NEW, listing([]))
    assert poll(reddit.reader(), cursor)[0] == []
    records, _ = poll(reddit.reader(), cursor | {"rechecked": 0})
    assert deleted(records) == {f"reddit:{gone['name']}"}
    assert [(signal.author, signal.version > before[0].version) for signal in signals(records)] == [("", True)]


def test_recorded_replies(reddit, service, shared):
    folder = shared / "corpora/posts/reddit"
    service.on(NEW, folder / "poll-new-2.json", folder / "poll-new-1.json")
    service.on(COMMENTS, folder / "comments.json")
    service.on("/r/all/search", folder / "search.json")
    first, cursor = poll(reddit.reader())
    service.on(NEW, folder / "new.json")
    records = first + poll(reddit.reader(), cursor)[0] + poll(reddit.reader("r/all", search="praw"))[0]
    pages = [json.loads((folder / f"{name}.json").read_text()) for name in ("poll-new-2", "comments", "new", "search")]
    names = {f"reddit:{child['data']['name']}" for page in pages for child in page["data"]["children"]}
    assert ids(records) | deleted(records) == names
