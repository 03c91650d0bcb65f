"""Real files, against the counts that their collection states."""

import pytest

from benchmarks.extraction import load_pages, score
from hubbub.signal import signal_table
from tests.files.reading import read, read_path

# Signals, deletions and rejects.
COUNTS = {
    "posts/twitter-v1.1/sample-stream": (8290 + 3696 + 3772 + 500, 12597, 0),
    "posts/twitter-v1.1/filter-stream": (234 + 646 + 683, 0, 0),
    "posts/twitter-v1.1/payload-examples.jsonl": (25, 0, 0),
    "posts/twitter-v1.1/notices": (0, 2, 0),
    "posts/twitter-v1.1/rest": (39, 0, 0),
    "posts/twitter-v2/replies": (119 + 10, 0, 0),
    "posts/twitter-archive": (1758, 0, 0),
    "posts/cashtag-tweets": (17938, 0, 0),
    "posts/stocktwits": (35, 0, 0),
    "posts/bluesky": (18 + 9 + 123 + 25 + 50, 1, 0),
    "posts/reddit": (410, 0, 0),
    "posts/facebook/restfb": (4, 0, 0),
    # The comments that come inside posts are signals too.
    "posts/facebook/facebook4j": (106 + 621, 0, 0),
    "posts/facebook/python-facebook": (22 + 16, 0, 0),
    "articles/reuters-financial/2012-05.tar.gz": (1752, 0, 0),
    # One file is empty.
    "articles/reuters-financial/2013-10.tar.gz": (1531 - 1, 0, 0),
    "articles/bbc-business.tar.gz": (510, 0, 0),
    "articles/extraction-benchmark/html": (112, 0, 0),
    "office": (2 + 1 + 3 + 6, 0, 0),
}


@pytest.mark.parametrize("path", COUNTS)
def test_counts(shared, path):
    found = read_path(shared / "corpora" / path)
    assert (len(signal_table(found.signals)), len(found.deletions), len(found.rejects)) == COUNTS[path]
    assert bool(found.rows) == (path == "office")
    if path.startswith(("articles", "office")):
        assert len(set(found.ids)) == len(found.ids)
    if "reuters" in path:
        assert all(signal.time and signal.title and signal.url for signal in found.signals)


# Two of the 529 tweets are versions of one.
@pytest.mark.parametrize(("path", "distinct", "rejects"), [("twitter-v2/twarc", 528, 1), ("mastodon", 401, 0)])
def test_distinct_counts(shared, path, distinct, rejects):
    found = read_path(shared / "corpora/posts" / path)
    assert (len(set(found.ids)), len(found.rejects), found.rows) == (distinct, rejects, [])


def test_a_flattened_tweet_reads_like_its_reply(shared):
    flat, nested = (
        read_path(shared / f"corpora/posts/twitter-v2/twarc/{name}.jsonl.gz") for name in ("flat", "noflat")
    )
    assert signal_table(flat.signals).drop_columns("raw") == signal_table(nested.signals).drop_columns("raw")


def test_every_feed_loads_with_as_many_entries_as_feedparser_finds(shared):
    import feedparser

    paths = [path for path in (shared / "corpora/feeds").glob("*/*") if path.parent.name != "opml"]
    assert len(paths) == 81
    for path in paths:
        found = read_path(path)
        assert found.signals and not (found.rejects or found.rows), path.name
        if path.suffix != ".json":
            assert len(set(found.ids)) == len(feedparser.parse(path.read_bytes()).entries), path.name


def test_article_text(shared):
    pages = load_pages(shared / "corpora/articles/extraction-benchmark")
    assert score([read(page).only.text for page, _ in pages], pages)[2] >= 0.96
