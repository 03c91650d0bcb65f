"""The health of sources and jobs, as rows."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from hubbub.pipeline.collecting.saved import PROGRESS, SOURCES, Progress, Source
from hubbub.pipeline.loader import Counts
from hubbub.sources.secrets import without_url_secrets
from hubbub.store import Store
from hubbub.table import Table

JOB = "job:"
COUNTS = ("new", "updated", "known", "deleted", "rejected")
_OVERDUE_AFTER = 300
_START = "Run `hubbub collect` or `hubbub serve`."


def source_status(store: Store, run: Mapping[str, Counts | None] | None = None) -> Table:
    """With `run`, only its sources, with the counts of that run; None for those that another process has."""
    saved = store.state.all(PROGRESS, Progress)
    rows = []
    for name, source in store.state.all(SOURCES, Source).items():
        if run is not None and name not in run:
            continue
        progress = _combined(saved, source.key) if source.shared else saved.get(source.key, Progress())
        counts = progress.counts if run is None else run[name]
        row: dict[str, Any] = {
            "name": name,
            "kind": source.kind,
            "target": without_url_secrets(source.settings["target"]),
        }
        row |= _health(progress) | {field: getattr(counts, field, 0) for field in COUNTS}
        if source.paused:
            resume = "" if progress.error else f"Resume it with `hubbub source resume {name}`."
            row |= {"state": "paused", "next_run": None, "remedy": progress.remedy or resume}
        elif counts is None:
            row |= {"state": "elsewhere", "remedy": "Another process is collecting it."}
        rows.append(row)
    jobs = [{"name": key.removeprefix(JOB)} | _health(saved[key]) for key in saved if key.startswith(JOB)]
    return Table(pa.Table.from_pylist(rows, _schema(store.zone)), {"jobs": jobs})


def _combined(saved: Mapping[str, Progress], key: str) -> Progress:
    """A shared source has the counts of all its collectors, and the health of the one heard from last."""
    seats = [progress for name, progress in saved.items() if name.startswith(key)]
    latest = max(seats, key=lambda seat: max(seat.last_success, seat.error_time), default=Progress())
    for seat in seats:
        if seat is not latest:
            latest.counts.add(seat.counts)
    return latest


def _health(progress: Progress) -> dict[str, Any]:
    if progress.error:
        state = "failing"
    elif not progress.last_run:
        state = "new"
    else:
        overdue = time.time() > max(progress.next_run, progress.last_success) + _OVERDUE_AFTER
        state = "overdue" if overdue else "ok"
    return {
        "state": state,
        "last_success": _moment(progress.last_success),
        "lag": progress.lag,
        "error": progress.error,
        "remedy": _START if state in ("new", "overdue") else progress.remedy,
        "error_time": _moment(progress.error_time),
        "failures": progress.failures,
        "warnings": progress.warnings,
        "next_run": _moment(progress.next_run),
    }


def _moment(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(int(seconds), UTC) if seconds else None


def _schema(zone: str) -> pa.Schema:
    moment = pa.timestamp("us", zone)
    return pa.schema(
        {
            **dict.fromkeys(("name", "kind", "target", "state"), pa.string()),
            "last_success": moment,
            "lag": pa.float64(),
            **dict.fromkeys(COUNTS, pa.int64()),
            "error": pa.string(),
            "remedy": pa.string(),
            "error_time": moment,
            "failures": pa.int64(),
            "warnings": pa.list_(pa.string()),
            "next_run": moment,
        }
    )
