import json
import time
from datetime import datetime

import pytest

from hubbub.plugin import Deletion, Reject, check_reader
from hubbub.sources.live.bluesky import BlueskyReader
from hubbub.sources.live.bluesky.keywords import Wanted, keywords
from hubbub.sources.live.replies import iso
from hubbub.sources.network import NetworkError, RefusedError
from tests.fixtures.jetstream import POSTS, post_event, post_id
from tests.fixtures.service import Answer, poll, quick_context
from tests.live.reading import deleted, failing_poll, ids, reader, signals

SEARCH, SESSION = "/xrpc/app.bsky.feed.searchPosts", "/xrpc/com.atproto.server."


@pytest.mark.parametrize(
    ("target", "text", "kept"),
    [
        ("acme", "ACME is late", True),
        ("acme", "Thanks #Acme!", True),
        ("#acme", "acme is late", False),
        ("tram", "a trampoline", False),
        ('bus, "acme rail"', "Acme\nRail again", True),
        ("bus OR tram", "the tram", True),
        ("電車", "今日は電車が遅い", True),
        ("acme", "今日はacmeが遅い", True),
        ("c++", "I like C++.", True),
        ("*", "", True),
    ],
)
def test_keywords_match_whole_words(target, text, kept):
    assert Wanted(keywords(target), [])(text, ["en"]) is kept


def test_jetstream_is_filtered_by_word_and_language(jetstream):
    events = [
        post_event(1, "Acme is late"),
        post_event(2, "Nothing to see"),
        post_event(3, "Acme llega tarde", langs=["es"]),
        post_event(4, "Acme again", langs=["en-AU"]),
        post_event(5, "Acme", langs=None),
        post_event(6, {"not": "acme text"}),
        "not json",
    ]
    jetstream.publish(*events)
    jetstream.endings = [("close", len(events))]
    records, cursor = poll(reader("bluesky", "acme", once=True, lang=["en"], base_url=jetstream.url))
    assert ids(records) == {post_id(1), post_id(4), post_id(5)}
    assert sum(isinstance(record, Reject) for record in records) == 2
    assert cursor == events[-2]["time_us"] and jetstream.queries == [{"wantedCollections": [POSTS]}]


