"""A table or a query in any database that SQLAlchemy knows."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from hubbub.signal import Record
from hubbub.sources.live.rows import READING, RowSettings, checked
from hubbub.sources.reader import Checkpoint, Duration, Reader, SecretVariable


class SqlSettings(RowSettings):
    target: str = Field(min_length=1, description="Such as postgresql://user@host/db, or an SQLite file.")
    every: Duration = Field(default=60, description="Time between polls, such as 30s, 5m or 1h.")
    password_env: SecretVariable = Field(default="", description="The variable that holds the password.")
    table: str = Field(default="", description="The table or view to read, as NAME or SCHEMA.NAME.")
    query: str = Field(default="", description="A SELECT to read instead.")
    incremental: str = Field(
        default="",
        description="A column that rises as rows are written. Default: one like updated_at, or an integer key.",
    )
    overlap: Duration = Field(default=900, description="How late a row may commit and be in the next poll.")
    rescan: Duration = Field(default=86_400, description="Time between readings of all rows; 0 for never.")

    @model_validator(mode="after")
    def _one_relation(self) -> Self:
        if bool(self.table) == bool(self.query):
            raise ValueError("give either --table or --query")
        return self


class SqlReader(Reader[SqlSettings]):
    """New and changed rows of a database's table or query."""

    adjustable = (*READING, "incremental", "overlap", "rescan")

    def prepare(self) -> list[SqlSettings]:
        from hubbub.sources.live.sql.database import database_url

        target = database_url(self.settings.target).render_as_string(hide_password=False)
        return [checked(self.settings, target=target)]

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        from hubbub.sources.live.sql.poll import poll

        return poll(self.settings, self.context, cursor)
