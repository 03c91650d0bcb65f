from datetime import UTC, datetime

import pytest

from hubbub.signal import Deletion
from tests.files.reading import lines, read, tweet, zipped

FIRST, EDIT = "1576994746135764992", "1576994789110992896"


def v2(number, text="The tram was on time", **fields):
    return {"id": str(number), "text": text, "edit_history_tweet_ids": [str(number)], **fields}


def test_a_tweet_keeps_its_author_counts_and_marks():
    entities = {
        "hashtags": [{"text": "CoastLine"}],
        "symbols": [{"text": "acme"}],
        "user_mentions": [{"screen_name": "AcmeRail"}],
        "urls": [{"url": "https://t.example/a", "expanded_url": "https://news.example/pier"}],
    }
    signal = read(tweet(5, entities=entities, favorite_count=3, lang="en", in_reply_to_status_id=4)).only
    assert (signal.id, signal.source, signal.type, signal.author) == ("twitter:5", "twitter", "post", "ada")
    assert (signal.time, signal.lang) == (datetime(2026, 3, 3, 8, 15, tzinfo=UTC), "en")
    assert signal.metrics == {"followers": 12, "likes": 3}
    assert signal.tags == {
        "hashtag": ["coastline"],
        "cashtag": ["ACME"],
        "mention": ["AcmeRail"],
        "link": ["https://news.example/pier"],
        "author_id": ["7"],
        "author_location": ["Tarrowin"],
        "reply_to": ["twitter:4"],
        "kind": ["reply"],
        "network": ["twitter"],
    }


def test_a_retweet_has_the_whole_original_and_is_erased_with_it():
    whole = "The new tram is quiet, clean and always on time #tram"
    original = tweet(1, "The new tram is quiet…", extended_tweet={"full_text": whole}, retweet_count=9)
    signal = read(tweet(2, "RT @demo: The new tram is…", retweeted_status=original, retweet_count=9)).only
    assert (signal.id, signal.text, signal.erased_with) == ("twitter:2", whole, ["twitter:1"])
    assert (signal.tags["kind"], signal.tags["hashtag"]) == (["repost"], ["tram"])
    assert signal.metrics == {"followers": 12}


def test_large_ids_given_as_numbers_stay_exact():
    posts = [{"id": 1900000000000000000 + n, "text": "Late", "user": {"screen_name": "ada"}} for n in (1, 2)]
    assert read(lines(*posts)).ids == ["twitter:1900000000000000001", "twitter:1900000000000000002"]


def test_an_id_that_was_rounded_is_rejected():
    assert "1.9e+18" in read({"id": 1.9e18, "text": "Late", "user": {"screen_name": "ada"}}).cause


def test_marks_come_from_the_text_when_none_are_listed():
    assert read('{"id_str":"5","full_text":"Bus was early #rare","entities":{}}').only.tags["hashtag"] == ["rare"]
    tags = read(tweet(5, "#1 for $acme at $5, says @bo: https://a.example/#top or bo@mail.example #हिंदी")).only.tags
    assert (tags["hashtag"], tags["cashtag"], tags["mention"]) == (["हिंदी"], ["ACME"], ["bo"])
    assert tags["link"] == ["https://a.example/#top"]


def test_entities_are_unescaped_once():
    assert read(tweet(5, "Fish &amp; chips &amp;lt; ?a=1&copy=2")).only.text == "Fish & chips &lt; ?a=1&copy=2"


def test_half_an_emoji_is_replaced():
    signal = read(lines(tweet(5, "Cut \ud83d"))).only
    assert signal.text == "Cut \ufffd"
    assert "Cut \ufffd" in signal.raw


@pytest.mark.parametrize(
    "post",
    [
        tweet(2, "Agreed", quoted_status_id_str="1", quoted_status=tweet(1, "secret")),
        tweet(3, "RT", retweeted_status=tweet(2, "Agreed", quoted_status=tweet(1, "secret"))),
        v2(2, "Agreed", referenced_tweets=[{"type": "quoted", **v2(1, "secret")}]),
        v2(2, "Agreed", author={"username": "ada", "pinned_tweet": v2(1, "secret")}),
        {
            "data": [v2(2, "Agreed", referenced_tweets=[{"type": "replied_to", "id": "1"}])],
            "includes": {"tweets": [v2(1, "secret")]},
        },
    ],
)
def test_another_posts_text_is_not_kept(post):
    signal = read(post).only
    assert signal.text == "Agreed"
    assert "secret" not in signal.raw


