"""The interface of a kind of source. Packages offer theirs under the entry point group `hubbub.readers`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, field_validator

from hubbub.settings.section import Section
from hubbub.signal import Record
from hubbub.sources.context import Context

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


class OwnerOnly:
    """As `Annotated[str, OwnerOnly]`, marks a setting that no API key may give: a path, or where a token goes."""


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (match := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([smhdw]?)\s*", value)):
        raise ValueError("give a length of time such as 30s, 5m, 2h or 7d")
    return float(match[1]) * _UNITS[match[2]]


def _variable(name: str) -> str:
    if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the name of an environment variable, in capitals, and not the secret itself")
    return name


# Seconds, which users may write as `5m`.
Duration = Annotated[
    float,
    Field(ge=0, le=1e9, allow_inf_nan=False),
    BeforeValidator(_seconds),
    WithJsonSchema({"type": "string", "format": "duration"}),
]
SecretVariable = Annotated[str, AfterValidator(_variable), OwnerOnly]


class ReaderSettings(Section):
    """Each field is an option of `hubbub add KIND`, with its description as the help. `target` is the argument."""

    target: str = Field(min_length=1, description="What to read.")
    every: Duration = Field(default=300, description="Time between polls, such as 30s, 5m or 1h.")
    tag: list[Annotated[str, Field(pattern=r"^[\w.]+=.*\S")]] = Field(
        default=[], description="NAME=VALUE, to tag every signal."
    )

    @field_validator("every")
    @classmethod
    def _not_too_often(cls, seconds: float) -> float:
        if seconds < 1:
            raise ValueError("give at least 1s")
        return seconds


@dataclass(frozen=True)
class Checkpoint:
    """`cursor` is any JSON value. It is saved once all records yielded before it are stored."""

    cursor: Any


# What a reader yields.
Items = Iterator[Record | Checkpoint]
S = TypeVar("S", bound=ReaderSettings)
T = TypeVar("T")


def declared_settings(plugin: type, kind: type[T]) -> type[T] | None:
    """The class in the brackets of a plugin's base, as in `Reader[YourSettings]`."""
    arguments = (argument for base in vars(plugin).get("__orig_bases__", ()) for argument in get_args(base))
    return next((one for one in arguments if isinstance(one, type) and issubclass(one, kind)), None)


class Reader(ABC, Generic[S]):
    """Subclass it as `Reader[YourSettings]`. The first line of your docstring describes the kind to users.

    One instance serves all polls of a source, so it may keep a session. Any exception ends the poll, shows in
    `hubbub status`, and is followed by a new poll from the last saved cursor.
    """

    Settings: ClassVar[type[ReaderSettings]] = ReaderSettings
    # Set it to False if the target is no path or database, and requests go through `context.http`.
    owner_only: ClassVar[bool] = True
    # Settings that can change while the cursor stays valid. `every`, `tag` and those ending in `_env` always can.
    adjustable: ClassVar[tuple[str, ...]] = ()
    # The service divides the work among its clients, so every collector runs the source.
    shared: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        cls.Settings = declared_settings(cls, ReaderSettings) or cls.Settings

    def __init__(self, settings: S, context: Context) -> None:
        self.settings, self.context, self.http = settings, context, context.http

    @abstractmethod
    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        """Yields what came after `cursor`, which is None at first. Yielding a record twice is harmless."""

    @property
    def streams(self) -> bool:
        """Whether `read` goes on until its connection ends. A stream is reopened at once, not after `every`."""
        return False

    def prepare(self) -> "list[S] | dict[str, S]":
        """Runs once, in `hubbub add`, and gives the sources to save; as a dictionary, with their names.

        The place to make a path absolute, or to turn a list of feeds into many sources.
        """
        return [self.settings]

    def stored(self, cursor: Any) -> None:
        """Tells, from another thread, that all records before this checkpoint are synced."""

    def retire(self) -> None:
        """Runs when the source is removed, to undo what it set up at the service."""

    def retry_wait(self, error: Exception, failures: int) -> float | None:
        """Seconds before the next try, where a service prescribes them."""
        return None
