"""Ids for rows that have none: their content, and how often it has come up in the file."""

import tempfile
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from hubbub.sources.tables.numbers import plain_numbers

Hashes = NDArray[np.uint64]

NAMESPACE = "row:"
# Puts every time from the year 1 on above zero, so that ids sort by time.
TIME_ORIGIN = 2**56
# Runs of hashes are merged up to this length, which bounds the memory that merging takes.
LONGEST_RUN = 2**21


def hash_text(text: str) -> np.uint64:
    return np.uint64(xxh3_64_intdigest(text.encode()))


def mixed(values: Hashes) -> Hashes:
    """The SplitMix64 finaliser. It keeps 0, the hash of an empty cell, as 0."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def labelled(hashes: Hashes, label: str) -> Hashes:
    """Sums of these are the same in any order of columns, and with any number of empty ones."""
    return mixed(hashes * (hash_text(label) | np.uint64(1)))


def hash_numbers(values: pa.Array) -> Hashes:
    """For floats and timestamps."""
    if pa.types.is_timestamp(values.type):
        bits = values.cast(pa.int64()).fill_null(0).to_numpy().view(np.uint64)
    else:
        bits = (values.fill_null(0.0).to_numpy() + 0.0).view(np.uint64)
    hashes = mixed(bits ^ np.uint64(0xFFF9E3779B97F4A7))
    return hashes * values.is_valid().to_numpy(zero_copy_only=False) if values.null_count else hashes


def hash_strings(values: pa.Array) -> Hashes:
    """A number hashes as a number, since one export may make a tag of what is a metric in another."""
    if values.null_count == len(values):
        return np.zeros(len(values), np.uint64)
    encoded = values.dictionary_encode()
    numbers = plain_numbers(encoded.dictionary)
    hashes = hash_numbers(numbers).copy()
    words = encoded.dictionary.filter(numbers.is_null()).cast(pa.binary()).to_pylist()
    hashes[hashes == 0] = np.fromiter(map(xxh3_64_intdigest, words), np.uint64, len(words))
    each: Hashes = np.append(hashes, np.uint64(0))[encoded.indices.fill_null(len(hashes)).to_numpy()]
    return each


@dataclass
class Run:
    """Sorted hashes of earlier rows, and the range of their times."""

    start: int
    length: int
    earliest: int
    latest: int


class Occurrences:
    """Counts rows by content. The counts are on disk, and a file in time order hardly looks at them."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.file: IO[bytes] | None = None

    def close(self) -> None:
        if self.file:
            self.file.close()

    def ids(self, hashes: Hashes, times: pa.Array) -> pa.Array:
        starts = times.cast(pa.int64()).fill_null(-TIME_ORIGIN).to_numpy() + TIME_ORIGIN
        numbers = self._number(hashes, int(starts.min()), int(starts.max()))
        parts = np.stack((starts.view(np.uint64), mixed(hashes + mixed(numbers))), axis=1).astype(">u8")
        width = len(NAMESPACE) + 32
        ids = np.empty((len(hashes), width), np.uint8)
        ids[:, : len(NAMESPACE)] = np.frombuffer(NAMESPACE.encode(), np.uint8)
        ids[:, len(NAMESPACE) :] = np.frombuffer(parts.tobytes().hex().encode(), np.uint8).reshape(-1, 32)
        offsets = np.arange(len(hashes) + 1, dtype=np.int32) * width
        return pa.StringArray.from_buffers(len(hashes), pa.py_buffer(offsets), pa.py_buffer(ids))

    def _number(self, hashes: Hashes, earliest: int, latest: int) -> Hashes:
        order = np.argsort(hashes, kind="stable")
        ordered = hashes[order]
        before = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
        overlapping = [run for run in self.runs if run.earliest <= latest and earliest <= run.latest]
        for run in overlapping:
            earlier = self._read(run)
            first = np.searchsorted(earlier, ordered)
            seen = np.flatnonzero(earlier[np.minimum(first, run.length - 1)] == ordered)
            before[seen] += np.searchsorted(earlier, ordered[seen], "right") - first[seen]
        self._keep(ordered, earliest, latest, merges=len(overlapping) > 1)
        numbers = np.empty(len(hashes), np.uint64)
        numbers[order] = before
        return numbers

    def _read(self, run: Run) -> Hashes:
        assert self.file is not None
        self.file.seek(run.start * 8)
        return np.frombuffer(self.file.read(run.length * 8), np.uint64)

    def _keep(self, ordered: Hashes, earliest: int, latest: int, merges: bool) -> None:
        self.file = self.file or tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115
        while merges and self.runs and self.runs[-1].length <= min(2 * len(ordered), LONGEST_RUN - len(ordered)):
            run = self.runs.pop()
            ordered = np.sort(np.concatenate((self._read(run), ordered)), kind="stable")
            earliest, latest = min(earliest, run.earliest), max(latest, run.latest)
        start = self.runs[-1].start + self.runs[-1].length if self.runs else 0
        self.file.seek(start * 8)
        self.file.write(ordered.tobytes())
        self.runs.append(Run(start, len(ordered), earliest, latest))
