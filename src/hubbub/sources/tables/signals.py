"""Batches of rows in, tables of signals out: the one way through for every format."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from urllib.parse import quote

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import InputError
from hubbub.signal import LATEST, Record, Reject
from hubbub.sources.tables.batches import LIST_MARK, Batch, map_column, may_contain
from hubbub.sources.tables.cells import Cells, read_time
from hubbub.sources.tables.identity import (
    NAMESPACE,
    Hashes,
    Occurrences,
    hash_numbers,
    hash_strings,
    hash_text,
    labelled,
)
from hubbub.sources.tables.layout import FIELDS, MAPPED, Layout, label
from hubbub.sources.tables.names import always_names_a_time, time_rank
from hubbub.sources.tables.objects import ADDED_TAGS

Columns = dict[str, pa.Array]

# What a browser or a file manager adds to the name of a second copy.
COPY_SUFFIX = re.compile(r"(?: ?\(\d+\)| - Copy| copy(?: \d+)?)+$")
# A row with more tags than this describes something, and is worth keeping without one of its numbers.
TICK_TAGS = 3
FIRST_NUMBERS = pa.array(["0", "1"])
ROUNDED_ID = r"^\d\.\d+[eE]\+\d\d$"


def file_tag(name: str) -> str:
    return "" if name in ("stdin", "-") else COPY_SUFFIX.sub("", PurePath(name).stem)


class Faults(dict[int, str]):
    """Why rows of a batch are rejected, by their index."""

    def note(self, values: pa.Array, cause: Callable[[str], str]) -> None:
        """For each value that is not null."""
        rows = pc.indices_nonzero(values.is_valid()).to_pylist()
        for row, value in zip(rows, values.drop_null().to_pylist(), strict=True):
            self.setdefault(row, cause(repr(value[:80])))


@dataclass
class Converter:
    layout: Layout
    source: str
    occurrences: Occurrences
    type: str = ""
    # Tags that say which table a row of bare numbers came from. They are part of its identity.
    origin: dict[str, str] = field(default_factory=dict)
    # Tags for every row, which are not.
    tags: dict[str, str] = field(default_factory=dict)
    _scope: str = ""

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
                    yield from self._convert(pickle.load(held))
                held.seek(waiting := 0)
                yield from self._convert(batch)
            if waiting:
                raise InputError(next(self.layout.doubts()))

    def _convert(self, batch: Batch) -> Iterator[Record]:
        yield from batch.rejects
        if not len(batch):
            return
        rows, roles, faults = len(batch), self.layout.roles, Faults()
        filled = {name: values for name, values in batch.columns.items() if values.null_count < rows}
        cells = {name: Cells(name, values, self.layout) for name, values in filled.items()}
        has_text = "text" in roles or "title" in roles
        is_bare = bool(self.layout.memory.is_bare) and not has_text
        columns = {
            "id": batch.given["id"] if "id" in batch.given else self._ids(batch, cells, faults),
            "source": pa.repeat(self.source, rows),
            "type": pa.repeat(self.type or ("row" if has_text else "tick"), rows),
            "raw": self._raw(batch),
            "version": pa.repeat(LATEST, rows),
            **self._location(cells),
        }
        if "time" in roles:
            columns["time"] = self._times(batch, cells, faults, is_required=is_bare)
        for role in FIELDS:
            if parts := [cells[name].strings for name in roles.get(role, ()) if name in cells]:
                columns[role] = _field(role, parts)
        tags, metrics = self._tags_and_metrics(cells)
        if "time" in roles and not has_text and len(tags.keys() - metrics.keys()) <= TICK_TAGS:
            _refuse_words(tags, metrics, faults)
        for name, value in ((self.origin if is_bare else {}) | self.tags).items():
            tags.setdefault(name, pa.repeat(value, rows))
        tags |= {name: pc.coalesce(tags.get(name, kept), kept) for name, kept in batch.kept_tags.items()}
        if tags:
            columns["tags"] = map_column(tags, rows, lists=True)
        if metrics:
            columns["metrics"] = map_column(metrics, rows)
        columns |= batch.given
        table = pa.table({**columns, "digest": self._digest(columns, cells)})
        for row, cause in sorted(faults.items()):
            yield Reject(self.source, batch.position(row), cause, batch.raw[row].as_py())
        if faults:
            table = table.filter(~np.isin(np.arange(rows), list(faults)))
        if len(table):
            yield table

    def _added_tags(self) -> list[str]:
        return [tag for tag in self.layout.options.tags if "=" in tag]

    def _raw(self, batch: Batch) -> pa.Array:
        if not (added := self._added_tags()) or "id" in batch.given:
            return batch.raw
        ending = "," + msgspec.json.encode({ADDED_TAGS: added}).decode()[1:]
        return pc.binary_join_element_wise(pc.utf8_slice_codeunits(batch.raw, 0, -1), ending, "")

    def _digest(self, columns: Columns, cells: dict[str, Cells]) -> Hashes:
        """Changes with a row's content, and with the way it is read."""
        layout = self.layout
        digest = np.full(len(columns["id"]), hash_text(repr((self.type, self._added_tags()))), np.uint64)
        if "time" in columns:
            digest += hash_numbers(columns["time"])
        if "stated" in columns:
            digest += hash_strings(columns["stated"])
        for name, cell in cells.items():
            if layout.is_used(name) and name not in layout.roles.get("time", ()):
                role = next((role for role, used in layout.roles.items() if name in used), "")
                digest += labelled(cell.hashes, f"{role} {name} {name in layout.forced_tags}")
        return digest

    def _ids(self, batch: Batch, cells: dict[str, Cells], faults: Faults) -> pa.Array:
        dataset, parts = self.layout.options.dataset, self.layout.roles.get("id")
        if not (dataset and parts and all(name in cells for name in parts)):
            return self._content_ids(batch, cells)
        values = [cells[name].strings for name in parts]
        if len(values) > 1:
            values = [pc.replace_substring_regex(part, r"[\\|]", r"\\\0") for part in values]
        own = pc.binary_join_element_wise(*values, "|")
        if may_contain(own, b"+"):
            rounded = pc.if_else(pc.match_substring_regex(own, ROUNDED_ID), own, None)
            faults.note(rounded, "The id {} was rounded on its way here. Export the column as text.".format)
        self._scope = self._scope or self._find_scope(dataset, own)
        own = pc.binary_join_element_wise(f"{NAMESPACE}{self._scope}:", own, "")
        return pc.coalesce(own, self._content_ids(batch, cells)) if own.null_count else own

    def _find_scope(self, dataset: str, ids: pa.Array) -> str:
        """The sheets of a workbook, and often the files of a folder, are each numbered from 1."""
        parts = [dataset, self.origin.get("sheet")]
        if (numbering := self.layout.options.numbering) and pc.is_in(ids, FIRST_NUMBERS).true_count:
            parts += [numbering, None if numbering.endswith(self.layout.name) else self.layout.name]
        return "/".join(quote(part, safe=" ") for part in parts if part)

    def _content_ids(self, batch: Batch, cells: dict[str, Cells]) -> pa.Array:
        layout, found = self.layout, self.layout.memory.found_time
        origin = sorted(self.origin.items()) if layout.memory.is_bare else []
        # By the clock and not in UTC, so that a new workspace zone corrects rows and does not repeat them.
        times = read_time(found, batch, cells, layout, "UTC")
        dataset = "" if layout.options.numbering else layout.options.dataset or ""
        content = hash_numbers(times) + hash_text(repr((dataset, origin)))
        for name, cell in cells.items():
            if name not in found and not name.startswith(MAPPED):
                content += labelled(cell.hashes, name)
            elif name in found and times.null_count:
                content += labelled(cell.hashes, name) * times.is_null().to_numpy(zero_copy_only=False)
        return self.occurrences.ids(content, times)

    def _times(self, batch: Batch, cells: dict[str, Cells], faults: Faults, is_required: bool) -> pa.Array:
        parts = self.layout.roles["time"]
        times = read_time(parts, batch, cells, self.layout, self.layout.options.zone)
        if times.null_count:
            written = batch.columns.get(parts[0], pa.nulls(len(batch), pa.string()))
            column, order = f"column {label(parts[0])!r}", self.layout.date_order(parts[0])
            cause = f" in {column} is not a date" + (f" in the order {order}." if order else ".")
            faults.note(pc.if_else(times.is_null(), written, None), lambda value: value + cause)
            # Records from several programs name their time in several ways.
            for name in sorted(cells, key=time_rank) if self.layout.keeps_rest else ():
                if cells[name].kind == "time" and always_names_a_time(name) and name not in parts:
                    other = read_time([name], batch, cells, self.layout, self.layout.options.zone)
                    times = pc.coalesce(times, other)
            if is_required:
                faults.note(pc.if_else(times.is_null(), "", None), lambda _: f"The {column} is empty.")
        return times

    def _location(self, cells: dict[str, Cells]) -> Columns:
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

    def _tags_and_metrics(self, cells: dict[str, Cells]) -> tuple[Columns, Columns]:
        """A word among numbers is kept as a tag of the same name."""
        layout = self.layout
        taken = {name for role, used in layout.roles.items() if role != "id" for name in used}
        tags: Columns = {}
        metrics: Columns = {}
        for name, cell in cells.items():
            is_forced = name in layout.forced_tags
            if not is_forced and (name in taken or not layout.is_used(name)):
                continue
            if is_forced or cell.kind != "number" or name in layout.roles.get("id", ()):
                if name.startswith("=tag:"):
                    metrics.pop(label(name), None)
                tags[label(name)] = cell.strings
                continue
            metrics[label(name)] = cell.numbers
            if cell.unread.null_count < len(cell.unread):
                tags[label(name)] = cell.unread
        return tags, metrics


def _refuse_words(tags: Columns, metrics: Columns, faults: Faults) -> None:
    """A tick is its numbers: a word in their place is damage."""
    for name in sorted(tags.keys() & metrics.keys()):
        words = pc.if_else(pc.utf8_is_digit(tags[name]), None, tags[name])
        cause = f" in column {name!r} is not a number. To keep that column as text, use --tag {name}."
        faults.note(words, ("{}" + cause).format)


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
