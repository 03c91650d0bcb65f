import re
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, urlsplit

import msgspec
from pydantic import Field, model_validator

from hubbub.sources.live.rows import RowSettings
from hubbub.sources.reader import Duration, OwnerOnly, SecretVariable

SECRET_NAME = re.compile(
    r"(?i)(?:x[-_])?(?:authorization|cookie|(?:api|access|auth|private)[-_]?(?:key|token)|token|password|secret)"
)


class HttpSettings(RowSettings):
    target: str = Field(pattern=r"(?i)^https?://\S+$", description="The API's address.")
    param: dict[str, str] = Field(default={}, description="A query parameter.")
    header: dict[str, str] = Field(default={}, description="A request header.")
    body: str = Field(default="", description="A JSON object to POST. Paging values then go into it.")

    token_env: SecretVariable = Field(default="", description="The variable with the token or password.")
    auth: Literal["bearer", "basic", "header", "param", "oauth"] = Field(
        default="bearer", description="How the token is sent. oauth trades a client secret for one."
    )
    auth_name: str = Field(
        default="", description="The header or parameter for the token, the user, or the OAuth client's id."
    )
    token_url: Annotated[str, OwnerOnly] = Field(default="", description="Where OAuth tokens are issued.")

    paging: Literal["link", "cursor", "offset", "page", "none"] = Field(
        default="link", description="How to get the next page."
    )
    next: str = Field(default="", description="The path of the next page's link or cursor in a reply.")
    page_param: str = Field(default="", description="The parameter for the cursor, offset or page. Default: that word.")
    first_page: int = Field(default=1, ge=0, description="The number of the first page.")
    max_pages: int = Field(default=10_000, ge=1, description="Pages in one poll. The next goes on from there.")

    incremental: str = Field(default="", description="The path of a rising field, such as updated_at.")
    since_param: str = Field(default="", description="The parameter that asks for records after a value.")
    since: str = Field(default="", description="That parameter's value for the first poll.")
    overlap: Duration = Field(default=60, description="How far back to look for records that appear late.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        names = [*self.param, *self.header, *dict(parse_qsl(urlsplit(self.target).query))]
        if secret := next(filter(SECRET_NAME.fullmatch, names), None):
            place = "header" if secret in self.header else "param"
            raise ValueError(
                f"{secret} looks like a secret, and settings are stored. Export it in a variable, "
                f"and use --token-env VARIABLE --auth {place} --auth-name {secret}"
            )
        if self.auth != "bearer" and not (self.token_env and (self.auth_name or self.auth == "basic")):
            raise ValueError(f"--auth {self.auth} needs --token-env and --auth-name")
        if (self.auth == "oauth") != bool(self.token_url):
            raise ValueError("--auth oauth and --token-url go together")
        if self.since_param and not self.incremental:
            raise ValueError("--since-param needs --incremental, the field whose values it takes")
        try:
            msgspec.json.decode(self.body or "{}", type=dict)
        except msgspec.DecodeError:
            raise ValueError("--body must be a JSON object") from None
        return self
