"""What `hubbub doctor` looks at."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from hubbub.errors import HubbubError
from hubbub.pipeline.analysing import GREETING, Setup, analyse_signals
from hubbub.pipeline.collecting.saved import SOURCES, Source
from hubbub.pipeline.collecting.status import source_status
from hubbub.settings import Settings
from hubbub.store import Store
from hubbub.store.schema import format_version

_LOW_DISK = 1_000_000_000
_MANY_PARTS = 300
_PARTS = """
SELECT sum(bytes) AS bytes, max(parts) AS parts FROM (
    SELECT sum(bytes_on_disk) AS bytes, count() AS parts FROM system.parts
    WHERE active AND database = currentDatabase() GROUP BY table, partition)
"""


class Finding(msgspec.Struct):
    check: str
    state: Literal["ok", "warning", "fault"]
    detail: str
    remedy: str = ""


def check_up(folder: Path, settings: Settings, open_store: Callable[[], Store]) -> Iterator[Finding]:
    yield Finding("settings", "ok", f"hubbub.toml is valid; the zone is {settings.timezone}.")
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "model and packs": lambda: _analysis(folder, settings),
        "disk": lambda: _disk(folder),
        "store": lambda: _store(open_store(), settings),
        "secrets": lambda: _secrets(settings, open_store()),
        "sources": lambda: _sources(open_store()),
    }
    for name, check in checks.items():
        try:
            yield from check()
        except (HubbubError, OSError) as error:
            yield Finding(name, "fault", str(error))
            if name == "store":
                return


def _analysis(folder: Path, settings: Settings) -> Iterator[Finding]:
    (analysis,) = analyse_signals(Setup.of(folder, settings), [GREETING])
    yield Finding("model and packs", "ok", f"The model {analysis.model} runs, and the packs load.")


def _disk(folder: Path) -> Iterator[Finding]:
    free = shutil.disk_usage(folder).free
    if not os.access(folder, os.W_OK):
        yield Finding("disk", "fault", f"{folder} is read-only.", "Give this user the right to write to it.")
    elif free < _LOW_DISK:
        yield Finding(
            "disk", "fault", f"Only {free / 1e6:.0f} MB are free.", "Free some space, or set `retention_days`."
        )
    else:
        yield Finding("disk", "ok", f"{free / 1e9:.0f} GB are free.")


def _store(store: Store, settings: Settings) -> Iterator[Finding]:
    (size,) = store.query(_PARTS).to_pylist()
    signals, rejects = (store.value(f"SELECT count() FROM {name} FINAL") for name in ("signal_rows", "reject_rows"))
    yield Finding("store", "ok", f"Format {format_version()}: {signals:,} signals in {size['bytes'] / 1e6:,.0f} MB.")
    if size["parts"] > _MANY_PARTS:
        yield Finding("store", "warning", "Merges are behind the writes.", "Send signals in larger batches.")
    if rejects:
        remedy = 'See why with: hubbub sql "SELECT * FROM rejects"'
        yield Finding("store", "warning", f"{rejects:,} records could not be read.", remedy)
    present = set(store.query("SELECT DISTINCT source FROM signal_rows")["source"].to_pylist())
    for source in settings.data.retention_days.keys() - present - {"*"}:
        remedy = "Compare its spelling with `hubbub top source`."
        yield Finding("settings", "warning", f"`retention_days` names {source}, which has no signals.", remedy)


def _variables(values: Mapping[str, Any], owner: str) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _variables(value, f"{owner} {name}".strip())
        elif name.endswith("_env") and value:
            yield value, owner


def _secrets(settings: Settings, store: Store) -> Iterator[Finding]:
    sources = {name: one.settings for name, one in store.state.all(SOURCES, Source).items() if not one.paused}
    needed = list(_variables(settings.model_dump(exclude_defaults=True) | {"source": sources}, ""))
    unset = [(variable, owner) for variable, owner in needed if not os.environ.get(variable)]
    for variable, owner in unset:
        yield Finding("secrets", "fault", f"{variable}, for {owner}, is not set.", f"Export {variable}.")
    if not unset:
        yield Finding("secrets", "ok", f"All {len(needed)} variables that are named are set.")


def _sources(store: Store) -> Iterator[Finding]:
    rows = list(source_status(store))
    for row in (failing := [row for row in rows if row["error"]]):
        yield Finding("sources", "fault", f"{row['name']}: {row['error']}", row["remedy"])
    if not failing:
        yield Finding("sources", "ok", "No source or job is failing.")
