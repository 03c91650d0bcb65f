"""Arithmetic and windows over series. Each row of an array is one group's series; NaN is missing."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.query.models import Aggregate, Expression, Operation

Grid = NDArray[np.float64]
_ARITHMETIC: dict[str, Callable[..., Grid]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "abs": np.abs,
    "log": np.log,
    "sqrt": np.sqrt,
    "exp": np.exp,
}
# How many steps to look back for the last value before a gap, such as a weekend.
_GAP = 14


def history_needed(expression: Expression) -> int:
    """The steps before a period that its first value depends on."""
    if not isinstance(expression, Operation):
        return 0
    steps = expression.steps
    own = {"smooth": 10 * steps, "fill": _GAP, "change": 2 * steps + _GAP, "returns": 2 * steps + _GAP}
    return own.get(expression.function, steps) + max(map(history_needed, expression.operands))


def evaluate(expression: Expression, grids: Mapping[Aggregate, Grid], shape: tuple[int, int], start: int) -> Grid:
    """The steps before `start` are history."""
    if isinstance(expression, Aggregate):
        return grids[expression]
    if not isinstance(expression, Operation):
        return np.full(shape, expression)
    operands = [evaluate(operand, grids, shape, start) for operand in expression.operands]
    with np.errstate(all="ignore"):
        if expression.function in _ARITHMETIC:
            result = _ARITHMETIC[expression.function](*operands)
        else:
            result = _window(expression.function, operands[0], expression.steps, start)
    return np.where(np.isfinite(result), result, np.nan)


def earlier_values(grid: Grid, steps: int = 1) -> Grid:
    """For each value, the one that many values before it. Missing ones are passed over."""
    earlier = np.full_like(grid, np.nan)
    for row, series in zip(earlier, grid, strict=True):
        present = np.flatnonzero(~np.isnan(series))
        row[present[steps:]] = series[present[:-steps]]
    return earlier


def _window(function: str, grid: Grid, steps: int, start: int) -> Grid:
    if function == "change":
        return grid - earlier_values(grid, steps)
    if function == "returns":
        return grid / earlier_values(grid, steps) - 1
    if function == "cumulative":
        return np.nancumsum(np.where(np.arange(grid.shape[1]) >= start, grid, 0), axis=1)
    import pandas

    frame: Any = pandas.DataFrame(grid.T)
    if function == "lag":
        frame = frame.shift(steps)
    elif function == "fill":
        frame = frame.ffill()
    elif function == "smooth":
        frame = frame.ewm(span=steps).mean()
    elif function == "zscore":
        usual = frame.shift().rolling(steps, min_periods=min(steps, 3)) if steps else frame[start:]
        frame = (frame - usual.mean()) / usual.std()
    else:
        frame = frame.rolling(steps, min_periods=1).agg(function.partition("_")[2] or "mean")
    return np.array(frame, float).T
