from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from hubbub.cli.context import workspace
from hubbub.cli.output import Format, FormatOption, note, show

if TYPE_CHECKING:
    from hubbub.table import Table

app = typer.Typer()
alert = typer.Typer(
    no_args_is_help=True, help="Be told of matches, spikes and silences. `collect` and `serve` run them."
)
app.add_typer(alert, name="alert")


class When(StrEnum):
    match = "match"
    threshold = "threshold"
    spike = "spike"
    drop = "drop"
    silence = "silence"


class Counting(StrEnum):
    authors = "authors"
    signals = "signals"


class Sensitivity(StrEnum):
    low = "low"
    normal = "normal"
    high = "high"


@alert.command()
def add(
    name: Annotated[str, Argument(help="It replaces an alert of the same name.")],
    query: Annotated[str, Argument(help="A search, such as sentiment:negative.")] = "",
    when: Annotated[
        When | None,
        Option(
            help="On each new match, past a limit, far above or below the same time on earlier days, or when "
            "nothing arrives. Default: threshold with --above or --below, otherwise spike."
        ),
    ] = None,
    saved: Annotated[str, Option(metavar="NAME", help="Watch a saved search, measure or SQL.")] = "",
    source: Annotated[str, Option(metavar="NAME", help="Watch this source alone.")] = "",
    window: Annotated[
        str,
        Option(
            metavar="LENGTH",
            help="The rolling window. Default: 30m; 1h for silence. For a match, how late it may arrive: 1h.",
        ),
    ] = "",
    above: Annotated[float | None, Option(help="Fire when the value is more than this.")] = None,
    below: Annotated[float | None, Option(help="Fire when the value is less than this.")] = None,
    count: Annotated[
        Counting, Option(help="Count each account once in a window, or count every signal.")
    ] = Counting.authors,
    sensitivity: Annotated[Sensitivity, Option(help="How small a spike or drop may be.")] = Sensitivity.normal,
    warm_up: Annotated[
        int | None,
        Option(metavar="DAYS", help="Earlier days that a source needs. Default: 3 for a spike, 7 for a drop."),
    ] = None,
    cooldown: Annotated[
        str,
        Option(metavar="LENGTH", help="The least time between notices. Default: 1h; for matches, 1m after ten."),
    ] = "",
    to: Annotated[
        list[str] | None,
        Option(
            metavar="CHANNEL|URL", help="A channel of hubbub.toml, a webhook, or an Apprise address for e-mail or chat."
        ),
    ] = None,
) -> None:
    """Add an alert on a search or a saved query."""
    ws = workspace()
    usual = When.spike if above is None and below is None else When.threshold
    words = ws.add_alert(
        name,
        query,
        (when or usual).value,
        saved=saved,
        source=source,
        window=window,
        above=above,
        below=below,
        count=count.value,
        sensitivity=sensitivity.value,
        warm_up=warm_up,
        cooldown=cooldown,
        to=to or (),
    )
    note(f"Added {name}. It fires on {words}. `hubbub collect` and `hubbub serve` run it.")
    if not (to or ws.settings.alerts.default_channels):
        note("Without --to, its notices go only to `hubbub alert history` and the pages.")


@alert.command("list")
def list_alerts(form: FormatOption = Format.table) -> None:
    """List the alerts, with how each stands now."""
    show(workspace().alerts(), form, ("name", "state", "rule", "value", "expected", "to", "last_fired", "error"))


@alert.command()
def remove(name: str) -> None:
    """Remove an alert, or switch off one that a pack brings. Its history stays."""
    workspace().remove_alert(name)
    note(f"Removed {name}.")


@alert.command()
def history(
    name: Annotated[str | None, Argument(help="Default: all alerts.")] = None,
    limit: Annotated[int, Option("--limit", "-n", help="How many notices.")] = 50,
    form: FormatOption = Format.table,
) -> None:
    """Show what the alerts have said, what drove it, and how its delivery went."""
    _show_notices(workspace().alert_history(name, limit), form, "delivery")


@alert.command()
def replay(
    name: str,
    since: Annotated[str | None, Option(help="Such as 2026-03-01 or 30d. Default: the first signal.")] = None,
    until: Annotated[str | None, Option(help="Default: the last signal.")] = None,
    explained: Annotated[int, Option(metavar="N", help="Say what drove the last N notices.")] = 5,
    form: FormatOption = Format.table,
) -> None:
    """Show when an alert would have fired on stored signals. Sends nothing."""
    events = workspace().replay_alert(name, since, until, explained)
    _show_notices(events, form)
    fired, checks, warming = events.column("kind").count("fired"), events.about["checks"], events.about.get("warming")
    warm_up = f", of which {warming:,} were in its warm-up" if warming else ""
    note(f"It would have fired {fired:,} {'time' if fired == 1 else 'times'} in {checks:,} checks{warm_up}.")


@alert.command()
def test(name: str, form: FormatOption = Format.table) -> None:
    """Send a trial message to an alert's destinations."""
    outcomes = workspace().test_alert(name)
    show(outcomes, form)
    if not all(outcomes.column("delivered")):
        raise typer.Exit(1)


def _show_notices(notices: "Table", form: Format, *more: str) -> None:
    from hubbub.alerts.notices import drivers_in_words
    from hubbub.table import Table

    if form is Format.table:
        notices = Table.of(
            {"time": row["time"], "notice": row["title"], "what changed": drivers_in_words(row)}
            | {"example": _brief(next((one["title"] or one["text"] for one in row["examples"]), ""))}
            | {name: row[name] for name in more}
            for row in notices
        )
    show(notices, form)


def _brief(text: str) -> str:
    return text if len(text) <= 100 else text[:99] + "…"
