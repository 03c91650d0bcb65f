"""What all sections of hubbub.toml have in common."""

import os
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, ConfigDict

from hubbub.errors import HubbubError


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a zone; use a name such as Europe/Madrid") from None


Zone = Annotated[str, AfterValidator(_known_zone)]


def secret(variable: str) -> str:
    """Settings name the environment variable that holds a secret, never the secret itself."""
    if not (value := os.environ.get(variable)):
        raise HubbubError(f"The environment variable {variable} is not set. Export it, then start hubbub again.")
    return value
