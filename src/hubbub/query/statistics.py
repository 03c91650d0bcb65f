"""Correlation that does not mistake trends, slow drift or the best of many lags for a relation."""

import math
from dataclasses import dataclass

import numpy as np

from hubbub.query.windows import Grid, earlier_values

ALPHA = 0.05
FEWEST_POINTS = 10
# Dickey and Fuller's 1% critical value for a regression with a constant, in a short series.
_UNIT_ROOT = -3.75


@dataclass(frozen=True)
class Correlation:
    lag: int
    n: int
    # How many independent points the `n` are worth.
    effective_n: float | None = None
    pearson: float | None = None
    spearman: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    significant: bool = False


def changes(series: Grid) -> Grid:
    return np.asarray(series - earlier_values(series[None])[0])


def trends(series: Grid) -> bool:
    """Whether it may wander like a random walk, or rises or falls steadily."""
    steps = np.flatnonzero(~np.isnan(series))
    values = series[steps]
    if len(values) < FEWEST_POINTS:
        return False
    pull = _pearson(values[:-1], np.diff(values))
    if pull is None or _t(pull, len(values) - 1) > _UNIT_ROOT:
        return bool(np.ptp(values))
    return abs(_pearson(values, steps.astype(float)) or 0) > 0.5


def correlations(a: Grid, b: Grid, lags: int, ordered: bool = True) -> list[Correlation]:
    """At a positive lag, `a` comes first. `p` and the interval allow for the number of lags.

    Both coefficients must pass, with the same sign, so that a few outliers make no relation.
    """
    from scipy.special import ndtri, stdtr

    tries, worth = 2 * lags + 1, _worth_of_a_point(a, b) if ordered else 1.0
    found = []
    for lag in range(-lags, lags + 1):
        overlap = max(len(a) - abs(lag), 0)
        x, y = a[max(-lag, 0) :][:overlap], b[max(lag, 0) :][:overlap]
        both = ~np.isnan(x) & ~np.isnan(y)
        x, y = x[both], y[both]
        pearson, spearman, n = _pearson(x, y), _pearson(_ranks(x), _ranks(y)), len(x) * worth
        if pearson is None or spearman is None or len(x) < FEWEST_POINTS or n <= 4:
            found.append(Correlation(lag, len(x), n, pearson, spearman))
            continue
        weaker = min(abs(pearson), abs(spearman)) if pearson * spearman > 0 else 0.0
        p = min(1.0, tries * 2 * float(stdtr(n - 2, -_t(weaker, n))))
        middle = math.atanh(max(-1 + 1e-15, min(pearson, 1 - 1e-15)))
        reach = float(ndtri(1 - ALPHA / tries / 2)) / math.sqrt(n - 3)
        interval = math.tanh(middle - reach), math.tanh(middle + reach)
        found.append(Correlation(lag, len(x), n, pearson, spearman, *interval, p, p < ALPHA))
    return found


def _t(r: float, n: float) -> float:
    return r * math.sqrt((n - 2) / max(1 - r * r, 1e-15))


def _pearson(x: Grid, y: Grid) -> float | None:
    if len(x) < 3 or any(np.ptp(one) <= 1e-12 * np.abs(one).max() for one in (x, y)):
        return None
    return float(np.corrcoef(x, y)[0, 1])


def _ranks(values: Grid) -> Grid:
    ordered = np.sort(values)
    return np.asarray((np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2)


def _worth_of_a_point(a: Grid, b: Grid) -> float:
    """Bartlett's formula: series that each resemble their own past agree by chance more often."""
    if min(np.count_nonzero(~np.isnan(one)) for one in (a, b)) < FEWEST_POINTS:
        return 1.0
    reach = len(a) // 2
    return 1 / max(1.0, 1 + 2 * float(_autocorrelation(a)[1:reach] @ _autocorrelation(b)[1:reach]))


def _autocorrelation(series: Grid) -> Grid:
    spectrum = np.fft.rfft(np.nan_to_num(series - np.nanmean(series)), 2 * len(series))
    products = np.fft.irfft(np.abs(spectrum) ** 2)[: len(series)]
    return np.asarray(products / (products[0] or 1))
