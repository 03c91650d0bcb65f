"""Sending signals on to another hubbub or to Kafka, and receiving what another hubbub forwards."""

from collections.abc import Iterator
from typing import Any

from hubbub.errors import UsageError
from hubbub.workspace.operation import operation
from hubbub.workspace.periodic import Job, periodic_jobs
from hubbub.workspace.sourcing import Sourcing

_SEND_EVERY = 2


class Sending(Sourcing):
    @operation("owner")
    def forward(self) -> int:
        """Sends what is new to the hubbub in [sources.forward]. Returns how many signals and deletes that was."""
        from hubbub.pipeline.outbound.forwarding import Forwarder

        if not self.settings.sources.forward.url:
            raise UsageError("Set `url` under [sources.forward] in hubbub.toml.")
        return Forwarder(self.store, self.settings.sources).run()

    @operation("write", "POST /api/forwarded")
    def receive_forwarded(
        self, signals: list[dict[str, Any]] | None = None, deleted: list[str] | None = None
    ) -> dict[str, int]:
        """Stores what another hubbub forwards: whole signals with their versions, and the ids that it erased."""
        from hubbub.pipeline.collecting.status import COUNTS
        from hubbub.pipeline.outbound.forwarding import received

        counts = self.group_commit.write(self.enrichers(received(signals or [], deleted or [])))
        return {name: getattr(counts, name) for name in COUNTS}

    @operation("owner")
    def publish(self) -> int:
        """Sends what is new to the topic in [sources.kafka_sink]. Returns how many signals and deletes that was."""
        from hubbub.pipeline.outbound.kafka_sink import KafkaSink

        if not self.settings.sources.kafka_sink.brokers:
            raise UsageError("Set `brokers` under [sources.kafka_sink] in hubbub.toml.")
        return KafkaSink(self.store, self.settings.sources.kafka_sink).run()

    @periodic_jobs
    def _sending_jobs(self) -> Iterator[Job]:
        if self.settings.sources.forward.url:
            yield Job("forward", _SEND_EVERY, self.forward)
        if self.settings.sources.kafka_sink.brokers:
            yield Job("kafka sink", _SEND_EVERY, self.publish)
