"""Whether a rule's condition holds at given times. Live checks and replays share this."""

import math
import warnings
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hubbub.alerts.origins import Origins
from hubbub.alerts.rules import DAY, Rule
from hubbub.alerts.subjects import EVERY_SOURCE, Search, Subject, Times, Values, moment
from hubbub.query.periods import Step

# A week of earlier days, and the same weekday before that.
_LAGS = np.array([1, 2, 3, 4, 5, 6, 7, 14])
_WEEK = 7
# How many spreads from the usual, and for counts how many times the usual, make a spike.
_LEVELS = {"low": (5.0, 3.0), "normal": (3.8, 2.0), "high": (3.0, 1.5)}
# A measure that has been steady is given this share of its size as its spread.
_LEAST_SPREAD = 0.05


class Verdict(IntEnum):
    WARMING = 0
    CLEAR = 1
    # Neither enough to fire nor little enough to have recovered; or there is no value.
    UNSURE = 2
    TRIGGERED = 3


@dataclass(frozen=True)
class Readings:
    verdicts: NDArray[np.int64]
    values: Values
    usual: Values
    # Where each source was left out, because it was still warming up.
    cold: dict[str, NDArray[np.bool_]] = field(default_factory=dict)


def judge(rule: Rule, subject: Subject, ends: Times, origins: Origins, zone: str) -> Readings:
    if rule.when in ("spike", "drop"):
        return _against_earlier_days(rule, subject, ends, origins, zone)
    values = total(subject, ends)
    if rule.when == "silence":
        triggered = values == 0
    else:
        above, below = (math.nan if limit is None else limit for limit in (rule.above, rule.below))
        triggered = (values > above) | (values < below)
    verdicts = np.select([triggered, np.isnan(values)], [Verdict.TRIGGERED, Verdict.UNSURE], Verdict.CLEAR)
    return Readings(verdicts, values, np.full(len(ends), np.nan))


def total(subject: Subject, ends: Times) -> Values:
    return sum((values for _, values in subject.values(ends)), np.zeros(ends.shape))


def _against_earlier_days(rule: Rule, subject: Subject, ends: Times, origins: Origins, zone: str) -> Readings:
    stride = math.ceil(rule.seconds / DAY)
    # By the clock on the wall, so that the morning peak stays in place when clocks change.
    back, moments = Step("day", "day", stride), [moment(int(end)) for end in ends]
    earlier = np.array([[back.before(at, zone, int(lag)).timestamp() for at in moments] for lag in _LAGS], np.int64)

    def covered(source: str) -> NDArray[np.bool_]:
        starts = origins.starts
        start = min(starts.values(), default=math.inf) if source == EVERY_SOURCE else starts.get(source, math.inf)
        return earlier - rule.seconds >= start

    known = covered(rule.source if rule.source in origins.starts else EVERY_SOURCE)
    values, past, cold = np.zeros(len(ends)), np.zeros(earlier.shape), {}
    for source, found in subject.values(np.vstack((ends, earlier))):
        if not isinstance(subject, Search):
            values, past, known = found[0], found[1:], known & ~np.isnan(found[1:])
            continue
        has = covered(source)
        warm = has[rule.days_needed - 1]
        # On days before it began, a source is taken to have had its own average.
        average = (found[1:] * has).sum(0) / np.maximum(has.sum(0), 1)
        values += found[0] * warm
        past += np.where(has, found[1:], average) * warm
        if (left_out := ~warm & (found[0] > 0)).any():
            cold[source] = left_out
    past = np.where(known, past, np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # columns with no past are all NaN
        usual, excess = _excess(rule, values, past, isinstance(subject, Search), weekly=stride == 1)
    only_cold = np.any([*cold.values(), np.zeros(len(ends), bool)], 0) & (values == 0) & (usual == 0)
    warming = (known[:_WEEK].sum(0) < rule.days_needed) | only_cold
    verdicts = np.select(
        [warming, excess >= 1, excess < 0.5], [Verdict.WARMING, Verdict.TRIGGERED, Verdict.CLEAR], Verdict.UNSURE
    )
    return Readings(verdicts, values, usual, cold)


def _excess(rule: Rule, values: Values, past: Values, counted: bool, weekly: bool) -> tuple[Values, Values]:
    """The usual values, and how far beyond them each value is: 1 is just enough to fire."""
    spreads, factor = _LEVELS[rule.sensitivity]
    sign = 1 if rule.when == "spike" else -1
    week = past[:_WEEK]
    usual = np.nanmedian(week, 0)
    if weekly:  # what also happened on this weekday in both earlier weeks is usual too
        usual = sign * np.fmax(sign * usual, np.fmin(sign * past[-2], sign * past[-1]))
    everything = np.nan_to_num(np.vstack((values, past)))
    counts = counted | ((everything >= 0) & (everything == np.round(everything))).all(0)

    # On this scale, chance alone gives any count a spread of 1.
    def steadied(count: Values) -> Values:
        return 2 * np.sqrt(count + 3 / 8)

    by_chance = sign * (steadied(values) - steadied(usual)) / np.fmax(_spread(steadied(week)), 1) / spreads
    by_size = sign * np.log((values + 1e-9) / (usual + 1e-9)) / math.log(factor)
    spread = np.fmax(np.fmax(_spread(week), np.nanstd(week, 0, ddof=1)), _LEAST_SPREAD * abs(usual) + 1e-9)
    return usual, np.where(counts, np.minimum(by_chance, by_size), sign * (values - usual) / spread / spreads)


def _spread(days: Values) -> Values:
    """Like the standard deviation, but one past incident does not widen it."""
    spread: Values = 1.4826 * np.nanmedian(abs(days - np.nanmedian(days, 0)), 0)
    return spread