def test_a_dropped_connection_resumes_a_little_before_where_it_was(jetstream):
    start = (time.time_ns() // 1000) - 1_000_000_000
    jetstream.publish(*(post_event(n, "acme", time_us=start + n * 2_000_000) for n in range(20)))
    jetstream.endings = [("drop", 12), 429, ("close", 11)]
    first, cursor, error = failing_poll(reader("bluesky", "acme", base_url=jetstream.url))
    assert isinstance(error, NetworkError) and cursor == start + 22_000_000
    _, same, error = failing_poll(reader("bluesky", "acme", base_url=jetstream.url), cursor)
    assert same == cursor and error.retry_after == 7
    second, *_ = failing_poll(reader("bluesky", "acme", base_url=jetstream.url), cursor)
    assert jetstream.queries[-1]["cursor"] == [str(cursor - 5_000_000)]
    assert ids(first + second) == {post_id(n) for n in range(20)}


def test_a_single_run_ends_once_it_has_caught_up_and_names_a_gap(jetstream):
    jetstream.publish(post_event(1, "acme"), post_event(2, "acme", time_us=int((time.time() + 600) * 1e6)))
    source = reader("bluesky", "acme", once=True, base_url=jetstream.url)
    records, _ = poll(source, int((time.time() - 3 * 86_400) * 1e6))
    assert len(records) == 2 and "replays 36 hours" in source.context.warnings[0]


def test_deletes_edits_and_closed_accounts_reach_the_store_and_strangers_deletes_do_not(ws, jetstream):
    def collect(*events):
        jetstream.events, jetstream.endings = list(events), [("close", len(events))]
        return ws.collect(once=True, names=names)[0]

    def account(did, status):
        state = {"active": False, "did": did, "status": status}
        return {"did": did, "time_us": time.time_ns() // 1000, "kind": "account", "account": state}

    names = ws.add_source("bluesky", "acme", base_url=jetstream.url)
    posts = [post_event(n, f"acme {n}") for n in (1, 2, 3)]
    others = [post_event(4, "acme 4", did="did:plc:bo"), post_event(5, "acme 5", did="did:plc:cy")]
    assert collect(*posts, *others, post_event(3, operation="delete"))["deleted"] == 1
    result = collect(
        post_event(1, operation="delete"),
        post_event(2, "no longer on topic", operation="update"),
        post_event(99, operation="delete"),
        post_event(6, operation="delete"),
        post_event(6, "acme 6"),
        account("did:plc:bo", "deleted"),
        account("did:plc:cy", "deactivated"),
    )
    assert (result["state"], result["updated"], result["deleted"]) == ("ok", 1, 3)
    assert set(ws.store.query("SELECT text FROM signals")["text"].to_pylist()) == {"no longer on topic", "acme 5"}


def test_a_source_added_over_http_cannot_stream_from_a_private_address(jetstream):
    source = BlueskyReader(BlueskyReader.Settings(target="a", base_url=jetstream.url), quick_context(trusted=False))
    assert isinstance(failing_poll(source)[2], RefusedError) and not jetstream.queries


def view(number, moment):
    record = {"text": f"acme {number}", "createdAt": iso(moment, "milliseconds")}
    author = {"did": "did:plc:ada", "handle": "ada.example"}
    return {"uri": f"at://did:plc:ada/{POSTS}/{number}", "author": author, "record": record}


def searching(views):
    def search(request):
        if "cursor" in request.query:
            return Answer(status=403)
        since, until = (datetime.fromisoformat(request.query.get(n, "2999-01-01T00:00Z")) for n in ("since", "until"))
        found = [one for one in views if since <= datetime.fromisoformat(one["record"]["createdAt"]) < until]
        return {"posts": sorted(found, key=lambda one: one["record"]["createdAt"], reverse=True)[:100], "cursor": "c"}

    return search


def test_search_pages_without_an_account_and_resumes(service):
    now = int(time.time())
    views = [view(n, now - 3_000 - n // 7) for n in range(260)]
    service.on(SEARCH, Answer(status=502), Answer(status=429), searching(views))
    late = lambda: views.append(view("late", now - 120))  # noqa: E731
    found = check_reader(BlueskyReader, "acme", search=True, base_url=service.url, context=quick_context, grow=late)
    assert ids(found) == {post_id(n) for n in range(260)}

    service.on(SEARCH, Answer(status=403))
    assert "--handle" in str(failing_poll(reader("bluesky", "acme", search=True, base_url=service.url))[2])


def test_an_expired_session_is_refreshed_without_logging_in_again(service, monkeypatch):
    monkeypatch.setenv("BSKY", "app-password")
    service.on(SESSION + "createSession", {"accessJwt": "first-access", "refreshJwt": "first-refresh"})
    service.on(SESSION + "refreshSession", {"accessJwt": "second-access", "refreshJwt": "second-refresh"})
    service.on(SEARCH, {"posts": []}, Answer({"error": "ExpiredToken"}, 400), {"posts": []})
    account = {"search": True, "handle": "ada.example", "password_env": "BSKY", "base_url": service.url}
    source = reader("bluesky", "acme", **account)
    poll(source, poll(source)[1])
    tokens = [request.headers["Authorization"] for request in service.requests]
    assert tokens == [
        None,
        *(f"Bearer {t}" for t in ("first-access", "first-access", "first-refresh", "second-access")),
    ]

    service.on(SESSION + "createSession", Answer(status=401))
    assert "app password in BSKY" in str(failing_poll(reader("bluesky", "acme", **account))[2])


def test_recorded_replies(jetstream, service, shared):
    folder = shared / "corpora/posts/bluesky"
    lines = [line for path in sorted(folder.glob("jetstream-*.jsonl")) for line in path.read_text().split("\n") if line]
    jetstream.publish(*lines)
    jetstream.endings = [("close", len(lines))]
    records, *_ = failing_poll(reader("bluesky", "*", base_url=jetstream.url))
    assert len([signal for signal in signals(records) if not signal.version]) == 18
    assert len([gone for gone in deleted(records) if POSTS in gone]) == 1
    assert all(isinstance(record, Deletion) for record in records if record not in signals(records))

    service.on(SEARCH, folder / "searchPosts.json")
    records, _ = poll(reader("bluesky", "acme", search=True, base_url=service.url))
    posts = json.loads((folder / "searchPosts.json").read_text())["posts"]
    assert ids(records) == {f"bluesky:{post['uri']}" for post in posts}
