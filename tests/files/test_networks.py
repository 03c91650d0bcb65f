import copy
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.signal import Deletion, Signal, signal_table
from hubbub.sources.posts import post_records
from tests.files.reading import lines, read, tweet

SEEN = datetime(2026, 3, 3, 8, 15, tzinfo=UTC)
URI = "at://did:plc:ada/app.bsky.feed.post/k1"


def event(operation="create", collection="app.bsky.feed.post", **record):
    commit = {"operation": operation, "collection": collection, "rkey": "k1", "record": {"text": "Hi", **record}}
    return {"did": "did:plc:ada", "time_us": int(SEEN.timestamp() * 1e6), "kind": "commit", "commit": commit}


def status(number, content="<p>Hello</p>", **fields):
    account = {"id": "1", "acct": "ada", "url": "https://town.example/@ada", "followers_count": 3}
    uri = f"https://town.example/users/ada/statuses/{number}"
    return {"id": str(number), "uri": uri, "content": content, "account": account, **fields}


VIEW = {"uri": URI, "author": {"did": "did:plc:ada", "handle": "ada.example"}, "record": {"text": "Hi"}}
COMMENT = {"name": "t1_b", "body": "Fish &amp; chips", "parent_id": "t3_a", "created_utc": 1772525700.0}
FACEBOOK = {"id": "10_2000000", "message": "Pier shut", "created_time": "2026-03-03T08:15:00+0000"}
TWIT = {"id": 9, "body": "$acme it&#39;s up", "user": {"username": "ada"}, "symbols": [{"symbol": "ACME"}]}


@pytest.mark.parametrize("claimed", ["2099-01-01T00:00:00Z", "0000-00-00", None])
def test_a_bluesky_post_is_no_later_than_when_it_was_first_seen(claimed):
    assert read(event(createdAt=claimed)).only.time == SEEN


def test_bluesky_facets_count_bytes_and_may_not_overlap():
    def facet(start, end, **feature):
        return {"index": {"byteStart": start, "byteEnd": end}, "features": [feature]}

    facets = [facet(5, 16, did="did:plc:bo"), facet(6, 9, tag="overlap"), facet(17, 27, uri="https://a.example/long")]
    tags = read(event(text="🚋 @bo.example a.example…", facets=facets)).only.tags
    assert (tags["mention"], tags["link"]) == (["bo.example"], ["https://a.example/long"])
    assert "hashtag" not in tags


def test_jetstream_updates_deletes_and_closed_accounts():
    def account(status):
        return {"did": "did:plc:ada", "time_us": 1, "account": {"active": False, "status": status}}

    events = event(), event("update"), event("delete"), event(collection="app.bsky.feed.like")
    found = read(lines(*events, account("deactivated"), account("deleted")))
    assert found.ids == [f"bluesky:{URI}"] * 2
    assert found.signals[0].version < found.signals[1].version
    assert found.deletions == [Deletion(f"bluesky:{URI}"), Deletion("bluesky:at://did:plc:ada/", prefix=True)]


def test_a_jetstream_v2_frame_reads_like_v1():
    kind = {"$type": "network.bsky.jetstream.subscribeEvents#commit"}
    payload = {**kind, "did": "did:plc:ada", "time": SEEN.isoformat(), **event()["commit"]}
    signal = read({"$type": "message", "payload": payload}).only
    assert (signal.id, signal.time, signal.text) == (f"bluesky:{URI}", SEEN, "Hi")


def test_a_bluesky_repost_is_one_signal_of_the_reposter():
    reason = {"$type": "app.bsky.feed.defs#reasonRepost", "by": {"did": "did:plc:bo", "handle": "bo.example"}}
    signal = read({"feed": [{"post": VIEW | {"embed": {"text": "secret"}}, "reason": reason}]}).only
    assert (signal.author, signal.text, signal.erased_with) == ("bo.example", "Hi", [f"bluesky:{URI}"])
    assert "secret" not in signal.raw


def test_a_status_loses_its_markup_and_keeps_whole_links():
    content = """<p>Late &amp; cold<br>again</p><p><a href="https://town.example/tags/Tram">#<span>Tram</span></a>
        <a href="https://a.example/long"><span class="invisible">https://</span><span>a.example/long</span></a></p>"""
    fields = {"spoiler_text": "Rant", "in_reply_to_id": "1", "in_reply_to_account_id": "1"}
    signal = read([status(2, content, edited_at="2026-03-03T08:15:00Z", **fields)]).only
    assert (signal.title, signal.text) == ("Rant", "Late & cold\nagain\n\n#Tram https://a.example/long")
    assert (signal.author, signal.version) == ("ada@town.example", SEEN.timestamp() * 1e6)
    assert (signal.tags["link"], signal.tags["hashtag"]) == (["https://a.example/long"], ["tram"])
    assert signal.tags["reply_to"] == [read(status(1)).only.id]


