from typing import Any

from pydantic import Field, IPvAnyNetwork

from hubbub.settings.section import Section


class ForwardSettings(Section):
    url: str = Field(
        default="",
        pattern=r"^(https?://[^@?#\s]+)?$",
        description="Another hubbub that gets every signal, edit and delete, such as https://hubbub.example.org.",
    )
    key_env: str = Field(default="HUBBUB_FORWARD_KEY", description="The variable with a write key of that hubbub.")


class KafkaSinkSettings(Section):
    brokers: str = Field(default="", description="Kafka brokers that get every analysed signal, as host:port,...")
    topic: str = Field(default="hubbub-signals", min_length=1, description="The topic to write to.")
    options: dict[str, str | int | bool] = Field(
        default={}, description='librdkafka properties, such as {"security.protocol" = "SASL_SSL"}.'
    )
    password_env: str = Field(default="", description="The variable with the SASL password.")


class SourcesSettings(Section):
    user_agent: str = Field(default="hubbub", description="How hubbub names itself to servers.")
    timeout: float = Field(default=20, gt=0, description="Seconds for which a server may stay silent.")
    attempts: int = Field(default=3, ge=1, description="Tries of one request, before its source backs off.")
    first_wait: float = Field(
        default=0.5, ge=0, description="Seconds before the second try. Each later wait is twice as long."
    )
    longest_wait: float = Field(
        default=15, ge=0, description="If a server asks for more seconds than this, the source tries later."
    )
    body_limit: int = Field(default=50_000_000, gt=0, description="Most bytes in a reply, once unpacked.")
    redirects: int = Field(default=8, ge=5, description="Most redirects that one request follows.")
    per_host: int = Field(default=4, ge=1, description="Most requests to one host at a time.")
    page_delay: float = Field(
        default=1, ge=0, description="Seconds between web pages of one host, unless robots.txt asks for more."
    )
    polls_at_once: int = Field(default=32, ge=1, description="Sources polled at a time. Streams are extra.")
    allow_private: list[IPvAnyNetwork] = Field(
        default=[], description='Private networks that links in data may reach, such as ["10.1.0.0/16"].'
    )
    enrichers: dict[str, dict[str, Any]] = Field(
        default={}, description="Each enricher's settings by its name, such as links = {enabled = true}."
    )
    forward: ForwardSettings = Field(default_factory=ForwardSettings)
    kafka_sink: KafkaSinkSettings = Field(default_factory=KafkaSinkSettings)
