"""The command line. Each module in `commands` has an `app` whose commands are merged into it.

`contents` gives each command its place in the help.
"""

import gc
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from hubbub.cli import commands
from hubbub.cli.contents import Contents
from hubbub.cli.context import choose_workspace, close_workspace
from hubbub.errors import HubbubError, UsageError


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hubbub {version('hubbub')}")
        raise typer.Exit


def _root(
    workspace: Annotated[
        str | None,
        typer.Option(
            "-w",
            "--workspace",
            metavar="DIR",
            callback=choose_workspace,
            expose_value=False,
            help="The workspace. Default: $HUBBUB_WORKSPACE, or the current folder.",
        ),
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Social listening and news intelligence, on your own machines."""


def build() -> Any:
    app = typer.Typer(
        cls=Contents,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # plain help, because importing rich would double the start-up time
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
    command: Any = typer.main.get_command(app)
    _share(command.params[0], command)  # -w works before or after any command's name
    return command


def _share(option: Any, command: Any) -> None:
    for subcommand in getattr(command, "commands", {}).values():
        subcommand.params.append(option)
        _share(option, subcommand)


def _stop(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, lambda *again: None)  # a repeat must not cut the clean-up short
    raise KeyboardInterrupt


def main() -> None:
    gc.set_threshold(50_000)  # collecting while modules load, and at exit, took a quarter of a small command's time
    signal.signal(signal.SIGTERM, _stop)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        build()(prog_name="hubbub")
    except (HubbubError, OSError) as error:
        print(f"hubbub: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        close_workspace()
        gc.freeze()
