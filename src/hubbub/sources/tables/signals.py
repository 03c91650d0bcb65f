"""Batches of rows in, tables of signals out: the one way through for every format."""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import InputError
from hubbub.signal import LATEST, Record, Reject
from hubbub.sources.tables.batches import LIST_MARK, Batch, map_column, may_contain
from hubbub.sources.tables.cells import Cells, read_time
from hubbub.sources.tables.identity import NAMESPACE, Occurrences, hash_numbers, hash_text, labelled
from hubbub.sources.tables.layout import FIELDS, MAPPED, Layout

# What a browser or a file manager adds to the name of a second copy.
COPY_SUFFIX = re.compile(r"(?: ?\(\d+\)| - Copy| copy(?: \d+)?)+$")
ROUNDED_ID = r"^\d(?:\.\d+)?[eE]\+\d\d$"


def file_tag(name: str) -> str:
    return "" if name in ("stdin", "-") else COPY_SUFFIX.sub("", PurePath(name).stem)


@dataclass
class Table:
    """Turns the rows of one table into signals."""

    layout: Layout
    source: str
    occurrences: Occurrences
    # Tags that say which table a row of bare numbers came from. They are part of its identity.
    origin: dict[str, str] = field(default_factory=dict)
    # Tags for every row, which are not.
    tags: dict[str, str] = field(default_factory=dict)
    # Keeps the ids of a workbook's later sheets apart from those of its first.
    part: str = ""

    def read(self, batches: Iterable[Batch]) -> Iterator[Record]:
        """Holds rows back, on disk, for as long as later rows could settle how they are to be read."""
        with tempfile.SpooledTemporaryFile(2**20) as held:
            waiting = 0
            for batch in batches:
                if len(batch):
                    self.layout.learn(batch)
                if next(self.layout.doubts(), None):
                    pickle.dump(batch, held)
                    waiting += 1
                    continue
                held.seek(0)
                for _ in range(waiting):
                    yield from self.convert(pickle.load(held))
                held.seek(waiting := 0)
                yield from self.convert(batch)
            if waiting:
                raise InputError(next(self.layout.doubts()))

    def convert(self, batch: Batch) -> Iterator[Record]:
        yield from batch.rejects
        if not len(batch):
            return
        rows, roles = len(batch), self.layout.roles
        cells = {
            name: Cells(name, values, self.layout)
            for name, values in batch.columns.items()
            if values.null_count < rows
        }
        faults: dict[int, str] = {}
        has_text = "text" in roles or "title" in roles
        is_bare = bool(self.layout.memory.is_bare) and not has_text
        columns = {
            "id": self._ids(batch, cells, faults),
            "source": pa.repeat(self.source, rows),
            "type": pa.repeat("row" if has_text else "tick", rows),
            "raw": batch.raw,
            "version": pa.repeat(LATEST, rows),
        }
        digest = np.zeros(rows, np.uint64)
        if "time" in roles:
            columns["time"] = self._times(batch, faults, is_required=is_bare)
            digest += hash_numbers(columns["time"])
        for role in FIELDS:
            if parts := [cells[name] for name in roles.get(role, ()) if name in cells]:
                columns[role] = _field(role, [part.strings for part in parts])
        columns |= self._location(cells)
        tags, metrics = self._tags_and_metrics(cells, faults, is_strict=not has_text)
        for name, value in (self.origin if is_bare else {}).items() | self.tags.items():
            tags.setdefault(name, pa.repeat(value, rows))
        if tags:
            columns["tags"] = map_column(tags, rows, lists=True)
        if metrics:
            columns["metrics"] = map_column(metrics, rows)
        for name, cell in cells.items():
            if self.layout.is_used(name):
                role = next((role for role, used in roles.items() if name in used), name in tags)
                digest += labelled(cell.hashes, f"{role} {name}")
        table = pa.table({**columns, "digest": digest})
        for row, cause in sorted(faults.items()):
            yield Reject(self.source, batch.position(row), cause, batch.raw[row].as_py())
        if faults:
            table = table.filter(~np.isin(np.arange(rows), list(faults)))
        if len(table):
            yield table

    def _ids(self, batch: Batch, cells: dict[str, Cells], faults: dict[int, str]) -> pa.Array:
        if batch.ids is not None:
            return batch.ids
        layout, own = self.layout, None
        dataset = layout.options.dataset or ""
        if (parts := layout.roles.get("id")) and all(name in cells for name in parts):
            values = [cells[name].strings for name in parts]
            if len(values) > 1:
                values = [pc.replace_substring_regex(part, r"[\\|]", r"\\\0") for part in values]
            own = pc.binary_join_element_wise(*values, "|")
            if may_contain(own, b"+"):
                rounded = pc.if_else(pc.match_substring_regex(own, ROUNDED_ID), own, None)
                _note(faults, rounded, "The id {!r} was rounded by a spreadsheet. Export the column as text.")
            scope = quote(dataset, safe=" ") + (f"/{quote(self.part, safe=' ')}" if self.part else "")
            own = pc.binary_join_element_wise(f"{NAMESPACE}{scope}:", own, "")
            if not own.null_count:
                return own
        origin = sorted(self.origin.items()) if layout.memory.is_bare else []
        content = np.full(len(batch), hash_text(repr((dataset, origin))), np.uint64)
        found = layout.memory.found_time
        # By the clock and not in UTC, so that a new workspace zone corrects rows and does not repeat them.
        times = (
            read_time(found, batch, layout, "UTC")
            if len(found) != 1 or found[0] not in cells
            else cells[found[0]].times
        )
        content += hash_numbers(times)
        for name, cell in cells.items():
            if name not in found and not name.startswith(MAPPED):
                content += labelled(cell.hashes, name)
            elif name in found and times.null_count:
                content += labelled(cell.hashes, name) * times.is_null().to_numpy(zero_copy_only=False)
        by_content = self.occurrences.ids(content, times)
        return by_content if own is None else pc.coalesce(own, by_content)

    def _times(self, batch: Batch, faults: dict[int, str], is_required: bool) -> pa.Array:
        parts = self.layout.roles["time"]
        times = read_time(parts, batch, self.layout, self.layout.options.zone)
        if times.null_count:
            written = batch.columns.get(parts[0], pa.nulls(len(batch), pa.string()))
            label = repr(parts[0].lstrip(MAPPED)).replace("{", "").replace("}", "")
            order = self.layout.date_order(parts[0])
            reading = f" in the order {order}" if order else ""
            _note(
                faults,
                pc.if_else(times.is_null(), written, None),
                f"{{!r}} in column {label} is not a date{reading}.",
            )
            if is_required:
                _note(faults, pc.if_else(written.is_null(), "", None), f"Column {label} is empty.")
        return times

    def _location(self, cells: dict[str, Cells]) -> dict[str, pa.Array]:
        lat, lon = (cells.get(self.layout.roles.get(role, [""])[0]) for role in ("lat", "lon"))
        if lat is None or lon is None:
            return {}
        north, east = (part.numbers.to_numpy(zero_copy_only=False) for part in (lat, lon))
        # Exports put 0, 0 where they have no location.
        located = pa.array((abs(north) <= 90) & (abs(east) <= 180) & ((north != 0) | (east != 0)))
        return {
            "lat": pc.if_else(located, lat.numbers, None),
            "lon": pc.if_else(located, lon.numbers, None),
            "location_origin": pc.if_else(located, "coordinates", ""),
            "location_precision": pc.if_else(located, "point", ""),
        }

    def _tags_and_metrics(
        self, cells: dict[str, Cells], faults: dict[int, str], is_strict: bool
    ) -> tuple[dict[str, pa.Array], dict[str, pa.Array]]:
        """A word among numbers rejects a tick, which is nothing without them. Beside a text it is a tag."""
        layout = self.layout
        taken = {name for role, used in layout.roles.items() if role != "id" for name in used}
        tags, metrics = {}, {}
        for name, cell in sorted(cells.items(), key=lambda item: item[0].startswith(MAPPED)):
            is_forced = name in layout.forced_tags
            if not is_forced and (name in taken or name == "=id" or not layout.is_used(name)):
                continue
            label = name.partition(":")[2] or name
            if is_forced or cell.kind != "number" or name in layout.roles.get("id", ()):
                tags[label] = cell.strings
                continue
            metrics[label] = cell.numbers
            if cell.unread.null_count == len(cell.unread):
                continue
            tags[label] = cell.unread
            if is_strict:
                words = pc.if_else(pc.utf8_is_digit(cell.unread), None, cell.unread)
                _note(
                    faults,
                    words,
                    f"{{!r}} in column {label!r} is not a number. --tag {label} keeps that column as text.",
                )
        return tags, metrics


def _note(faults: dict[int, str], values: pa.Array, message: str) -> None:
    rows = pc.indices_nonzero(values.is_valid()).to_pylist()
    for row, value in zip(rows, values.drop_null().to_pylist(), strict=True):
        faults.setdefault(row, message.format(value[:80]))


def _field(role: str, parts: list[pa.Array]) -> pa.Array:
    joint = "\n\n" if role == "text" else ", "
    values = parts[0].fill_null("")
    for part in parts[1:]:
        values = pc.ascii_trim(pc.binary_join_element_wise(values, part.fill_null(""), joint), "\n")
    if may_contain(values, LIST_MARK.encode()):
        values = pc.replace_substring(pc.ascii_rtrim(values, LIST_MARK), LIST_MARK, joint)
    if role == "lang":
        return pc.replace_substring_regex(pc.utf8_lower(values), r"[-_].*|^und$", "")
    return values
