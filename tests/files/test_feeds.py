from datetime import UTC, datetime

import pytest

from hubbub.signal import LATEST
from tests.files.reading import read

LINK = "<link>https://news.example/pier</link>"


def rss(*items, title="Tarrowin Times", declaration='<?xml version="1.0"?>'):
    body = "".join(f"<item>{item}</item>" for item in items)
    return f"{declaration}<rss><channel><title>{title}</title><link>https://news.example/</link>{body}</channel></rss>"


def atom(*entries):
    body = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return f'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://news.example/a/">{body}</feed>'


def test_an_item():
    item = f"""<title>Pier &amp; beach</title>{LINK}<author>ada@news.example (Ada Quill)</author>
        <pubDate>Tue, 03 Mar 2026 08:15:00 +1100</pubDate><category>Coast</category>
        <description>&lt;p&gt;Shut.&lt;/p&gt;&lt;script&gt;x&lt;/script&gt;&lt;p&gt;Again.&lt;/p&gt;</description>"""
    signal = read(rss(item), "times.xml").only
    assert (signal.type, signal.source, signal.author) == ("article", "times.xml", "Ada Quill")
    assert (signal.title, signal.text) == ("Pier & beach", "Shut.\n\nAgain.")
    assert signal.time == datetime(2026, 3, 2, 21, 15, tzinfo=UTC)
    assert signal.tags == {"feed": ["Tarrowin Times"], "category": ["Coast"]}


@pytest.mark.parametrize(
    ("written", "title"),
    [("Fish & chips\x0b!", "Fish & chips !"), ("Caf&eacute;&nbsp;&odd;", "Café &odd;"), ("a<br>b < c", "a b < c")],
)
def test_a_feed_that_is_not_well_formed_loads_whole(written, title):
    found = read("Warning: slow\n" + rss(f"<title>{written}</title>{LINK}", "<title>Second</title>"))
    assert {(signal.title, signal.url) for signal in found.signals} == {
        (title, "https://news.example/pier"),
        ("Second", ""),
    }


@pytest.mark.parametrize(("encoding", "title"), [("Shift_JIS", "桟橋"), ("ISO-8859-1", "Café"), ("UTF-16", "桟橋")])
def test_a_legacy_encoding(encoding, title):
    feed = rss(f"<title>{title}</title>", declaration=f'<?xml version="1.0" encoding="{encoding}"?>')
    assert read(feed.encode(encoding)).only.title == title


def test_json_feed():
    item = {"id": 7, "title": "Pier", "content_html": "<p>Shut</p>", "date_published": "2026-03-03T08:15:00Z"}
    signal = read({"version": "https://jsonfeed.org/version/1.1", "title": "Times", "items": [item]}).only
    assert (signal.title, signal.text, signal.time.hour) == ("Pier", "Shut", 8)


def test_atom_entries_with_one_id_are_versions_of_one_signal():
    entry = """<id>tag:news.example,2026:1</id><link href="pier"/><updated>2026-03-03T0{}:00:00Z</updated>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>A <b>b</b></p><p>c</p></div></content>"""
    later, earlier = read(atom(entry.format(1), entry.format(2))).signals
    assert (later.id, later.url, later.text) == (earlier.id, "https://news.example/a/pier", "A b\n\nc")
    assert later.version > earlier.version


def test_a_link_with_a_new_title_is_the_same_signal():
    tracked = LINK.replace("pier", "pier/?utm_source=rss")
    first = read(rss(f"<title>Pier shut</title>{LINK}")).only
    second = read(rss(f"<title>Pier reopens at noon</title>{tracked}")).only
    assert (first.id, second.version) == (second.id, LATEST)


@pytest.mark.parametrize("shared", [LINK, "<guid>1</guid>", ""])
def test_items_that_share_a_link_or_a_careless_id_stay_apart(shared):
    assert len(set(read(rss(f"<title>One</title>{shared}", f"<title>Two</title>{shared}")).ids)) == 2


def test_two_feeds_that_number_their_items_do_not_collide():
    item = '<guid isPermaLink="false">1</guid><title>One</title>'
    assert read(rss(item)).only.id != read(rss(item, title="Eldmoor Echo")).only.id


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "private").write_text("secret")
    doctype = f'<!DOCTYPE rss [<!ENTITY a SYSTEM "{(tmp_path / "private").as_uri()}"><!ENTITY b "secret">]>'
    assert read(rss("<title>&a; &b;</title>", declaration=doctype)).only.title == "&a; &b;"


def test_a_list_of_feeds_names_the_command_for_it():
    assert "hubbub add feed" in read('<opml><body><outline xmlUrl="https://a.example"/></body></opml>').cause


def test_a_revision_number_on_an_id_makes_no_second_signal():
    first, second = (read(rss(f"<guid>https://news.example/pier#{n}</guid>{LINK}")).only for n in (0, 1))
    assert first.id == second.id
