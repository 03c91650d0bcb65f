"""The interface of an enricher. Packages offer theirs under the entry point group `hubbub.enrichers`."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from pydantic import Field

from hubbub.settings.section import Section
from hubbub.signal import Signal
from hubbub.sources.context import Context
from hubbub.sources.reader import declared_settings


class EnricherSettings(Section):
    """Read from `[sources.enrichers.NAME]` in hubbub.toml."""

    enabled: bool = Field(default=False, description="Run this enricher on incoming signals.")


S = TypeVar("S", bound=EnricherSettings)


class Enricher(ABC, Generic[S]):
    """Subclass it as `Enricher[YourSettings]`. It sees signals before they are analysed and stored."""

    Settings: ClassVar[type[EnricherSettings]] = EnricherSettings
    # The types of signal that it is given. Empty: all.
    types: ClassVar[tuple[str, ...]] = ()
    # Of those, it is given only the signals that have one of these metrics. Empty: all.
    metrics: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.Settings = declared_settings(cls, EnricherSettings) or cls.Settings

    def __init__(self, settings: S, context: Context) -> None:
        self.settings, self.context, self.http = settings, context, context.http

    @abstractmethod
    def enrich(self, signals: list[Signal]) -> None:
        """Adds to the signals in place, usually tags and metrics. Several threads may call it at once.

        If it raises, it is tried again on each signal alone. One that still fails is stored as it is, with the
        tag `enricher_failed`.
        """
