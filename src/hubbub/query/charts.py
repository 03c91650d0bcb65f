"""Counts and sentiment by time, by hour of the week, and by map cell."""

from hubbub.query.buckets import Buckets
from hubbub.query.fields import TONES, WEEKDAYS
from hubbub.query.matches import Matches, net_sentiment
from hubbub.query.request import between
from hubbub.query.results import NUMBER, SENTIMENT, TEXT, WHOLE, table_of, time_type
from hubbub.query.syntax import clause
from hubbub.query.values import box_test
from hubbub.table import Table

MAX_CELLS = 100_000
_NOTHING = dict.fromkeys(("count", *TONES), 0)
# A cell is an eighth of a map tile across: 32 pixels on the screen.
_CELLS_PER_TILE = 8


def timeline(matches: Matches, every: str) -> Table:
    request = matches.request
    buckets = Buckets.over(matches.span(), every, request.zone)
    found = request.rows(
        f"SELECT {buckets.start_sql} AS start, {matches.sentiment_counts()} "
        f"FROM {matches.rows} WHERE {buckets.inside_sql} GROUP BY start"
    )
    filled = {row["start"]: row | {"sentiment": net_sentiment(row)} for row in found}
    rows = (filled.get(start, _NOTHING) | {"time": start} for start in buckets.labels)
    about = matches.about(every=buckets.name, end=request.local(buckets.edges[-1]) if buckets.labels else None)
    return table_of(rows, {"time": time_type(request.zone), **SENTIMENT}, about)


def week(matches: Matches) -> Table:
    zone = matches.request.bind(matches.request.zone)
    found = matches.request.rows(
        f"SELECT toDayOfWeek(time, 0, {zone}) AS weekday, toHour(time, {zone}) AS hour, "
        f"{matches.sentiment_counts()} FROM {matches.rows} GROUP BY weekday, hour"
    )
    filled = {(row["weekday"], row["hour"]): row | {"sentiment": net_sentiment(row)} for row in found}
    rows = (
        filled.get((day, hour), _NOTHING)
        | {"weekday": day, "hour": hour, "clause": f"weekdays:{name} AND hours:{hour}"}
        for day, name in enumerate(WEEKDAYS, 1)
        for hour in range(24)
    )
    return table_of(rows, {"weekday": WHOLE, "hour": WHOLE, **SENTIMENT, "clause": TEXT}, matches.about())


def map_cells(matches: Matches, zoom: int, box: str | None = None, limit: int = 5000, named: bool = False) -> Table:
    """Cells are squares of latitude and longitude; each zoom level halves their sides. A drawn map needs no names."""
    name = "topKIf(1, 50)(place, place != '')[1]" if named else "''"
    size = 360 / _CELLS_PER_TILE / 2 ** between("zoom", zoom, 0, 20)
    located = matches.where(box_test(box) if box else "isNotNull(lat) AND isNotNull(lon)")
    rows = matches.request.rows(
        f"SELECT toInt32(floor(assumeNotNull(lat) / {size!r})) AS y, "
        f"toInt32(floor(assumeNotNull(lon) / {size!r})) AS x, avg(lat) AS mean_lat, avg(lon) AS mean_lon, "
        f"{name} AS main_place, {matches.sentiment_counts()}, count() OVER () AS cells, sum(count) OVER () AS located "
        f"FROM {located.rows} GROUP BY y, x ORDER BY count DESC, y, x LIMIT {between('limit', limit, 1, MAX_CELLS)}"
    )
    for row in rows:
        y, x = row["y"], row["x"]
        sides = {"south": y * size, "west": x * size, "north": (y + 1) * size, "east": (x + 1) * size}
        row |= sides | {"lat": row["mean_lat"], "lon": row["mean_lon"], "sentiment": net_sentiment(row)}
        row |= {"place": row["main_place"], "clause": clause("box", ",".join(map(repr, sides.values())))}
    columns = dict.fromkeys(("lat", "lon", "south", "west", "north", "east"), NUMBER)
    whole = rows[0] if rows else {"cells": 0, "located": 0}
    about = matches.about(zoom=zoom, located=whole["located"], truncated=whole["cells"] > len(rows))
    return table_of(rows, columns | SENTIMENT | {"place": TEXT, "clause": TEXT}, about)
