"""The map from fingerprints to stories. A story is all texts linked by likeness, and has their least fingerprint."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.resolve.credits import credit_spans
from hubbub.resolve.fingerprints import Hashes, alike, bands, content_words, sketch
from hubbub.resolve.tables import select_among, tuples, write
from hubbub.store import Store

_COLUMNS = {
    "fingerprint": pa.uint64(),
    "story": pa.uint64(),
    "bands": pa.list_(pa.uint64()),
    "sketch": pa.list_(pa.uint16()),
}
_ROWS = "SELECT fingerprint, story, sketch FROM story_prints FINAL"
_SHARING_A_BAND = f"""
{_ROWS} WHERE fingerprint IN (SELECT fingerprint FROM story_prints ARRAY JOIN bands AS band WHERE band IN $values)
"""
# Edited copies are sought among articles, and among other texts of more bytes than a short post has.
_ARTICLE_TYPES = pa.array(["article", "document"])
_LONG_TEXT, _FEWEST_WORDS = 300, 12


def add_texts(store: Store, rows: pa.Table) -> None:
    is_long = pc.greater(pc.binary_length(rows["text"]), _LONG_TEXT)
    is_article = pc.or_(pc.is_in(rows["type"], _ARTICLE_TYPES), pc.not_equal(rows["title"], ""))
    chosen = rows.select(["fingerprint", "title", "text"]).filter(pc.or_(is_long, is_article))
    texts = {fingerprint: (title, text) for fingerprint, title, text in tuples(chosen)}
    if not texts:
        return
    known = select_among(store, "SELECT fingerprint FROM story_prints WHERE fingerprint IN $values", texts)
    new = {}
    for fingerprint in texts.keys() - set(known["fingerprint"].to_pylist()):
        title, text = texts[fingerprint]
        if len(words := content_words(title, text, credit_spans(text))) >= _FEWEST_WORDS:
            new[fingerprint] = sketch(words)
    if new:
        _link(store, new)


def _link(store: Store, new: dict[int, Hashes]) -> None:
    sketches, stored = dict(new), {}

    def read(sql: str, values: set[int]) -> None:
        for fingerprint, story, sketched in tuples(select_among(store, sql, values)):
            stored[fingerprint], sketches[fingerprint] = story, np.array(sketched, np.uint16)

    read(_SHARING_A_BAND, {band for sketched in new.values() for band in bands(sketched)})
    stories = _Stories(stored)
    for fingerprints in _buckets(sketches):
        held = np.stack([sketches[fingerprint] for fingerprint in fingerprints])
        labels = np.array([stories.of(fingerprint) for fingerprint in fingerprints], np.uint64)
        for index, fingerprint in enumerate(fingerprints):
            if fingerprint in new and len(others := np.flatnonzero(labels != labels[index])):
                linked = np.unique(labels[others[alike(held[index], held[others])]])
                for label in linked.tolist():
                    stories.join(fingerprint, label)
                labels[np.isin(labels, linked)] = labels[index]
    if renumbered := {story for story in stored.values() if stories.of(story) != story}:
        read(f"{_ROWS} WHERE story IN $values", renumbered)
    changes = [
        (fingerprint, story, bands(sketched), sketched)
        for fingerprint, sketched in sketches.items()
        if (story := stories.of(stored.get(fingerprint, fingerprint))) != stored.get(fingerprint)
    ]
    write(store, "story_prints", _COLUMNS, changes)


def _buckets(sketches: dict[int, Hashes]) -> Iterator[list[int]]:
    sharing = defaultdict(list)
    for fingerprint, sketched in sketches.items():
        for band in bands(sketched):
            sharing[band].append(fingerprint)
    return (list(bucket) for bucket in {tuple(bucket) for bucket in sharing.values() if len(bucket) > 1})


class _Stories:
    """Union-find, in which the least fingerprint is the root."""

    def __init__(self, known: dict[int, int]) -> None:
        self._parent = dict(known)

    def of(self, fingerprint: int) -> int:
        while (parent := self._parent.get(fingerprint, fingerprint)) != fingerprint:
            self._parent[fingerprint] = self._parent.get(parent, parent)
            fingerprint = parent
        return fingerprint

    def join(self, one: int, other: int) -> None:
        least, greatest = sorted((self.of(one), self.of(other)))
        self._parent[greatest] = least
