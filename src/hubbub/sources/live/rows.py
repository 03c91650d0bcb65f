"""What the sources of rows have in common: the options that say how their rows are read."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from hubbub.sources.context import Context
from hubbub.sources.options import ReadOptions
from hubbub.sources.reader import OwnerOnly, ReaderSettings
from hubbub.sources.times import find_zone


class RowSettings(ReaderSettings):
    mapping: Annotated[str, OwnerOnly] = Field(default="", description="A mapping file; `hubbub inspect` proposes one.")
    id: str = Field(default="", description="The field that tells records apart, or several with commas.")
    time: str = Field(default="", description="The field that holds the time.")
    text: str = Field(default="", description="The field that holds the text.")
    keep: list[str] = Field(default=[], description="A field to keep as a tag, even if it holds numbers.")
    dataset: str = Field(default="", description="Where the ids hold, if beyond this source.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="How to read dates such as 03/04/2026."
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark of numbers such as 1,234.")
    zone: str = Field(default="", description="The zone of times that name none, if not the workspace's.")


# Adding a source again with others of these corrects it, and makes no second source with the same rows.
READING = ("mapping", "time", "text", "keep", "date_order", "decimal", "zone")

Settings = TypeVar("Settings", bound=RowSettings)


def read_options(settings: RowSettings, context: Context, **changes: Any) -> ReadOptions:
    from hubbub.sources.tables.mapping import read_mapping

    mapping = str(context.folder / settings.mapping) if settings.mapping else None
    options: dict[str, Any] = {
        "source": context.name,
        "dataset": settings.dataset or (mapping and read_mapping(mapping).dataset) or context.name,
        "id": settings.id or None,
        "time": settings.time or None,
        "text": settings.text or None,
        "tags": (*settings.keep, *settings.tag),
        "date_order": settings.date_order,
        "decimal": settings.decimal,
        "mapping": mapping,
        "zone": settings.zone or context.zone,
    }
    return ReadOptions(**options | changes)


def checked(settings: Settings, **changes: Any) -> Settings:
    """Ready to be saved: the mapping can be read, from any folder."""
    from hubbub.sources.tables.mapping import read_mapping

    find_zone(settings.zone or "UTC")
    if settings.mapping:
        changes["mapping"] = str(Path(settings.mapping).expanduser().resolve())
        read_mapping(changes["mapping"])
    return settings.model_copy(update=changes)
