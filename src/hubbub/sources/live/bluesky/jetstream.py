"""Jetstream v1: every post of the network, filtered here."""

import time
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

import msgspec

from hubbub.signal import Deletion, Record
from hubbub.sources.context import Context
from hubbub.sources.live.bluesky.keywords import Wanted
from hubbub.sources.live.replies import iso, not_json
from hubbub.sources.network import NetworkError
from hubbub.sources.network.websocket import messages
from hubbub.sources.posts import records_of
from hubbub.sources.posts.bluesky import NETWORK, POSTS
from hubbub.sources.reader import Checkpoint

_MICRO = 1_000_000
# In seconds.
_OVERLAP, _REPLAY = 5, 36 * 3_600
_CHECKPOINT_EVERY = 1.0
CAUGHT_UP_AFTER = 3.0
# More than the collector can hold unstored.
_REMEMBERED = 50_000
_POSITION = "Jetstream"


class _Post(msgspec.Struct, gc=False):
    text: str = ""
    langs: list[str] | None = None
    tags: list[str] | None = None


class _Commit(msgspec.Struct, gc=False):
    operation: str
    collection: str
    rkey: str
    record: msgspec.Raw = msgspec.Raw(b"{}")


class _Event(msgspec.Struct, gc=False):
    did: str
    time_us: int
    kind: str = ""
    commit: _Commit | None = None


# Only what the filter needs is decoded. The few posts that pass are decoded again in full.
_event, _post = msgspec.json.Decoder(_Event).decode, msgspec.json.Decoder(_Post).decode


class _Recent(dict[str, None]):
    def add(self, key: str) -> None:
        self[key] = None
        if len(self) > 2 * _REMEMBERED:
            latest = list(self)[_REMEMBERED:]
            self.clear()
            self.update(dict.fromkeys(latest))


class Jetstream:
    def __init__(self, base: str, wanted: Wanted, accounts: Sequence[str], context: Context) -> None:
        base = "ws" + base.removeprefix("http") if base.startswith("http") else base
        self._url = base.removesuffix("/subscribe") + "/subscribe"
        self._wanted, self._accounts, self._context = wanted, accounts, context
        self._kept, self._deleted = _Recent(), _Recent()
        # Deletes and edits that matter only if the post is stored. Most are of posts that were never wanted.
        self._if_stored: list[tuple[str, bytes]] = []
        self._reached = 0

    def read(self, cursor: int | None, back: float | None) -> Iterator[Record | Checkpoint]:
        now = time.time()
        start = cursor or (int((now - back) * _MICRO) if back else 0)
        if start and start / _MICRO < now - _REPLAY:
            gap = f"from {iso(start / _MICRO)} to {iso(now - _REPLAY)}"
            self._context.warn(f"Posts {gap} may be missing: Jetstream replays 36 hours.")
        self._reached, self._if_stored = start, []
        try:
            yield from self._listen(start, int(now * _MICRO))
        except NetworkError:
            yield from self._checkpoint()
            raise
        self._reached = self._reached or int(now * _MICRO)
        yield from self._checkpoint()
        if not self._context.once:
            raise NetworkError("Jetstream closed the stream.", "hubbub reconnects.")

    def _listen(self, start: int, now: int) -> Iterator[Record | Checkpoint]:
        query = [("wantedCollections", POSTS), *(("wantedDids", did) for did in self._accounts)]
        query += [("cursor", str(start - _OVERLAP * _MICRO))] if start else []
        checkpointed, quiet_since = 0.0, None
        for lines in messages(self._context.http, f"{self._url}?{urlencode(query)}"):
            yield from self.filtered(lines)
            clock = time.monotonic()
            if clock - checkpointed >= _CHECKPOINT_EVERY:
                checkpointed = clock
                yield from self._checkpoint()
            quiet_since = None if lines else quiet_since or clock
            idle = quiet_since and clock - quiet_since >= CAUGHT_UP_AFTER
            if self._context.once and (idle or self._reached >= now):
                return

    def filtered(self, lines: list[bytes]) -> Iterator[Record]:
        for line in lines:
            try:
                event = _event(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                yield not_json(NETWORK, _POSITION, line)
                continue
            if (commit := event.commit) is None:
                if event.kind == "account":
                    yield from _records(line)
            elif commit.collection == POSTS:
                wanted = commit.operation != "delete" and self._is_wanted(commit.record)
                if wanted or commit.operation != "create":
                    yield from self._change(f"{NETWORK}:at://{event.did}/{POSTS}/{commit.rkey}", commit, line, wanted)
            if event.time_us > self._reached:
                self._reached = event.time_us

    def _is_wanted(self, record: msgspec.Raw) -> bool:
        try:
            post = _post(record)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # Malformed. If it may be wanted it goes on, to be rejected with its cause.
            return self._wanted(bytes(record).decode(errors="replace"), None)
        return self._wanted(" #".join([post.text, *post.tags]) if post.tags else post.text, post.langs)

    def _change(self, signal_id: str, commit: _Commit, line: bytes, wanted: bool) -> Iterator[Record]:
        if commit.operation == "delete":
            self._deleted.add(signal_id)
        if wanted and signal_id in self._deleted:
            yield Deletion(signal_id)
        elif wanted or signal_id in self._kept:
            self._kept.add(signal_id)
            yield from _records(line)
        else:
            self._if_stored.append((signal_id, line))

    def _checkpoint(self) -> Iterator[Record | Checkpoint]:
        changes, self._if_stored = self._if_stored, []
        stored = self._context.stored([signal_id for signal_id, _ in changes])
        for signal_id, line in changes:
            if signal_id in stored:
                yield from _records(line)
        yield Checkpoint(self._reached or None)


def _records(line: bytes) -> list[Record]:
    try:
        return records_of(NETWORK, msgspec.json.decode(line), _POSITION)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return [not_json(NETWORK, _POSITION, line)]
