"""Draws a correlation: as bars in the terminal, and as an SVG file."""

import textwrap
from collections.abc import Callable, Sequence
from xml.sax.saxutils import escape

from hubbub.cli.output import harmless
from hubbub.table import Row, Table

_HALF_BAR = 11
_SIDE, _MARGIN = 300, 60
_BLUE, _GREY = "#0072b2", "#767676"


def _reach(table: Table) -> float:
    ends = [abs(row[name]) for row in table for name in ("low", "high", "pearson") if row[name] is not None]
    return next(limit for limit in (0.25, 0.5, 1.0) if min(max(ends, default=1.0), 1.0) <= limit)


def with_bars(table: Table) -> Table:
    """Adds a column that shows each lag's coefficient and interval against zero."""
    reach = _reach(table)

    def bar(row: Row) -> str:
        cells = [" "] * (2 * _HALF_BAR + 1)
        at = {name: round((row[name] or 0) / reach * _HALF_BAR) + _HALF_BAR for name in ("low", "high", "pearson")}
        cells[at["low"] : at["high"] + 1] = "─" * (at["high"] + 1 - at["low"])
        cells[_HALF_BAR] = "┼" if at["low"] <= _HALF_BAR <= at["high"] and row["low"] else "│"
        if row["pearson"] is not None:
            cells[at["pearson"]] = "●" if row["significant"] else "○"
        return "".join(cells)

    heading = f"{-reach:<{_HALF_BAR}}0{reach:>{_HALF_BAR}}"
    return Table.of((row | {heading: bar(row)} for row in table), **table.about)


def _scale(values: Sequence[float], start: float, length: float) -> Callable[[float], float]:
    low, high = min(values, default=0), max(values, default=1)
    return lambda value: round(start + length * (0.04 + 0.92 * (value - low) / (high - low or 1)), 1)


def _text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{escape(harmless(words))}</text>'


def _panel(left: int, xs: Sequence[float], ys: Sequence[float], names: Sequence[str]) -> list[str]:
    top, bottom = _MARGIN, _MARGIN + _SIDE
    x, y, middle = _scale(xs, left, _SIDE), _scale(ys, bottom, -_SIDE), top + _SIDE / 2
    return [
        f'<rect x="{left}" y="{top}" width="{_SIDE}" height="{_SIDE}" fill="none" stroke="#ccc"/>',
        *(_text(x(end), bottom + 16, f"{end:.3g}") for end in {min(xs, default=0), max(xs, default=0)}),
        *(_text(left - 5, y(end) + 4, f"{end:.3g}", "end") for end in {min(ys, default=0), max(ys, default=0)}),
        _text(left + _SIDE / 2, bottom + 34, names[0][:50]),
        _text(left - 24, middle, names[1][:42], more=f'transform="rotate(-90 {left - 24} {middle})"'),
    ]


def correlation_svg(table: Table, a: str, b: str) -> str:
    """The points at lag 0, beside the coefficient and interval at each lag."""
    points, right, bottom = table.about["points"], 2 * _MARGIN + _SIDE + 20, _MARGIN + _SIDE
    xs, ys = ([point[side] for point in points] for side in "ab")
    x, y = _scale(xs, _MARGIN, _SIDE), _scale(ys, bottom, -_SIDE)
    shapes = _panel(_MARGIN, xs, ys, [f"{a} ({table.about['a']})", f"{b} ({table.about['b']})"])
    shapes += [f'<circle cx="{x(p["a"])}" cy="{y(p["b"])}" r="2.5" fill="{_BLUE}" opacity=".5"/>' for p in points]

    lags, ends = table.column("lag"), [-_reach(table), _reach(table)]
    x, y = _scale(lags, right, _SIDE), _scale(ends, bottom, -_SIDE)
    shapes += _panel(right, lags, ends, ["lag (positive: the first comes first)", "Pearson, with 95% interval"])
    shapes.append(f'<path d="M{right} {y(0)}h{_SIDE}" stroke="#ccc"/>')
    for row in (row for row in table if row["low"] is not None):
        colour, at = _BLUE if row["significant"] else _GREY, x(row["lag"])
        shapes.append(f'<path d="M{at} {y(row["low"])}V{y(row["high"])}" stroke="{colour}"/>')
        shapes.append(f'<circle cx="{at}" cy="{y(row["pearson"])}" r="4" fill="{colour}"/>')
    lines = textwrap.wrap(table.about["summary"], 115, max_lines=3)
    shapes += [_text(_MARGIN, 18 + 15 * number, line, "start") for number, line in enumerate(lines)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {right + _SIDE + 30} {bottom + 50}" '
        f'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(shapes)}</svg>\n"
    )
