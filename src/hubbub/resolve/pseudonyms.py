"""Replaces what identifies an author with stable stand-ins, made with a key that stays in the workspace."""

import hashlib
import re
import secrets
from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import HubbubError
from hubbub.store import Store
from hubbub.text.words import HANDLE, URL

# Their ids lead straight to the post, and some hold the author's name.
_NETWORKS = ("twitter", "bluesky", "mastodon", "reddit", "facebook", "stocktwits")
_AUTHOR_TAGS = frozenset({"author_id", "author_name", "original_author", "mention"})
_ID_TAGS = frozenset({"repost_of", "reply_to", "quote_of"})
IN_TEXT = re.compile(rf"(?P<link>{URL})|(?P<mail>(?<![\w.+@-])[\w.+-]{{1,64}}@\w[\w.-]*\.\w+)|{HANDLE}|\bu/[\w-]+")
_STAND_IN = re.compile(r"(user_|p_|https://link\.invalid/)[0-9a-f]{16}")
_STORED_POSTS = "SELECT 1 FROM signal_rows WHERE author != '' OR type = 'post' LIMIT 1"


class Pseudonyms:
    """Applying it twice changes nothing more, so stored rows can be analysed again."""

    def __init__(self, key: str) -> None:
        self._key = bytes.fromhex(key)
        self._stand_in = lru_cache(maxsize=50_000)(self._make)

    @classmethod
    def for_export(cls, store: Store) -> "Pseudonyms":
        return cls._keyed(store, "export", lambda: None)

    @classmethod
    def for_ingest(cls, store: Store) -> "Pseudonyms":
        def refuse_to_mix() -> None:
            if store.value(_STORED_POSTS):
                raise HubbubError(
                    "This workspace already holds real authors, and their posts would be stored twice. "
                    "Set `pseudonymise` in a new workspace, or use `hubbub export --pseudonymise`."
                )

        return cls._keyed(store, "ingest", refuse_to_mix)

    @classmethod
    def _keyed(cls, store: Store, use: str, before_first_use: Callable[[], None]) -> "Pseudonyms":
        if not (key := store.state.get("pseudonym_key", use, str)):
            with store.lock("pseudonyms"):
                if not (key := store.state.get("pseudonym_key", use, str)):
                    before_first_use()
                    store.state.put("pseudonym_key", use, key := secrets.token_hex(32))
        return cls(key)

    def _make(self, prefix: str, value: str) -> str:
        if not value or _STAND_IN.fullmatch(value):
            return value
        return prefix + hashlib.blake2b(value.encode(), key=self._key, digest_size=8).hexdigest()

    def author(self, name: str) -> str:
        return self._stand_in("user_", name.lstrip("@").lower())

    def link(self, url: str) -> str:
        return self._stand_in("https://link.invalid/", url)

    def id(self, name: str) -> str:
        """Part by part, so that an account's ids still share their prefix."""
        network, _, own = name.partition(":")
        if network not in _NETWORKS:
            return name
        return f"{network}:" + "/".join(self._stand_in("p_", part) for part in own.split("/"))

    def text(self, text: str) -> str:
        def replace(found: re.Match[str]) -> str:
            return self.link(found[0]) if found["link"] else "@" + self.author(found[0].removeprefix("u/"))

        return IN_TEXT.sub(replace, text)

    def url(self, url: str, kind: str) -> str:
        """An article's address names its publisher, and is kept."""
        return url if kind == "article" else self.link(url)

    def tag(self, name: str, value: str) -> str:
        if name in _AUTHOR_TAGS:
            return self.author(value)
        return self.id(value) if name in _ID_TAGS else self.text(value)

    def signals(self, table: pa.Table) -> pa.Table:
        """Takes and gives all the columns of SIGNAL_SCHEMA. `raw` cannot be made safe, and is emptied."""
        filled = [pc.max(pc.binary_length(table[name])).as_py() for name in ("author", "title", "text", "url")]
        if not any(filled) and not pc.any(pc.equal(table["type"], "post")).as_py():
            return table  # bare numbers name nobody
        old = table.select(["id", "type", "author", "title", "text", "url", "tags", "erased_with"]).to_pydict()
        new = {
            "id": list(map(self.id, old["id"])),
            "author": list(map(self.author, old["author"])),
            "title": list(map(self.text, old["title"])),
            "text": list(map(self.text, old["text"])),
            "url": list(map(self.url, old["url"], old["type"])),
            "tags": [[(name, [self.tag(name, one) for one in values]) for name, values in own] for own in old["tags"]],
            "erased_with": [list(map(self.id, ids)) for ids in old["erased_with"]],
            "raw": [""] * len(table),
        }
        for name, values in new.items():
            field = table.schema.field(name)
            table = table.set_column(table.column_names.index(name), field, pa.array(values, field.type))
        return table
