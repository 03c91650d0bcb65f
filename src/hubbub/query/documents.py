"""One signal with all that was found in it, and the records that made no signal."""

from typing import Any

from hubbub.errors import NotFoundError
from hubbub.query.conditions import Condition
from hubbub.query.matches import ALL_ROWS
from hubbub.query.periods import time_sql
from hubbub.query.request import Request, between
from hubbub.query.syntax import clause
from hubbub.table import Table

_MAX_COPIES = 200


def document(request: Request, id: str) -> dict[str, Any]:
    bound = request.bind(id)
    entries = request.rows(f"SELECT time FROM ledger FINAL WHERE id = {bound} AND NOT deleted")
    # The time lets each view use the table's key.
    at = f"time = {time_sql(entries[0]['time'])}" if entries else "0"
    found = request.rows(f"SELECT * FROM signals WHERE {at} AND id = {bound}")
    if not found:
        raise NotFoundError(f"There is no signal {id!r}.")
    signal = found[0]
    for view in ("entities", "topics", "opinions", "facts"):
        signal[view] = request.rows(f"SELECT * FROM {view} WHERE {at} AND signal_id = {bound}")
    same_story = "0" if signal["story"] == id else Condition(request, clause("story", signal["story"])).sql
    copies = request.rows(
        f"SELECT id, time, source, author, title, url FROM {ALL_ROWS} "
        # Finding their times first spares reading every title.
        f"WHERE time IN (SELECT time FROM signal_rows WHERE {same_story}) "
        f"AND {same_story} AND id != {bound} ORDER BY time, id LIMIT {_MAX_COPIES}"
    )
    return signal | {"copies": [copy | {"time": request.local(copy["time"])} for copy in copies]}


def rejects(request: Request, limit: int) -> Table:
    newest = (
        f"SELECT * FROM rejects ORDER BY received_at DESC, source, position LIMIT {between('limit', limit, 0, 10_000)}"
    )
    return Table(request.ask(newest), {"total": request.column("SELECT count() FROM rejects")[0]})
