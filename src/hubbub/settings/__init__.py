"""A workspace's hubbub.toml."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from hubbub.errors import HubbubError
from hubbub.settings.alerts import AlertsSettings
from hubbub.settings.analysis import AnalysisSettings
from hubbub.settings.cluster import ClusterSettings
from hubbub.settings.data import DataSettings
from hubbub.settings.export import ExportSettings
from hubbub.settings.names import NamesSettings
from hubbub.settings.query import QuerySettings
from hubbub.settings.rules import RulesSettings
from hubbub.settings.section import Section, Zone
from hubbub.settings.server import ServerSettings
from hubbub.settings.sources import SourcesSettings
from hubbub.settings.store import StoreSettings

FILE_NAME = "hubbub.toml"
NEW_FILE = """\
# Settings of this hubbub workspace. The manual's settings page lists them all.

# Times are shown and bucketed in this zone, and times that name no zone are read in it.
timezone = "UTC"
"""


class Settings(Section):
    timezone: Zone = Field(default="UTC", description="The zone of the workspace, such as Australia/Sydney.")
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)
    rules: RulesSettings = Field(default_factory=RulesSettings)
    names: NamesSettings = Field(default_factory=NamesSettings)
    query: QuerySettings = Field(default_factory=QuerySettings)
    sources: SourcesSettings = Field(default_factory=SourcesSettings)
    alerts: AlertsSettings = Field(default_factory=AlertsSettings)
    server: ServerSettings = Field(default_factory=ServerSettings)
    export: ExportSettings = Field(default_factory=ExportSettings)
    data: DataSettings = Field(default_factory=DataSettings)
    store: StoreSettings = Field(default_factory=StoreSettings)
    cluster: ClusterSettings = Field(default_factory=ClusterSettings)


def read_settings(folder: Path) -> Settings:
    path = folder / FILE_NAME
    return _parse(path.read_text("utf-8-sig"), path) if path.exists() else Settings()


@contextmanager
def edit_settings(folder: Path) -> Iterator[dict[str, Any]]:
    """Changes the file and keeps its comments. An invalid change leaves it as it was."""
    import tomlkit
    from filelock import FileLock

    path = folder / FILE_NAME
    with FileLock(folder / ".hubbub.toml.lock"):
        document = tomlkit.parse(path.read_text("utf-8-sig"))
        yield document
        text = tomlkit.dumps(document)
        _parse(text, path)
        draft = path.with_suffix(".new")
        draft.write_text(text, "utf-8")
        draft.replace(path)


def _parse(text: str, path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise HubbubError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise HubbubError(f"{path}: {describe_faults(error)}") from None


def describe_faults(error: ValidationError) -> str:
    """Names each faulty setting, but not its value, which may be a misplaced secret."""
    return "; ".join(
        ".".join(map(str, fault["loc"]))
        + ": "
        + ("no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, "))
        for fault in error.errors()
    )
