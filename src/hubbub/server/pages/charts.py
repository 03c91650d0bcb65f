"""Answers as the plain data that static/scripts/charts.js draws."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from hubbub.server.pages import wording
from hubbub.server.pages.view import View
from hubbub.table import Row, Table

Chart = dict[str, Any]
SENTIMENTS = ("negative", "neutral", "positive")
MAX_LINES = 6


def _wall_clock(moment: datetime, zone: str) -> float:
    """Charts draw in UTC, so the workspace's local time is handed to them as if it were that."""
    return moment.astimezone(ZoneInfo(zone)).replace(tzinfo=UTC).timestamp() * 1000


def _edges(table: Table) -> list[datetime]:
    return [*table.column("time"), table.about["end"]]


def totals(timeline: Table) -> Row:
    sums: Row = {name: sum(timeline.column(name)) for name in ("count", *SENTIMENTS)}
    judged = sum(sums[name] for name in SENTIMENTS)
    return sums | {"judged": judged, "sentiment": (sums["positive"] - sums["negative"]) / judged if judged else None}


def timeline(table: Table, view: View, parameters: Sequence[str] = ("since", "until")) -> Chart:
    """Choosing bars sets the two `parameters` of the view to their start and end."""
    edges = _edges(table)
    counts = {name: table.column(name) for name in SENTIMENTS}
    unjudged = [
        max(total - sum(parts), 0) for total, *parts in zip(table.column("count"), *counts.values(), strict=True)
    ]
    return {
        "kind": "timeline",
        "edges": [_wall_clock(edge, view.zone) for edge in edges],
        "times": [edge.isoformat() for edge in edges],
        "labels": [wording.span(start, end, view.zone) for start, end in pairwise(edges)],
        "counts": counts | ({"unlabelled": unjudged} if any(unjudged) else {}),
        "link": view.url(),
        "parameters": parameters,
    }


def coverage(table: Table, prices: Table | None, events: Sequence[Row], view: View) -> Chart:
    """A name's timeline, under its price if it has one, with a marker for each event."""
    edges = _edges(table)
    closes = {row["time"]: row["value"] for row in prices or ()}
    markers = defaultdict(list)
    for event in events:
        if 0 <= (bucket := bisect_right(edges, event["time"]) - 1) < len(table):
            text = event["sentence_text"] or ", ".join(event["roles"].values())
            markers[bucket].append({"type": wording.words(event["type"]), "text": text[:160]})
    chosen = [view.get(name) for name in ("from", "to")]
    return timeline(table, view, ("from", "to")) | {
        "kind": "coverage",
        "prices": [closes.get(edge) for edge in edges[:-1]] if prices else None,
        "events": markers,
        "chosen": chosen if all(chosen) else None,
    }


def lines(table: Table, zone: str) -> Chart:
    """A measure over time: one line for each of its largest groups."""
    fields = [name for name in table.columns if name not in ("time", "value")]
    groups: dict[str, dict[datetime, float | None]] = defaultdict(dict)
    for row in table:
        name = ", ".join(wording.value_label(row[field], field) for field in fields)
        groups[name or ("(none)" if fields else "Value")][row["time"]] = row["value"]
    times = sorted(set(table.column("time")))
    largest = sorted(groups, key=lambda name: -sum(abs(value or 0) for value in groups[name].values()))
    return {
        "kind": "lines",
        "at": [_wall_clock(time, zone) for time in times],
        "labels": [wording.moment(time, zone) for time in times],
        "lines": [[name, [groups[name].get(time) for time in times]] for name in largest[:MAX_LINES]],
        "groups": len(groups),
    }


def lags(table: Table) -> Chart:
    return {"kind": "lags", "rows": list(table)}


def scatter(table: Table, zone: str) -> Chart:
    points = [
        [point["a"], point["b"], wording.cell(point.get("time", point.get("value")), zone)]
        for point in table.about["points"]
    ]
    return {"kind": "scatter", "points": points}
