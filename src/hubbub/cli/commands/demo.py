import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, note, progress, show

if TYPE_CHECKING:
    from hubbub.workspace import Workspace

app = typer.Typer()

_STAND_IN_PORT = 8471
_FIRST_PAGE = "/discover?since=2026-03-02&until=2026-03-08"


@app.command()
def demo(
    serve: Annotated[bool, Option(help="Serve the pages once the examples are loaded.")] = True,
    port: Annotated[int | None, Option(min=0, max=65535, help="The port to serve on.")] = None,
    files: Annotated[
        Path | None, Option(metavar="DIR", help="Only write the examples there, as ordinary files.")
    ] = None,
    stand_ins: Annotated[
        bool, Option("--stand-ins", help="Only serve the examples as X, Facebook and news sites would, on port 8471.")
    ] = False,
) -> None:
    """Load invented examples into ./demo, or the workspace named, and serve them."""
    from hubbub.demo import write_files

    if files:
        write_files(files)
        note(f"Wrote the examples to {files}. README.txt there says what each is.")
        return
    if stand_ins:
        return _serve_stand_ins(_STAND_IN_PORT if port is None else port)
    os.environ["HUBBUB_WORKSPACE"] = os.environ.get("HUBBUB_WORKSPACE") or "demo"
    ws = workspace()
    _load(ws)
    findings = {
        "What the railway's passengers criticise": ws.top("group", "source:railway.csv", by="negative", limit=5),
        "The companies in the news": ws.top("organization", "type:article", limit=5),
    }
    for title, found in findings.items():
        print(f"\n{title}")
        show(found, Format.table, ("value", "count", "negative", "neutral", "positive"))
    print(flush=True)
    if serve:
        from hubbub.server.running import serve as serve_pages

        serve_pages(ws, port=port, path=_FIRST_PAGE)


def _serve_stand_ins(port: int) -> None:
    import uvicorn

    from hubbub.demo.stand_ins import stand_ins
    from hubbub.server.running import listen

    with listen("127.0.0.1", port) as listener, suppress(KeyboardInterrupt):
        note(f"The stand-ins are at http://127.0.0.1:{listener.getsockname()[1]}. Ctrl-C stops them.")
        # A stream has no end to wait for.
        config = uvicorn.Config(stand_ins(), log_level="critical", timeout_graceful_shutdown=0)
        uvicorn.Server(config).run([listener])


def _load(ws: "Workspace") -> None:
    from hubbub.demo import SIGNAL_FILES, write_files

    note(f"Loading invented posts, news and prices into {ws.folder}")
    with TemporaryDirectory() as name, progress("Analysing") as update:
        folder = Path(name)
        write_files(folder)
        ws.add_master(folder / "companies.csv")
        ws.add_places(folder / "stations.csv")
        counts = ws.ingest(
            [folder / each for each in SIGNAL_FILES],
            on_read=lambda done, total: update(completed=done, total=total or None),
        )
    print(counts)
    if counts.new:
        _save_examples(ws)


def _save_examples(ws: "Workspace") -> None:
    """A workspace that has saved queries or alerts of its own is left as it is."""
    if "workspace" in ws.saved_queries().column("origin") or not all(ws.alerts().column("pack")):
        return
    angry = "source:railway.csv sentiment:negative"
    ws.save_query("angry_passengers", "search", {"q": angry, "limit": 1000}, "Negative posts about the railway")
    ws.save_query("station_mood", "top", {"field": "station", "limit": 100}, "Posts and sentiment by station")
    share = {"expression": 'share("sentiment:negative")', "every": "1d"}
    ws.save_query("negative_share", "measure", share, "The share of signals that are negative")
    ws.add_alert("angry-passengers", angry, "threshold", window="30m", above=20)
