from typing import Literal

from pydantic import Field

from hubbub.settings.section import Section


class Export(Section):
    target: str = Field(min_length=1, description="A database's address without its password, a folder or a file.")
    query: str = Field(default="", description="Only the signals that match. With `saved`, it narrows that query.")
    since: str = Field(default="", description="A time, or a length such as 30d, which moves on with each run.")
    until: str = Field(default="", description="A time, or a length such as 1d.")
    saved: str = Field(default="", description="The name of a saved query or a custom analytic to export.")
    sql: str = Field(default="", description="Read-only SQL whose rows to export.")
    format: Literal["", "csv", "parquet", "jsonl", "xlsx", "geojson"] = Field(
        default="", description="Of files. Default: as the target's name ends, or csv."
    )
    pseudonymise: bool = Field(default=False, description="Replace authors, handles, and posts' links and ids.")
    prefix: str = Field(
        default="", pattern=r"^([a-z][a-z0-9_]{0,19})?$", description="Starts each table's name in a database."
    )
    password_env: str = Field(
        default="",
        pattern=r"^([A-Z_][A-Z0-9_]*)?$",
        description="The environment variable that holds the database's password.",
    )


class ScheduledExport(Export):
    every: str = Field(default="1h", description="Time between runs, such as 15m, 1h or 1d.")


class ExportSettings(Section):
    scheduled: dict[str, ScheduledExport] = Field(
        default={}, description="The exports that `serve` and `collect` run, by name. `hubbub export --every` adds one."
    )
