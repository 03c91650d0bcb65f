"""When a rule would have fired on stored signals."""

import math

import numpy as np
from msgspec.structs import replace

from hubbub.alerts.events import Event, make_event, next_kind
from hubbub.alerts.explaining import explain
from hubbub.alerts.judging import Verdict, judge, total
from hubbub.alerts.origins import Origins
from hubbub.alerts.rules import Rule
from hubbub.alerts.subjects import Asker, Measure, Search, Subject, Times, subject_of
from hubbub.errors import UsageError
from hubbub.query.periods import Period

_MOST_CHECKS = 250_000
_CHECKS_PER_WINDOW = 6


def replay(
    asker: Asker, rule: Rule, period: Period, origins: Origins, explained: int
) -> tuple[list[Event], dict[str, float]]:
    """The events, oldest first, and what was replayed. Only the last few are `explained`, since that is slow."""
    if rule.fault:
        raise UsageError(rule.fault)
    subject = subject_of(asker, rule, origins, replay=True)
    if not (span := _span(asker, period)):
        return [], {"checks": 0}
    first, last = span
    if rule.when == "match":
        step = 60 * math.ceil((last - first + 1) / 60 / _MOST_CHECKS)
    else:
        step = rule.seconds if isinstance(subject, Measure) else max(1, rule.seconds // _CHECKS_PER_WINDOW)
        step = step if (last - first) / step <= _MOST_CHECKS else rule.seconds
    if (last - first) / step > _MOST_CHECKS:
        raise UsageError(f"That is more than {_MOST_CHECKS:,} checks. Give a shorter period with `since`.")
    ends = np.arange(-(-first // step) * step, last + step, step, dtype=np.int64)
    about: dict[str, float] = {"checks": len(ends), "step": step, "since": first, "until": last, "warming": 0}
    if rule.when == "match":
        counting = replace(rule, window=f"{step}s", count="signals")
        found = _matches(rule, subject_of(asker, counting, origins), ends, step)
    else:
        found, about["warming"] = _incidents(rule, subject, ends, origins, asker.store.zone)
    fired = [pair for pair in found if pair[0].kind == "fired"]
    for event, _ in found:
        event.q = getattr(subject, "q", None)
    for event, cold in fired[::-1][:explained]:
        explain(asker, rule, subject, event, cold)
    return [event for event, _ in found], about


def _span(asker: Asker, period: Period) -> tuple[int, int] | None:
    """By default, from the first stored signal to the last."""
    (stored,) = asker.store.query(
        """SELECT toUnixTimestamp64Second(min(time)) AS first, count() AS signals,
            toUnixTimestamp64Second(least(max(time), now64(6))) + 1 AS last
        FROM signal_rows FINAL"""
    ).to_pylist()
    first = int(period.since.timestamp()) if period.since else stored["first"]
    last = int(period.until.timestamp()) if period.until else stored["last"]
    return (first, last) if stored["signals"] and first <= last else None


def _matches(rule: Rule, subject: Subject, ends: Times, step: int) -> list[tuple[Event, list[str]]]:
    counts = total(subject, ends)
    running, found = np.cumsum(counts), list[tuple[Event, list[str]]]()
    told, last = 0.0, None
    while (first := int(np.searchsorted(running, told, "right"))) < len(ends):
        index = min(max(first, int(np.searchsorted(ends, last.ready if last else -math.inf))), len(ends) - 1)
        last = make_event(rule, "fired", float(ends[index]), last, running[index] - told)
        last.since, told = float(ends[first] - step), running[index]
        found.append((last, []))
    return found


def _incidents(
    rule: Rule, subject: Subject, ends: Times, origins: Origins, zone: str
) -> tuple[list[tuple[Event, list[str]]], int]:
    readings = judge(rule, subject, ends, origins, zone)
    verdicts = readings.verdicts
    if isinstance(subject, Search) and (rule.when == "silence" or rule.below is not None):
        # Nothing is missing until it has been there for a whole window.
        began = int(np.argmax(readings.values > 0)) if readings.values.any() else len(ends) - 1
        short = readings.values < (rule.below or 1)
        verdicts[(ends < ends[began] + rule.seconds) & short] = Verdict.WARMING
    found: list[tuple[Event, list[str]]] = []
    for index, (end, verdict) in enumerate(zip(ends.tolist(), verdicts.tolist(), strict=True)):
        last = found[-1][0] if found else None
        if kind := next_kind(last, verdict, end):
            event = make_event(
                rule, kind, float(end), last, readings.values[index], readings.usual[index], subject.unit
            )
            found.append((event, [source for source, where in readings.cold.items() if where[index]]))
    return found, int((verdicts == Verdict.WARMING).sum())
