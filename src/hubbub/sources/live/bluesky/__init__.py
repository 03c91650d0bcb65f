"""Bluesky: the whole network through Jetstream, or search."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from hubbub.signal import Record
from hubbub.sources.context import Context
from hubbub.sources.live.bluesky.jetstream import Jetstream
from hubbub.sources.live.bluesky.keywords import EVERYTHING, Wanted, keywords
from hubbub.sources.live.bluesky.search import Search
from hubbub.sources.live.replies import BaseUrl
from hubbub.sources.reader import Checkpoint, Duration, Reader, ReaderSettings, SecretVariable

_JETSTREAM = "wss://jetstream2.us-east.bsky.network"
_PUBLIC_API, _ACCOUNT_HOST = "https://public.api.bsky.app", "https://bsky.social"


class BlueskySettings(ReaderSettings):
    target: str = Field(min_length=1, description="Words or phrases, with commas between them; * for every post.")
    every: Duration = Field(default=120, description="Time between searches.")
    lang: list[str] = Field(default=[], description="Keep only this language, such as en.")
    did: list[str] = Field(default=[], max_length=100, description="Stream only this account, as did:plc:...")
    search: bool = Field(default=False, description="Poll the search API in place of Jetstream.")
    back: Duration | None = Field(
        default=None, description="How far back the first load goes. Default: 0 for Jetstream, 1d for search."
    )
    handle: str = Field(default="", description="The account that searches. Anonymous search is often off.")
    password_env: SecretVariable = Field(default="", description="The variable with that account's app password.")
    base_url: BaseUrl = Field(
        default="",
        description=f"Default: {_JETSTREAM}; to search, {_PUBLIC_API}, or {_ACCOUNT_HOST} with an account.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (words := keywords(self.target)):
            raise ValueError("give at least one word")
        if self.search and (EVERYTHING in words or self.did):
            raise ValueError("search needs words, and cannot filter by did")
        if bool(self.handle) != bool(self.password_env):
            raise ValueError("give both handle and password_env, or neither")
        return self


class BlueskyReader(Reader[BlueskySettings]):
    """Bluesky posts with given words, live from Jetstream with no account, or by search."""

    owner_only = False
    adjustable = ("lang", "did", "handle")

    def __init__(self, settings: BlueskySettings, context: Context) -> None:
        super().__init__(settings, context)
        words = keywords(settings.target)
        self._way: Search | Jetstream
        if settings.search:
            base = settings.base_url or (_ACCOUNT_HOST if settings.handle else _PUBLIC_API)
            self._way = Search(base, words, settings.lang, settings.handle, settings.password_env, context)
        else:
            self._way = Jetstream(settings.base_url or _JETSTREAM, Wanted(words, settings.lang), settings.did, context)

    @property
    def streams(self) -> bool:
        return not (self.settings.search or self.context.once)

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        return self._way.read(cursor, self.settings.back)
