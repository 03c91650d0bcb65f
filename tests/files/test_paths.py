import bz2
import gzip
import lzma
import sys
from types import SimpleNamespace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.errors import UsageError
from hubbub.signal import signal_table
from hubbub.sources.files import limits, read_paths
from hubbub.sources.options import ReadOptions
from tests.files.reading import Pipe, lines, read, read_path, tarred, tweet, zipped

POSTS = lines(tweet(1), tweet(2))
PRICES = b"date,line,close\n2026-03-03,coast,1.5\n2026-03-04,,2.5\n"
PICTURE = b"\x89PNG\r\n\x1a\n\0\0"


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: pa.compress(data, "zstd", asbytes=True),
        lambda data: zipped({"a/b": data}),
        lambda data: tarred({"a/b": data}),
        lambda data: tarred({"./b.zip": zipped({"c": bz2.compress(data)})}, "w"),
    ],
)
def test_packing_is_recognised_by_content(pack, tmp_path):
    (tmp_path / "file").write_bytes(pack(POSTS))
    assert read(pack(POSTS)).ids == read_path(tmp_path).ids == ["twitter:1", "twitter:2"]
    assert len(read(pack(PRICES)).rows) == 2


def test_a_folder_skips_clutter_and_reports_what_it_cannot_read(tmp_path, caplog):
    files = {
        "b/posts.jsonl": POSTS,
        "b/posts.http.json": b'{"url": "https://a.example", "headers": {}}',
        "b/logo.png": PICTURE,
        "empty.txt": b"",
        "page.html": b"",
        "page_files/advert.html": b"<html></html>",
        "direct-messages.js": b'window.YTD.direct_messages.part0 = [{"text": "private"}]',
        ".git/config": b"hidden",
        "~$report.docx": b"lock",
        "hubbub.toml": b"",
        "packs/words.txt": b"a workspace's own",
        "unknown.bin": bytes(range(8)) * 9,
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "gone").symlink_to("nowhere")
    found = read_path(tmp_path)
    assert (found.ids, found.rows) == (["twitter:1", "twitter:2"], [])
    assert [reject.source for reject in found.rejects] == ["gone", "unknown.bin"]
    assert "logo.png" in caplog.text
    assert "picture" in read_path(tmp_path / "b/logo.png").cause


def test_a_bad_member_spares_the_others_and_is_named():
    found = read(zipped({"a.jsonl": POSTS + b"{oops\n", "b.gz": b"\x1f\x8bnot gzip", "c": POSTS}), "all.zip")
    assert len(found.ids) == 4
    assert [reject.position for reject in found.rejects] == ["all.zip/a.jsonl line 3", "all.zip/b.gz"]


@pytest.mark.parametrize(
    ("path", "options"), [("absent", {}), (".", {"encoding": "rot13"}), (".", {"tags": ("line=",)})]
)
def test_wrong_usage_is_refused_before_anything_is_read(tmp_path, path, options):
    with pytest.raises(UsageError):
        read_paths([str(tmp_path / path)], ReadOptions(**options))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=Pipe(gzip.compress(POSTS))))
    assert len(read_path("-").ids) == 2


def test_progress_rises_to_the_total(tmp_path):
    sizes = [(tmp_path / "a").write_bytes(POSTS * 900), (tmp_path / "b").write_bytes(zipped({"a": POSTS}))]
    steps = []
    list(read_paths([str(tmp_path)], ReadOptions(), lambda *step: steps.append(step)))
    assert steps == sorted(steps)
    assert len(set(steps)) > 3
    assert steps[-1] == (sum(sizes), sum(sizes))


@pytest.mark.parametrize("name", ["team", "line"])
def test_source_and_tags_reach_posts_and_rows(name):
    options = {"source": "trial", "tags": (f"{name}=north", f"{name}=south", "week=9")}
    found = read(zipped({"a.jsonl": POSTS, "b.csv": PRICES}), **options)
    assert {signal.source for signal in found.signals} == {row["source"] for row in found.rows} == {"trial"}
    first, second = (dict(row["tags"]) for row in found.rows)
    for tags in (found.signals[0].tags, first, second):
        assert (tags[name][-2:], tags["week"]) == (["north", "south"], ["9"])
    assert first["line"][0] == "coast"


def test_a_file_that_unpacks_too_far_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", limits.MEGABYTE)
    inner = zipped({f"{n}.txt": b"late " * 100_000 for n in range(30)})
    found = read(gzip.compress(inner))
    assert len(found.signals) < 5
    assert "unpacks to over" in found.cause


def test_packing_too_deep_is_refused():
    content = POSTS
    for _ in range(limits.PACKING_DEPTH):
        content = gzip.compress(content)
    assert len(read(content).ids) == 2
    assert "layers deep" in read(gzip.compress(content)).cause


def test_a_zip_with_a_password_says_so():
    content = bytearray(zipped({"a.txt": "Hello"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert "password" in read(bytes(content)).cause


SAMPLES = [
    POSTS,
    b"[" + POSTS.replace(b"\n", b",", 1) + b"]",
    zipped({"a": POSTS}),
    tarred({"a": POSTS}),
    tarred({"a": POSTS}, "w")[:1024],
    lzma.compress(POSTS),
    pa.compress(POSTS, "zstd", asbytes=True),
    b'<?xml version="1.0"?><rss><channel><item><title>a</title><link>http://a/b</link></item></channel></rss>',
    b'<html><head><link rel="canonical" href="http://a/b"></head><body><p>Pier shut</p></body></html>',
    b"From: a@b.example\nSubject: =?utf-8?q?Hi?=\nContent-Type: text/plain; charset=utf-8\n\nHello",
    b"-- Pier\n-- By Ada\n-- Mon May 21, 2012 6:04pm EDT\n-- http://a.example/b\n\nShut",
]


@settings(max_examples=400)
@given(st.data())
def test_damage_anywhere_gives_records_or_rejects_and_never_an_exception(data):
    content = data.draw(st.sampled_from(SAMPLES))
    at = data.draw(st.integers(0, len(content)))
    found = read(content[:at] + data.draw(st.binary(max_size=3)) + content[at + data.draw(st.integers(0, 40)) :])
    assert len(signal_table(found.signals)) == len(found.signals)
    assert all(f"{reject.position}{reject.cause}{reject.raw}".encode() for reject in found.rejects)


def test_documents_in_a_folder_are_one_source(tmp_path):
    (folder := tmp_path / "clippings" / "may").mkdir(parents=True)
    (folder / "pier.txt").write_text("The pier is shut for repairs.")
    (folder / "ferry.txt.gz").write_bytes(gzip.compress(b"The ferry sails again on Monday."))
    (folder / "more.zip").write_bytes(zipped({"harbour.txt": b"The harbour is being dredged."}))
    assert [signal.source for signal in read_paths([str(folder.parent)], ReadOptions())] == [
        "clippings",
        "more.zip",
        "clippings",
    ]
    assert [signal.source for signal in read_paths([str(folder / "pier.txt")], ReadOptions())] == ["pier.txt"]
