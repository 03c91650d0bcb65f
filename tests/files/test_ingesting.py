"""What the readers give, once it is in the store."""

import pytest

from hubbub.errors import HubbubError
from hubbub.pipeline import tasks
from hubbub.sources.posts import twitter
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


def test_a_file_that_was_stored_whole_is_not_read_again_until_it_changes(ws, tmp_path, monkeypatch):
    file, seen = tmp_path / "posts.jsonl", []
    reading = twitter.tweet_signal
    monkeypatch.setattr(twitter, "tweet_signal", lambda value: seen.append(value) or reading(value))

    def load(**options):
        seen.clear()
        counts = ws.ingest(file, fast=True, **options)
        return counts.new, counts.known, bool(seen)

    file.write_bytes(lines(tweet(1, "Pier shut"), tweet(2, "Pier open")))
    assert [load(), load(), load(source="harbour")] == [(2, 0, True), (0, 2, False), (0, 2, True)]
    file.write_bytes(lines(tweet(1, "Pier shut"), tweet(3, "Pier open")))
    assert load() == (1, 1, True)


def test_a_file_with_a_bad_record_reports_it_every_time(ws, tmp_path):
    (tmp_path / "posts.jsonl").write_bytes(lines(tweet(1, "Pier shut")) + b"\n{broken\n")
    assert [ws.ingest(tmp_path / "posts.jsonl").rejected for _ in range(2)] == [1, 1]


def test_a_broken_analyser_fails_the_load_and_rejects_nothing(ws, tmp_path, monkeypatch):
    (tmp_path / "posts.jsonl").write_bytes(lines(tweet(1, "Pier shut"), tweet(2, "Pier open")))
    with monkeypatch.context() as broken, pytest.raises(HubbubError, match=r"No text can be analysed \(ZeroDiv"):
        broken.setattr(tasks, "analyse_table", lambda setup, table: 1 / 0)
        ws.ingest(tmp_path / "posts.jsonl")
    assert not ws.sql("SELECT * FROM rejects")
    assert ws.ingest(tmp_path / "posts.jsonl").new == 2


def test_notices_take_locations_away_and_mark_withheld_posts_in_either_order(ws, tmp_path):
    def located(number, author):
        point = {"type": "Point", "coordinates": [-9.1357, 38.7]}
        return tweet(number, "Pier shut", coordinates=point, user={"id_str": str(author), "screen_name": "ada"})

    def history(author):
        return lines(*(located(author + number, author) for number in (1, 2, 3))), lines(
            {"scrub_geo": {"user_id": author, "up_to_status_id": author + 2}},
            {"status_withheld": {"id": author + 1, "user_id": author, "withheld_in_countries": ["DE"]}},
            {"user_withheld": {"id": author, "withheld_in_countries": ["AR"]}},
        )

    for number, content in enumerate([*history(10), *history(20)[::-1], history(10)[0]]):
        (tmp_path / f"{number}.jsonl").write_bytes(content)
        assert ws.ingest(tmp_path / f"{number}.jsonl").rejected == 0
    every_version = (
        "SELECT lat IS NULL, raw LIKE '%9.1357%', arraySort(tags['withheld_in']) FROM signal_rows ORDER BY id"
    )
    rows = [tuple(row.values()) for row in ws.store.query(every_version).to_pylist()]
    assert rows == [(True, False, ["AR", "DE"]), (True, False, ["AR"]), (False, True, ["AR"])] * 2
    assert len(ws.search("-withheld_in:DE", noise=True)) == 4


def test_a_packs_field_sees_raw_records_of_any_size(ws, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "_RAW_WORTH_LEAVING", 0)
    for number in (1, 2):
        (tmp_path / "posts.jsonl").write_bytes(lines(tweet(number, "Pier shut", app="kiosk")))
        ws.ingest(tmp_path / "posts.jsonl")
        (pack := ws.folder / "packs/apps").mkdir(parents=True, exist_ok=True)
        (pack / "fields.toml").write_text('[[fields]]\nname = "app"\njsonpath = "$.app"')
    rows = ws.sql("SELECT tags['app'] AS app, raw LIKE '%kiosk%' AS kept FROM signals ORDER BY id")
    assert list(rows) == [{"app": [], "kept": 1}, {"app": ["kiosk"], "kept": 1}]
