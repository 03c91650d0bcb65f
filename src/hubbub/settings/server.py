from pydantic import Field

from hubbub.settings.section import Section


class ServerSettings(Section):
    host: str = Field(default="127.0.0.1", description="The address that `hubbub serve` listens on.")
    port: int = Field(default=8470, ge=0, le=65535, description="The port that `hubbub serve` listens on.")
    public_url: str = Field(
        default="",
        pattern=r"^(https?://[^/\s]+/?)?$",
        description="Where people reach the server, such as https://hubbub.example.org behind a proxy. "
        "Login links and alerts point there.",
    )
    allowed_hosts: tuple[str, ...] = Field(
        default=(),
        description="Host names to answer to, besides localhost, IP addresses and that of public_url.",
    )
    session_days: int = Field(default=14, ge=1, description="How long a browser stays logged in.")
    max_body_mb: int = Field(default=32, ge=1, description="The largest request body. A larger one gets 413.")
    max_upload_mb: int = Field(default=1000, ge=1, description="The largest upload of files.")
    max_requests: int = Field(
        default=100, ge=1, description="Queries and pages in progress at once. One more gets 429."
    )
    max_writes: int = Field(default=2000, ge=1, description="Posts of signals in progress at once. One more gets 429.")
    max_feeds: int = Field(default=100, ge=1, description="Live feeds open at once. One more gets 429.")
    map_tiles: str = Field(
        default="",
        pattern=r"^(https?://[\w.{}:-]+/\S+)?$",
        description="A tile server for the map, such as https://tiles.example.org/{z}/{x}/{y}.png. "
        "Without one, the map draws bundled outlines and the browser calls no other host.",
    )
    map_tiles_credit: str = Field(default="", description="The credit that the tile server asks for.")
