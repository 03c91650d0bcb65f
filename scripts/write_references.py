"""Writes docs/commands.md and docs/settings.md from the help texts and field descriptions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from hubbub.cli import build
from hubbub.settings import Settings

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- Written by `make docs`. Change the source, not this page. -->\n"


def _command_sections(command: Any, name: str, parent: Any = None) -> Iterator[str]:
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=110, max_content_width=110)
    if parent:
        command.params = [parameter for parameter in command.params if "--workspace" not in parameter.opts]
        command.add_help_option = False
    names = command.list_commands(context) if hasattr(command, "list_commands") else []
    subcommands = {subname: command.get_command(context, subname) for subname in names}
    if not parent or not subcommands:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for subname, subcommand in subcommands.items():
        if not subcommand.hidden:
            yield from _command_sections(subcommand, subname, context)


def _setting_sections(model: type[BaseModel], path: str = "") -> Iterator[str]:
    defaults = model().model_dump(mode="json")
    sections = {
        name: field.annotation
        for name, field in model.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
    }
    rows = [
        f"| `{name}` | {'' if defaults[name] is None else f'`{json.dumps(defaults[name])}`'} | {field.description} |"
        for name, field in model.model_fields.items()
        if name not in sections
    ]
    if rows:
        yield "\n".join(
            [
                f"## [{path}]\n" if path else "## Top level\n",
                "| Setting | Default | Meaning |",
                "|---|---|---|",
                *rows,
                "",
            ]
        )
    for name, section in sections.items():
        yield from _setting_sections(section, f"{path}.{name}".lstrip("."))


def references() -> dict[str, str]:
    commands = ["# Commands\n", _NOTICE, "Exit status: 0 done, 1 failed or some records rejected, 2 wrong usage.\n"]
    settings = ["# Settings\n", _NOTICE, "These go in the workspace's `hubbub.toml`.\n"]
    return {
        "commands.md": "\n".join([*commands, *_command_sections(build(), "hubbub")]),
        "settings.md": "\n".join([*settings, *_setting_sections(Settings)]),
    }


if __name__ == "__main__":
    for name, text in references().items():
        (DOCS / name).write_text(text, "utf-8")
