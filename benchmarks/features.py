"""Every main feature on invented posts, through Python, HTTP and the command line, at several sizes of store.

A command is a whole process that opens the store itself. Features that only read are given their better of two runs.
"""

import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import httpx
import msgspec
import typer

from benchmarks.processes import HUBBUB
from benchmarks.serving import served
from benchmarks.synthetic import Stores, filled_folder
from hubbub import Workspace
from hubbub.workspace.operation import OPERATIONS

# Slower runs than this are not repeated.
_QUICK_SECONDS = 1.0
_SQL = "SELECT name, count() AS n FROM entities GROUP BY name ORDER BY n DESC LIMIT 10"


class Feature(NamedTuple):
    label: str
    operation: str
    # In these and in the command, <dir> is an empty folder and <id> the id of a signal that is still there.
    arguments: dict[str, Any]
    command: str = ""
    writes: bool = False


def _search(label: str, query: str, **options: str) -> Feature:
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    return Feature(f"Search: {label}", "search", {"q": query, **options}, f"search {shlex.quote(query)}{flags}")


def _top(label: str, field: str, **options: str) -> Feature:
    flags = "".join(f" --{'query' if name == 'q' else name} {value}" for name, value in options.items())
    return Feature(label, "top", {"field": field, **options}, f"top {field}{flags}")


def _measure(label: str, formula: str, every: str, *by: str) -> Feature:
    command = f"measure '{formula}' --every {every}" + "".join(f" --by {field}" for field in by)
    return Feature(label, "measure", {"expression": formula, "every": every, "by": list(by)}, command)


def _export(form: str) -> Feature:
    arguments = {"target": "<dir>", "format": form, "since": "9d"}
    return Feature(f"Export a tenth, {form}", "export", arguments, f"export <dir> --format {form} --since 9d", True)


FEATURES = [
    _search("a word", "delay"),
    _search("a phrase and fields", '"signal failure" lang:es followers:>100'),
    _search("a prefix", "bedi*"),
    _search("a topic group", "group:wifi"),
    _search("by relevance", "refund", sort="relevance"),
    _search("each story once", "delay", count="stories"),
    Feature("One signal", "signal", {"id": "<id>"}),
    _top("Facet: a tag", "line"),
    _top("Facet: organizations", "organization"),
    _top("Ranking: by change", "person", since="30d", by="change"),
    _top("Ranking: distinctive", "group", q="refund", by="distinctive"),
    _top("Ranking: stories", "story"),
    Feature("Related, with evidence", "related", {"name": "wifi"}, "related wifi"),
    Feature("Facts", "facts", {}, "facts"),
    Feature("Timeline", "timeline", {"q": "delay"}),
    Feature("Hours of the week", "week", {}),
    Feature("Map cells", "map_cells", {"zoom": 3}, "map --zoom 3"),
    Feature("Discover: a word", "discover", {"q": "delay", "zoom": 3}),
    Feature("Discover: everything", "discover", {"zoom": 3}),
    _measure("Measure by day and tag", "avg(followers)", "1d", "line"),
    _measure("Model: a z-score", "zscore(distinct(author), 28)", "1d"),
    Feature(
        "Correlation", "correlate", {"a": "sentiment", "b": "avg(followers)"}, "correlate sentiment avg(followers)"
    ),
    Feature("SQL with names", "sql", {"sql": _SQL}, f"sql '{_SQL}'"),
    Feature("A saved query", "run_query", {"name": "refunds"}, "query run refunds"),
    Feature("Alerts: how they stand", "alerts", {}, "alert list"),
    Feature(
        "Alerts: replay a month", "replay_alert", {"name": "late", "since": "30d"}, "alert replay late --since 30d"
    ),
    *map(_export, ("csv", "parquet", "jsonl")),
    Feature("Backup", "backup", {"path": "<dir>/backup.zip"}, "backup <dir>/backup.zip", True),
    Feature("Erase one post from the disk", "forget", {"ids": ["<id>"], "confirm": True}, "forget --id <id> -y", True),
]
# Gives the function that runs a feature, or None if the interface lacks it.
Interface = Callable[[Feature], Callable[[], object] | None]


@contextmanager
def _python(folder: Path, key: str) -> Iterator[Interface]:
    with Workspace(folder) as ws:
        ws.fields()
        yield lambda feature: lambda: getattr(ws, feature.operation)(**feature.arguments)


@contextmanager
def _http(folder: Path, key: str) -> Iterator[Interface]:
    def prepare(feature: Feature) -> Callable[[], object] | None:
        if not (route := OPERATIONS[feature.operation].route):
            return None
        method, path = route.split()
        given = {name: value for name, value in feature.arguments.items() if f"{{{name}}}" not in path}
        details = {"params" if method == "GET" else "json": given}
        return lambda: client.request(method, path.format(**feature.arguments), **details).raise_for_status()

    headers = {"Authorization": f"Bearer {key}"}
    with served(folder) as url, httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as client:
        client.get("/api/fields").raise_for_status()
        yield prepare


@contextmanager
def _command_line(folder: Path, key: str) -> Iterator[Interface]:
    def run(command: str) -> None:
        subprocess.run([*HUBBUB, "-w", str(folder), *shlex.split(command)], capture_output=True, check=True)

    yield lambda feature: (lambda: run(feature.command)) if feature.command else None


_INTERFACES: dict[str, Callable[[Path, str], AbstractContextManager[Interface]]] = {
    "Python": _python,
    "HTTP": _http,
    "Command": _command_line,
}


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _time_all(folder: Path, features: list[Feature]) -> dict[tuple[str, str], float]:
    with Workspace(folder) as ws:
        key = ws.create_key("benchmark", ["admin"])
        ws.save_query("refunds", "top", {"field": "group", "q": "refund", "since": "30d"})
        ws.add_alert("late", "delay")
        ids = ws.search("refund", until="45d", limit=len(_INTERFACES)).column("id")
    times = {}
    for (name, interface), id in zip(_INTERFACES.items(), ids, strict=True):
        with interface(folder, key) as prepare:
            for number, feature in enumerate(features):
                text = msgspec.json.encode(feature).decode().replace("<id>", id)
                text = text.replace("<dir>", f"{folder.parent}/{name}{number}")
                if work := prepare(msgspec.json.decode(text, type=Feature)):
                    first = _seconds(work)
                    again = not feature.writes and first < _QUICK_SECONDS
                    times[name, feature.label] = min(first, _seconds(work)) if again else first
    return times


def main(
    posts: Annotated[list[int] | None, typer.Option(help="A size of store. Default: 3000, 300000 and 3000000.")] = None,
    only: Annotated[str, typer.Option(help="Only the features whose label holds this.")] = "",
    stores: Stores = None,
) -> None:
    features = [feature for feature in FEATURES if only.lower() in feature.label.lower()]
    columns = {}
    for size in posts or (3_000, 300_000, 3_000_000):
        with filled_folder(size, stores) as folder:
            times = _time_all(folder, features)
        for name in _INTERFACES:
            columns[f"{size:,}: {name}"] = [times.get((name, feature.label)) for feature in features]
    print(f"| Milliseconds, by posts stored | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for feature, *cells in zip(features, *columns.values(), strict=True):
        print(f"| {feature.label} | {' | '.join(f'{1000 * one:,.0f}' if one else '' for one in cells)} |")


if __name__ == "__main__":
    typer.run(main)
