from pydantic import Field

from hubbub.settings.section import Section


class StoreSettings(Section):
    memory_mb: int = Field(default=4000, ge=500, description="The most memory that the embedded store may use.")
    sql_seconds: int = Field(default=60, ge=1, description="How long a user's SQL may run.")
    sql_rows: int = Field(default=1_000_000, ge=1, description="The most rows that a user's SQL may return.")
