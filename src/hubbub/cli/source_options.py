"""`hubbub add KIND`: a command for each kind of source, made from its settings when it is asked for."""

from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from hubbub.cli.context import workspace
from hubbub.cli.options import pairs
from hubbub.cli.output import note
from hubbub.errors import HubbubError, UsageError

if TYPE_CHECKING:
    from hubbub.sources.plugins import Kind, Setting

_METAVARS = {"duration": "TIME", "integer": "N", "number": "N", "object": "NAME=VALUE"}
_NAME_HELP = "The source's name, and the `source` of its signals. Default: made from the target."


class Kinds(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        from hubbub.sources import plugins

        return plugins.reader_kinds()

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        from hubbub.sources import plugins

        try:
            kind = plugins.describe(cmd_name)
        except UsageError:
            raise
        except HubbubError as error:  # a broken plugin must not spoil the list of the others
            return _broken(cmd_name, error)
        command = _command(cmd_name, kind.description, _adder(kind))
        command.params += self.params  # -w
        return command


def _command(name: str, description: str, callback: Any, **more: Any) -> Any:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, help=description, short_help=description, **more)(callback)
    return typer.main.get_command(app)


def _broken(name: str, error: HubbubError) -> Any:
    def fail() -> None:
        raise error

    anything = {"allow_extra_args": True, "ignore_unknown_options": True}
    return _command(name, str(error), fail, context_settings=anything)


def _adder(kind: "Kind") -> Any:
    def add(name: str | None, **options: Any) -> None:
        given: dict[str, Any] = {
            setting.name: pairs(_flag(setting), value) if setting.type == "object" else value
            for setting in kind.settings
            if (value := options[setting.name]) not in (None, [])
        }
        names = workspace().add_source(kind.kind, name=name, **given)
        print(*names, sep="\n")
        added = "1 source" if len(names) == 1 else f"{len(names)} sources"
        note(f"Added {added}. `hubbub collect` or `hubbub serve` runs the sources.")

    parameters = [*map(_parameter, kind.settings), _optional("name", str, typer.Option("--name", help=_NAME_HELP))]
    add.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    add.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return add


def _parameter(setting: "Setting") -> Parameter:
    if setting.name == "target":
        argument = Annotated[str, typer.Argument(metavar="TARGET", help=setting.description)]
        return Parameter("target", Parameter.KEYWORD_ONLY, annotation=argument)
    flag, text = _flag(setting), setting.description
    if setting.type == "boolean":
        text += f" Default: {'on' if setting.default else 'off'}." if setting.default is not None else ""
        return _optional(setting.name, bool, typer.Option(f"{flag}/--no-{flag[2:]}", help=text))
    repeats = setting.type in ("array", "object")
    text += " May be repeated." * repeats + " Required." * setting.required
    if setting.default not in (None, "", [], {}):
        text += f" Default: {setting.default}."
    metavar = "|".join(setting.choices) or _METAVARS.get(setting.type, "TEXT")
    return _optional(setting.name, list[str] if repeats else str, typer.Option(flag, metavar=metavar, help=text))


def _optional(name: str, kind: Any, option: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])


def _flag(setting: "Setting") -> str:
    return "--" + setting.name.replace("_", "-")
