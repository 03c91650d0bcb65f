from datetime import time

from pydantic import Field

from hubbub.settings.section import Section, Zone

_LABELS = {"lang": "Language", "group": "Topic group", "fact": "Event", "box": "Map area"}


class FieldSettings(Section):
    label: str = Field(default="", description="The name that pages show for the field.")
    group: str = Field(default="", description="The heading that the field is listed under.")
    hidden: bool = Field(default=False, description="Leave it out of facets. It can still be searched.")


class QuerySettings(Section):
    fields: dict[str, FieldSettings] = Field(
        default_factory=dict, description="How each field is shown, as [query.fields.NAME]."
    )
    market_zone: Zone = Field(
        default="America/New_York",
        description="The zone of trading days, for prices whose ticker names no known exchange.",
    )
    market_close: time = Field(default=time(16), description="When a trading day ends, in market_zone.")

    def of(self, field: str) -> FieldSettings:
        return self.fields.get(field) or FieldSettings()

    def label(self, field: str) -> str:
        plain = field.replace("_", " ").replace(".", " ").capitalize()
        return self.of(field).label or _LABELS.get(field, plain)
