"""What the readers give, once it is in the store."""

from tests.files.reading import lines, tweet
from tests.files.test_feeds import LINK, rss
from tests.files.test_tweets import EDIT, FIRST, v2


def test_versions_and_deletions_settle_the_same_in_either_order(ws, tmp_path):
    def history(offset):
        return [
            tweet(offset + 1, "Pier shut"),
            tweet(offset + 1, "Pier open"),
            tweet(offset + 2, "RT @ada: Regretted", retweeted_status=tweet(offset + 3, "Regretted")),
            {"delete": {"status": {"id": offset + 3}}},
        ]

    edits = [{"data": v2(EDIT, "Edited", edit_history_tweet_ids=[FIRST, EDIT])}, {"data": v2(FIRST, "First draft")}]
    for number, values in enumerate(zip(history(10), history(20)[::-1], edits * 2, strict=True)):
        (tmp_path / f"{number}.jsonl").write_bytes(lines(*values))
        ws.ingest(tmp_path / f"{number}.jsonl")
    texts = {row["id"]: row["text"] for row in ws.store.query("SELECT id, text FROM signals").to_pylist()}
    winner = texts["twitter:11"]
    assert texts == {"twitter:11": winner, "twitter:21": winner, f"twitter:{FIRST}": "Edited"}


def test_a_saved_feed_is_known_the_second_time_and_updated_by_a_new_title(ws, tmp_path):
    counts = []
    for title in ("Pier shut", "Pier shut", "Pier reopens at noon"):
        (tmp_path / "feed").write_text(rss(f"<title>{title}</title>{LINK}"))
        counts.append(ws.ingest(tmp_path / "feed"))
    assert [(count.new, count.known, count.updated) for count in counts] == [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
