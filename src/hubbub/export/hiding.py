"""Pseudonymises the rows of an export, and keeps each mention's offsets true to the changed text."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from hubbub.analysis import TITLE
from hubbub.resolve.pseudonyms import IN_TEXT, Pseudonyms

Row = dict[str, Any]


class _Rewritten:
    """A text with stand-ins, which knows where each piece of the original went."""

    def __init__(self, original: str | None, pseudonyms: Pseudonyms) -> None:
        self.original = original or ""
        # The old start and end, and the new length, of each replaced piece.
        self._pieces: list[tuple[int, int, int]] = []
        parts, done = [], 0
        for found in IN_TEXT.finditer(self.original):
            parts += [self.original[done : found.start()], pseudonyms.text(found[0])]
            self._pieces.append((*found.span(), len(parts[-1])))
            done = found.end()
        self.text = "".join([*parts, self.original[done:]])

    def moved(self, start: int, end: int) -> tuple[int, int]:
        """A span that takes in a part of a replaced piece gets its whole stand-in."""
        new_start, new_end, shift = start, end, 0
        for old_start, old_end, length in self._pieces:
            begins = old_start + shift
            shift += length - (old_end - old_start)
            if start >= old_start:
                new_start = start + shift if start >= old_end else begins
            if end > old_start:
                new_end = max(end, old_end) + shift
        return new_start, new_end


class _Hider:
    """Each method changes one row of the table of its name. Signals go first, and entities before roles."""

    def __init__(self, pseudonyms: Pseudonyms) -> None:
        self._pseudonyms = pseudonyms
        self._texts: dict[tuple[int, bool], _Rewritten] = {}
        self._renamed: dict[tuple[int, int], str] = {}

    def signals(self, row: Row) -> None:
        hidden_id = self._pseudonyms.id(row["id"])
        row["story"] = hidden_id if row["story"] == row["id"] else row["story"]
        row["id"] = hidden_id
        row["author"] = row["author"] and self._pseudonyms.author(row["author"])
        row["url"] = row["url"] and self._pseudonyms.url(row["url"], row["type"])
        for name in ("title", "text"):
            rewritten = self._texts[row["signal_key"], name == "title"] = _Rewritten(row[name], self._pseudonyms)
            row[name] = rewritten.text or None

    def entities(self, row: Row) -> None:
        if self._mention(row):
            # Even where a list says whose handle it is.
            row |= dict.fromkeys(("ticker", "industry", "sector", "exchange", "lat", "lon"))
            row["name"], row["name_type"] = row["text"], row["type"]
            self._renamed[row["signal_key"], row["number"]] = row["name"]
        elif not self._scrub(row, "name"):
            return
        if row["name_key"] is not None:
            row["name_key"] = _key(row["name_type"], row["name"])

    def topics(self, row: Row) -> None:
        self._scrub(row, "opinion")
        if self._mention(row):
            row["topic"] = row["topic_group"] = row["text"]
        elif not self._scrub(row, "topic", "topic_group"):
            return
        row["topic_group_key"] = _key(row["topic_group"])

    def facts(self, row: Row) -> None:
        self._scrub(row, "sentence_text")

    def fact_roles(self, row: Row) -> None:
        if name := self._renamed.get((row["signal_key"], row["entity_number"])):
            row["text"] = row["name"] = name
        self._scrub(row, "text", "name")

    def tags(self, row: Row) -> None:
        row["value"] = row["value"] and self._pseudonyms.tag(row["name"], row["value"])

    def _scrub(self, row: Row, *names: str) -> bool:
        changes = {name: new for name in names if row[name] and (new := self._pseudonyms.text(row[name])) != row[name]}
        row |= changes
        return bool(changes)

    def _mention(self, row: Row) -> bool:
        """Moves its offsets, and says whether its words changed."""
        around = self._texts[row["signal_key"], row["paragraph"] == TITLE]
        if around.original[row["char_start"] : row["char_end"]] != row["text"]:
            return self._scrub(row, "text")  # it came in a field of its own
        start, end = around.moved(row["char_start"], row["char_end"])
        written, row["text"] = row["text"], around.text[start:end]
        row["char_start"], row["char_end"] = start, end
        return bool(written != row["text"])


def _key(*parts: str) -> int:
    return xxh3_64_intdigest("\0".join(parts).encode()) - 2**63


def hide_authors(frames: dict[str, pa.Table], pseudonyms: Pseudonyms) -> dict[str, pa.Table]:
    hider, hidden = _Hider(pseudonyms), {}
    for name, table in frames.items():
        change: Callable[[Row], None] | None = getattr(hider, name, None)
        if change:
            rows = table.to_pylist()
            for row in rows:
                change(row)
            table = pa.Table.from_pylist(rows, table.schema)
        hidden[name] = table
    _restate_roles(hidden)
    signals = hidden.pop("signals")
    for name, table in hidden.items():
        ids = signals["id"].take(pc.index_in(table["signal_key"], signals["signal_key"]))
        hidden[name] = table.set_column(table.column_names.index("signal_id"), "signal_id", ids)
    return hidden | {"signals": signals}


def _restate_roles(frames: dict[str, pa.Table]) -> None:
    """A role may be a handle without its @, which only its mention gives away."""
    parties: dict[int, list[str]] = {}
    for row in frames["fact_roles"].to_pylist():
        parties.setdefault(row["fact_key"], []).append(f"{row['role']}: {row['text'] or ''}")
    facts = frames["facts"]
    roles = pa.array(["; ".join(parties.get(key, ())) or None for key in facts["fact_key"].to_pylist()], pa.string())
    frames["facts"] = facts.set_column(facts.column_names.index("roles"), "roles", roles)
