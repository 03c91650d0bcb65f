from typing import Self

from pydantic import Field, model_validator

from hubbub.settings.section import Section


class Channel(Section):
    url: str = Field(
        default="",
        description="A webhook (https://...), or an Apprise address such as mailtos://... or slack://...",
    )
    url_env: str = Field(default="", description="The environment variable that holds the address, if it is secret.")
    secret_env: str = Field(
        default="", description="The environment variable that holds a secret for signing a webhook's body."
    )

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if bool(self.url) == bool(self.url_env):
            raise ValueError("give either url or url_env")
        return self


class AlertsSettings(Section):
    channels: dict[str, Channel] = Field(
        default={}, description='Where alerts can go, by name, such as team = {url_env = "TEAM_CHAT"}.'
    )
    default_channels: tuple[str, ...] = Field(
        default=(), description="The channels of alerts that name none, such as those of packs."
    )
    retry_hours: float = Field(default=24, gt=0, le=24 * 30, description="How long a failed delivery is tried again.")

    @model_validator(mode="after")
    def _known_defaults(self) -> Self:
        if unknown := set(self.default_channels) - self.channels.keys():
            raise ValueError(f"default_channels names {unknown.pop()!r}, which is not among the channels")
        return self
