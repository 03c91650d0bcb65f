"""Accuracy measures, from 0 to 100."""

from collections.abc import Hashable, Sequence
from statistics import fmean
from typing import Any

Labels = Sequence[Hashable]


def _f1(hits: int, wanted: int, found: int) -> float:
    return 200 * hits / (wanted + found) if hits else 0.0


def _hits(wanted: Labels, found: Labels, label: Hashable) -> int:
    return sum(a == b == label for a, b in zip(wanted, found, strict=True))


def f1(wanted: Labels, found: Labels, label: Hashable = True) -> float:
    return _f1(_hits(wanted, found, label), wanted.count(label), found.count(label))


def macro_f1(wanted: Labels, found: Labels) -> float:
    return fmean(f1(wanted, found, label) for label in set(wanted))


def macro_recall(wanted: Labels, found: Labels) -> float:
    return fmean(100 * _hits(wanted, found, label) / wanted.count(label) for label in set(wanted))


def accuracy(wanted: Labels, found: Labels) -> float:
    return fmean(100 * (a == b) for a, b in zip(wanted, found, strict=True))


def span_f1(wanted: Sequence[set[Any]], found: Sequence[set[Any]]) -> float:
    hits = sum(len(a & b) for a, b in zip(wanted, found, strict=True))
    return _f1(hits, sum(map(len, wanted)), sum(map(len, found)))