def test_a_boost_has_the_originals_text():
    signal = read(status(2, "", reblog=status(1))).only
    assert (signal.text, signal.erased_with) == ("Hello", [read(status(1)).only.id])


def test_a_reddit_thread_gives_nested_comments_and_erases_deleted_ones():
    def listing(kind, *things):
        return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": data} for data in things]}}

    post = {"name": "t3_a", "title": "Pier", "is_self": False, "url": "https://a.example", "created_utc": 1e9}
    gone = listing("t1", COMMENT | {"name": "t1_c", "body": "[deleted]"})
    found = read([listing("t3", post), listing("t1", COMMENT | {"replies": gone, "link_title": "Pier"})])
    first, second = found.signals
    assert (first.id, first.title, first.tags["link"]) == ("reddit:t3_a", "Pier", ["https://a.example"])
    assert (second.text, second.time, second.tags["reply_to"]) == ("Fish & chips", SEEN, ["reddit:t3_a"])
    assert "Pier" not in second.raw
    assert found.deletions == [Deletion("reddit:t1_c")]


@pytest.mark.parametrize("tags", [[{"name": "Acme Rail"}], {"94": [{"name": "Acme Rail"}]}])
def test_facebook_posts_give_their_comments_and_keep_no_token(tags):
    paging = {"next": "https://graph.example/feed?access_token=secret"}
    comments = {"data": [FACEBOOK | {"id": "2000000_3", "message": "secret too"}], "paging": paging}
    post = FACEBOOK | {"message_tags": tags, "comments": comments, "likes": {"count": 4, "paging": paging}}
    first, second = read({"data": [post], "paging": paging}).signals
    assert (first.time, first.tags["mention"], first.metrics) == (SEEN, ["Acme Rail"], {"likes": 4})
    assert second.tags["reply_to"] == [first.id]
    assert "secret" not in first.raw


def test_stocktwits():
    signal = read({"messages": [TWIT | {"entities": {"sentiment": {"basic": "Bullish"}}}]}).only
    assert (signal.id, signal.text) == ("stocktwits:9", "$acme it's up")
    assert (signal.tags["cashtag"], signal.tags["stance"]) == (["ACME"], ["bullish"])


@pytest.mark.parametrize(
    "value",
    [
        {"id": 1, "text": "Printer jam", "author_id": 7, "created_at": "2026-03-03"},
        {"data": [{"id": "1", "text": "Printer jam"}]},
        {"id": "1_2", "message": "Disk full", "level": "warn"},
        {"messages": [{"body": "Hello", "user": {"username": "ada"}}]},
        {"warning": "low", "limit": 5},
        {"id": 3, "action": "delete", "user": "ada"},
    ],
)
def test_other_json_is_no_networks(value):
    assert post_records(value) is None


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


SAMPLES = [
    tweet(2, retweeted_status=tweet(1), place={"full_name": "A"}, geo={"coordinates": [1, 2]}, lang="en"),
    {"data": [{"id": "2", "text": "a", "referenced_tweets": [{"type": "quoted", "id": "1"}]}], "includes": {}},
    event(langs=["en"], tags=["a"], createdAt="2026-01-01"),
    {"posts": [VIEW]},
    status(2, reblog=status(1, spoiler_text="a", language="en")),
    {"kind": "t1", "data": COMMENT | {"edited": 5, "author": "ada"}},
    FACEBOOK | {"from": {"name": "Ada"}, "message_tags": [{"name": "Bo"}]},
    TWIT,
]


@settings(max_examples=600)
@given(st.data())
def test_a_post_with_any_field_spoilt_is_stored_or_rejected(data):
    post = copy.deepcopy(data.draw(st.sampled_from(SAMPLES)))
    *path, key = data.draw(st.sampled_from(list(places(post))))
    parent = post
    for step in path:
        parent = parent[step]
    parent[key] = data.draw(st.sampled_from([None, "", "x", 0, -1.5, 10**400, True, [], [1], {}, {"a": 1}, "\ud800"]))
    signals = [record for record in post_records(post) or () if isinstance(record, Signal)]
    assert len(signal_table(signals)) == len(signals)