def test_locations():
    box = {"coordinates": [[[10, 50], [12, 50], [12, 52], [10, 52]]]}
    place = {"full_name": "Eldmoor", "country_code": "DE", "place_type": "city", "bounding_box": box}
    exact = read(tweet(1, coordinates={"coordinates": [11.5, 50.5]}, place=place)).only.location
    assert (exact.lat, exact.lon, exact.origin) == (50.5, 11.5, "coordinates")
    rough = read(tweet(1, coordinates={"coordinates": [0.0, 0.0]}, place=place)).only.location
    assert (rough.lat, rough.lon, rough.origin, rough.precision) == (51, 11, "place", "town")
    assert read(tweet(1, coordinates={"coordinates": [0.0, 0.0]})).only.location is None


def test_deletes_erase_and_other_notices_are_neither_signals_nor_errors():
    found = read(
        lines(
            {"delete": {"status": {"id": 5, "id_str": "5"}}},
            {"limit": {"track": 12}},
            {"id": "6", "action": "delete", "created_at": "2026-03-03T08:15:00Z", "reason": "deleted"},
            {"meta": {"result_count": 0}},
        )
    )
    assert found.deletions == [Deletion("twitter:5"), Deletion("twitter:6")]
    assert not (found.signals or found.rejects or found.rows)


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_a_v2_reply_joins_its_includes(word):
    original = v2(1, "Long and…", author_id="8", **{f"note_{word}": {"text": "Long and whole"}})
    references = {f"referenced_{word}s": [{"type": "retweeted", "id": "1"}]}
    users = [{"id": "7", "username": "ada", "public_metrics": {"followers_count": 12}}, {"id": "8", "username": "bo"}]
    reply = {"data": [v2(2, "RT @bo: Long…", author_id="7", **references)]}
    signal = read(reply | {"includes": {"users": users, f"{word}s": [original]}}).only
    assert (signal.text, signal.author, signal.metrics) == ("Long and whole", "ada", {"followers": 12})
    assert (signal.tags["original_author"], signal.erased_with) == (["bo"], ["twitter:1"])
    assert read(signal.raw).only == signal


def test_an_edit_keeps_the_first_id_and_time_with_a_higher_version():
    before = read({"data": v2(FIRST, "Pier shut")}).only
    after = read({"data": v2(EDIT, "Pier open", edit_history_tweet_ids=[FIRST, EDIT])}).only
    assert after.id == before.id == f"twitter:{FIRST}"
    assert after.time == before.time == datetime(2022, 10, 3, 17, 57, 1, tzinfo=UTC)
    assert after.version > before.version
    assert after.erased_with == [f"twitter:{EDIT}"]


def test_one_malformed_tweet_spares_the_rest_of_its_page():
    found = read({"data": [v2(1), v2(2, created_at="soon"), v2(3)]}, "page.json")
    assert found.ids == ["twitter:1", "twitter:3"]
    assert found.rejects[0].position == "page.json line 1 post 2"


def test_an_account_archive_gives_its_tweets_with_their_author_and_nothing_private():
    archive = {
        "data/manifest.js": "window.__THAR_CONFIG = {}",
        "data/account.js": 'window.YTD.account.part0 = [{"account": {"username": "ada", "accountId": "7"}}]',
        "data/direct-messages.js": 'window.YTD.direct_messages.part0 = [{"text": "private"}]',
        "data/tweets.js": """window.YTD.tweets.part0 = [
            {"tweet": {"id_str": "5", "full_text": "RT @bo: Early", "favorite_count": "2"}}]""",
        "Your archive.html": "<html><body><p>Your archive</p></body></html>",
    }
    signal = read(zipped(archive)).only
    assert (signal.author, signal.text, signal.tags["kind"]) == ("ada", "Early", ["repost"])
