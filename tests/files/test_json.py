import gzip
import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.signal import Reject
from hubbub.sources.files import limits
from hubbub.sources.files.json_values import json_values
from tests.files.reading import lines, read, tweet

TWEETS = [tweet(1, "Café 🚋"), tweet(2), tweet(3)]
IDS = ["twitter:1", "twitter:2", "twitter:3"]
PLAIN = lines(*TWEETS).decode()

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + PLAIN.replace("\n", "\r\n\r\n"),
        PLAIN.replace("\n", ""),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.encode("utf-16"),
        json.dumps(TWEETS, indent=2),
        "\ufeff\n" + json.dumps(TWEETS, ensure_ascii=False),
        "\n".join(json.dumps(post, indent=1) for post in TWEETS),
        lines(TWEETS[:2], TWEETS[2:]),
        json.dumps({"statuses": TWEETS, "search_metadata": {}}),
        PLAIN.replace('"followers_count": 12', '"followers_count": NaN'),
    ],
)
def test_any_layout_gives_the_same_posts(content):
    found = read(content)
    assert (found.ids, found.rejects, found.signals[0].text) == (IDS, [], "Café 🚋")


def test_a_bad_line_is_rejected_with_its_place():
    found = read('"text": "cut"}}\n' + PLAIN + '{"id_str": "4", "te\n{"note": 1}\n', "a.jsonl")
    assert found.ids == IDS
    assert [reject.position for reject in found.rejects] == [f"a.jsonl line {n}" for n in (1, 5, 6)]
    assert found.rejects[1].raw == '{"id_str": "4", "te'


def test_a_bad_line_among_rows_is_rejected():
    found = read('{"time": "2026-03-03", "close": 1}\n{"time": \n{"time": "2026-03-04", "close": 2}\n', "a")
    assert (len(found.rows), [reject.position for reject in found.rejects]) == (2, ["a line 2"])


def test_a_bad_item_spares_the_rest_of_its_array():
    first, second, third = map(json.dumps, TWEETS)
    found = read(f'[{first}, {{"a": [oops, "]"]}}, {second}, {third}]', "a.json")
    assert found.ids == IDS
    assert [(reject.position, reject.raw) for reject in found.rejects] == [("a.json item 2", '{"a": [oops, "]"]}')]


@pytest.mark.parametrize("cut", [1, 20])
def test_an_array_cut_short_keeps_its_whole_items(cut):
    found = read(json.dumps(TWEETS)[:-cut])
    assert (found.ids[:2], len(found.rejects)) == (IDS[:2], 1)


@pytest.mark.parametrize("layout", [lambda posts: lines(*posts), lambda posts: json.dumps(posts).encode()])
def test_a_compressed_file_cut_short_keeps_what_came_before(layout):
    found = read(gzip.compress(layout([tweet(n) for n in range(1, 2000)]))[:-200])
    assert len(found.ids) > 1500
    assert "cut short" in found.rejects[-1].cause


def test_another_encoding_is_named_or_refused():
    content = json.dumps(tweet(1, "Café"), ensure_ascii=False).encode("cp1252")
    assert "--encoding" in read(content).cause
    assert read(content, encoding="cp1252").only.text == "Café"


@pytest.mark.parametrize("depth", [limits.JSON_DEPTH + 1, 100_000])
@pytest.mark.parametrize("form", ["{1}\n{0}\n{1}\n", "[{1},{0},{1}]"])
def test_deep_nesting_is_refused(depth, form):
    found = read(form.format('{"a":' * depth + "1" + "}" * depth, json.dumps(tweet(1))))
    assert len(found.ids) == 2
    assert "nested deeper" in found.cause


@pytest.mark.parametrize("form", ["{1}\n{0}\n{1}\n", "{0}\n{1}\n{1}\n", "[{1},{0},{1}]"])
def test_a_record_past_the_limit_is_refused(monkeypatch, form):
    monkeypatch.setattr(limits, "RECORD_BYTES", limits.MEGABYTE)
    found = read(form.format(json.dumps(tweet(2, "late " * 1_500_000)), json.dumps(tweet(1))))
    assert found.ids == ["twitter:1"] * 2
    assert "limit of 1 MB" in found.cause


@pytest.mark.parametrize("form", ["[%s]", '{"meta": {"columns": ["a"]}, "data": [%s]}'])
def test_a_huge_array_is_read_in_bounded_memory(monkeypatch, form):
    monkeypatch.setattr(limits, "RECORD_BYTES", limits.MEGABYTE // 2)
    stream = io.BytesIO((form % ",".join([json.dumps({"text": "late " * 2000})] * 4000)).encode())
    tracemalloc.start()
    count = sum(not isinstance(item, Reject) for item in json_values(stream, "a"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 4000
    assert peak < 12 * limits.MEGABYTE


@given(st.lists(VALUES, max_size=6), st.sampled_from([None, 1]), st.integers(0, 300))
def test_an_arrays_items_are_read_exactly_wherever_the_window_ends(values, indent, offset):
    padding = "x" * (limits.MEGABYTE - offset)
    stream = io.BytesIO(json.dumps([padding, *values], indent=indent, ensure_ascii=False).encode())
    assert [value for _, value in json_values(stream, "a")][1:] == values
