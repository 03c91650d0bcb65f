"""`hubbub --help`: the commands under headings, in the order in which a new user needs them."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Start": "demo init serve login",
    "Bring data in": "ingest add collect status source inspect remap",
    "Ask": "search top related facts map measure correlate sql fields analyze",
    "Keep and hand on": "query alert export analytics key",
    "Adapt the labels": "master name topic place pack model reanalyze",
    "Look after the workspace": "doctor backup restore forget purge migrate",
}


class Contents(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return " ".join(SECTIONS.values()).split()

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in SECTIONS.items():
            rows = [(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names.split()]
            with formatter.section(heading):
                formatter.write_dl(rows)
