"""The map from topic keys to groups: inflections, slips of spelling, packs' synonyms and users' merges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import pyarrow as pa

from hubbub.resolve.corrections import Corrections
from hubbub.resolve.inflections import corrected, plain_form
from hubbub.resolve.spelling import folded, is_word
from hubbub.resolve.tables import drop, select_among, tuples, write
from hubbub.store import Store
from hubbub.text.rules.files import read_pack
from hubbub.text.rules.format import spelt_out

_COLUMNS = dict.fromkeys(("block", "key", "topic_group"), pa.string())
_ROWS = "SELECT block, key, topic_group FROM topic_keys FINAL"


@lru_cache(4)
def _pack_topics(packs: tuple[Path, ...], stamp: str) -> dict[str, str]:
    """The packs' topics, by the plain form of each of their terms."""
    topics = {}
    for content in (file.content for pack in packs for file in read_pack(pack)):
        for name, topic in content.topics.items():
            for term in (term for terms in (topic.synonyms, topic.always, topic.problems) for term in spelt_out(terms)):
                # A key does not say what its language is, and the Spanish `red` is no colour.
                false_friend = content.language not in ("", "en") and is_word(folded(term))
                # A term that is given in the plural alone, such as `equities`, is not its singular.
                if not false_friend and plain_form(term) == folded(term).replace(" ", ""):
                    topics[plain_form(term)] = name.lower()
            topics[plain_form(name)] = name.lower()
    return topics


class TopicGroups:
    def __init__(self, store: Store, packs: Sequence[Path], stamp: str) -> None:
        """`stamp` changes when the packs do."""
        self._store, self._packs, self._stamp = store, tuple(packs), stamp

    @cached_property
    def _corrections(self) -> Corrections:
        return Corrections(self._store, "topic")

    @cached_property
    def _named(self) -> dict[str, str]:
        return _pack_topics(self._packs, self._stamp)

    def _block(self, key: str) -> str:
        return plain_form(corrected(key, self._named))

    def add(self, keys: Iterable[str]) -> None:
        if new := set(keys):
            known = select_among(self._store, "SELECT key FROM topic_keys FINAL WHERE key IN $values", new)
            new -= set(known["key"].to_pylist())
        if new:
            self.review(new, adding=True)

    def review(self, keys: Collection[str], *, adding: bool = False) -> None:
        """Groups again what these keys may have a say in."""
        blocks = {key: self._block(key) for key in keys}
        rows = select_among(self._store, f"{_ROWS} WHERE block IN $values", set(blocks.values()))
        self._update(rows, blocks if adding else {})

    def rebuild(self) -> None:
        rows = self._store.query(_ROWS)
        blocks = {key: self._block(key) for key in rows["key"].to_pylist()}
        self._update(rows, blocks)
        # A new pack can put a slip in another block, and the block is part of a row's address.
        drop(self._store, "topic_keys", [(block, key) for block, key, _ in tuples(rows) if blocks[key] != block])

    def _update(self, rows: pa.Table, blocks: dict[str, str]) -> None:
        stored = {key: (block, group) for block, key, group in tuples(rows)}
        members = defaultdict(list)
        for key, block in ({key: block for key, (block, _) in stored.items()} | blocks).items():
            members[block].append(key)
        merged = {self._block(merge.text): merge.into.lower() for merge in self._corrections.merges}
        merged = {self._block(into): into for into in merged.values()} | merged
        changes = [
            (block, key, group)
            for block, keys in members.items()
            for key, group in self._groups(block, keys, merged).items()
            if stored.get(key) != (block, group)
        ]
        write(self._store, "topic_keys", _COLUMNS, changes)

    def _groups(self, block: str, keys: list[str], merged: dict[str, str]) -> dict[str, str]:
        apart = {key: key for key in keys if self._corrections.is_split(key)}
        keys = [key for key in keys if key not in apart]
        spelt_right = [key for key in keys if plain_form(key) == block]
        name = self._named.get(block, "")
        if label := merged.get(block) or merged.get(plain_form(name)) or name or _label(spelt_right):
            return dict.fromkeys(keys, label) | apart
        # With nothing to show that they are slips, they may be words that the lists lack.
        forms = defaultdict(list)
        for key in keys:
            forms[plain_form(key)].append(key)
        return {key: _label(same) for same in forms.values() for key in same} | apart


def _label(keys: list[str]) -> str:
    """The least inflected spelling, with its spaces, and with its accents unless it is English too."""

    def demerit(key: str) -> tuple[object, ...]:
        letters = folded(key).replace(" ", "")
        inflected = (letters != plain_form(key), letters.endswith("ed"), len(letters))
        return *inflected, key.isascii() != is_word(letters), " " not in key, key

    return min(keys, key=demerit, default="")
