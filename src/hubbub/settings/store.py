from pydantic import Field, field_validator

from hubbub.settings.section import Section


class StoreSettings(Section):
    memory_mb: int = Field(default=4000, ge=500, description="The most memory that the embedded store may use.")
    sql_seconds: int = Field(default=60, ge=1, description="How long a user's SQL may run.")
    sql_rows: int = Field(default=1_000_000, ge=1, description="The most rows that a user's SQL may return.")
    url: str = Field(
        default="", description="A ClickHouse server, as `https://USER@HOST:8443/DATABASE`. Empty: the embedded store."
    )
    password_env: str = Field(default="", description="The environment variable that holds that user's password.")
    sql_user: str = Field(default="", description="The server's read-only user, as whom users' SQL runs.")
    sql_password_env: str = Field(default="", description="The environment variable that holds its password.")
    cluster: str = Field(
        default="", pattern=r"^[\w-]*$", description="A cluster of that server, to shard and replicate the tables over."
    )
    patience_seconds: float = Field(default=120, gt=0, description="How long to wait for a store that is away.")
    lease_seconds: float = Field(
        default=30, ge=3, description="On a server, how long a dead process keeps its sources, jobs and locks."
    )

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        from urllib.parse import urlsplit

        parts = urlsplit(url)
        if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0):
            raise ValueError("give ClickHouse's HTTP address, such as http://hubbub@localhost:8123/hubbub")
        if parts.password or "password" in parts.query:
            raise ValueError("leave the password out, and name its environment variable in password_env")
        if parts.path.strip("/") and not parts.path.strip("/").isidentifier():
            raise ValueError("a database's name may hold only letters, digits and underscores")
        return url
