"""What all sections of hubbub.toml have in common."""

import os

from pydantic import BaseModel, ConfigDict

from hubbub.errors import HubbubError


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=False, defer_build=True)


def secret(variable: str) -> str:
    """Settings name the environment variable that holds a secret, never the secret itself."""
    if not (value := os.environ.get(variable)):
        raise HubbubError(f"The environment variable {variable} is not set. Export it, then start hubbub again.")
    return value
