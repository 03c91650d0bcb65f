"""A Kafka topic, read in a consumer group."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import uuid4

import msgspec
from pydantic import Field

from hubbub.errors import HubbubError, UsageError
from hubbub.signal import LATEST, Record, Reject, Signal
from hubbub.sources.context import Context
from hubbub.sources.live.rows import RowSettings, checked, read_options
from hubbub.sources.network.kafka import kafka_error, library, open_client, require_no_secrets
from hubbub.sources.pushed import Push
from hubbub.sources.reader import Checkpoint, Reader, SecretVariable
from hubbub.sources.times import EPOCH

_AT_ONCE = 2_000
# In seconds.
_POLL, _HEARTBEAT, _HANDOVER_PATIENCE, _JOIN_PATIENCE = 0.2, 5, 30, 120
_OFFSET_BITS = 20


class KafkaSettings(RowSettings):
    target: str = Field(pattern=r"^[\w.-]+$", description="The topic.")
    brokers: str = Field(min_length=1, description="The brokers, as host:port with commas between them.")
    group: str = Field(default="", description="The consumer group. Default: one for this workspace and source.")
    option: dict[str, str] = Field(default={}, description="A librdkafka property, such as security.protocol=SSL.")
    password_env: SecretVariable = Field(default="", description="The variable with the SASL password.")


class KafkaReader(Reader[KafkaSettings]):
    """JSON messages of a Kafka topic, shared among all collectors by a consumer group."""

    shared = True
    adjustable = ("brokers", "option")

    def __init__(self, settings: KafkaSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._changed = threading.Condition()
        # By partition, the offset after the last message that was read, stored and committed in this run.
        self._read: dict[str, int] = {}
        self._stored: dict[str, int] = {}
        self._committed: dict[str, int] = {}
        self._behind: set[int] | None = None
        self._fault: Any = None

    @property
    def streams(self) -> bool:
        return not self.context.once

    def prepare(self) -> list[KafkaSettings]:
        from hubbub.sources.tables.mapping import read_mapping

        library()
        require_no_secrets(self.settings.option)
        settings = checked(self.settings)
        shaped = settings.mapping or settings.time or settings.text or settings.keep
        if shaped and not (settings.id or (settings.mapping and read_mapping(settings.mapping).id)):
            raise UsageError("Messages of your own shape need an id: give --id, or a mapping that has one.")
        return [settings]

    def stored(self, cursor: dict[str, int]) -> None:
        with self._changed:
            self._stored = cursor
            self._changed.notify_all()

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        """The place to resume from is the group's, which Kafka keeps."""
        self._read, self._stored, self._committed, self._behind, self._fault = {}, {}, {}, None, None
        settings, kafka = self.settings, library()
        fixed = {"enable.auto.commit": False, "enable.partition.eof": True, "error_cb": self._note_fault}
        options = {"group.id": self._group(), "auto.offset.reset": "earliest"} | settings.option
        consumer = open_client("Consumer", settings.brokers, options, settings.password_env, fixed)
        try:
            consumer.subscribe([settings.target], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._lost)
            yield from self._consume(consumer)
        except kafka.KafkaException as error:
            raise kafka_error(settings.brokers, error.args[0]) from None
        finally:
            self._commit(consumer)
            self._read = {}  # so that closing waits for nothing
            consumer.close()

    def _consume(self, consumer: Any) -> Iterator[Record | Checkpoint]:
        kafka = library()
        began = heard = time.monotonic()
        while not (self.context.once and self._behind == set()):
            self.context.sleep(0)
            messages = []
            for message in consumer.consume(_AT_ONCE, _POLL):
                if not (fault := message.error()):
                    messages.append(message)
                elif fault.code() != kafka.KafkaError._PARTITION_EOF:
                    self._fault = fault
                elif self._behind:
                    self._behind.discard(message.partition())
            if messages or (self._behind is not None and time.monotonic() - heard > _HEARTBEAT):
                yield from (
                    self._rows(messages) if self.settings.id or self.settings.mapping else self._signals(messages)
                )
                self._read = self._read | {str(message.partition()): message.offset() + 1 for message in messages}
                heard = time.monotonic()
                yield Checkpoint(self._read)
            self._commit(consumer)
            if self._behind is None and time.monotonic() - began > _JOIN_PATIENCE:
                self._fault = self._fault or kafka.KafkaError(kafka.KafkaError._TIMED_OUT, "the group cannot be joined")
            if self._fault:
                raise kafka.KafkaException(self._fault)
        while not self._all_stored(_POLL):
            yield Checkpoint(self._read)  # which ends this reader if the write has failed

    def _signals(self, messages: list[Any]) -> Iterator[Record]:
        """Messages have the form of POST /api/signals. One with a key and no value deletes that id."""
        for message in messages:
            position, sent = _position(message), max(message.timestamp()[1], 0)
            body = message.value()
            if body is None and message.key():
                body = msgspec.json.encode({"id": message.key().decode(errors="replace"), "deleted": True})
            try:
                records = Push(self.context.name, self.settings.zone or self.context.zone, f"{position} {sent}").read(
                    body or b""
                )
            except HubbubError as error:
                records = [Reject(self.context.name, position, str(error))]
            for record in records:
                if isinstance(record, Reject):
                    record = msgspec.structs.replace(record, position=position)
                elif isinstance(record, Signal) and record.version == LATEST and sent:
                    # Not the order of arrival, which two collectors could get the wrong way round.
                    record.version = sent << _OFFSET_BITS | message.offset() % (1 << _OFFSET_BITS)
                    record.time = record.time or EPOCH + timedelta(milliseconds=sent)
                yield record

    def _rows(self, messages: list[Any]) -> Iterator[Record]:
        from hubbub.sources.tables import read_objects

        objects = []
        for message in messages:
            try:
                objects.append((_position(message), msgspec.json.decode(message.value() or b"")))
            except (ValueError, RecursionError):
                raw = (message.value() or b"").decode(errors="replace")
                yield Reject(self.context.name, _position(message), "This message is not JSON.", raw)
        # One by one if the batch as a whole is refused, so that a bad message cannot block the topic.
        options, parts = read_options(self.settings, self.context), [objects] if objects else []
        for part in parts:
            try:
                yield from list(read_objects(part, self.context.name, options))
            except HubbubError as error:
                if len(part) > 1:
                    parts += [[one] for one in part]
                else:
                    yield Reject(self.context.name, part[0][0], str(error), msgspec.json.encode(part[0][1]).decode())

    def _assigned(self, consumer: Any, partitions: list[Any]) -> None:
        self._behind = (self._behind or set()) | {partition.partition for partition in partitions}

    def _revoked(self, consumer: Any, partitions: list[Any]) -> None:
        """Hands over in good order, so that the next owner starts where this one stopped."""
        self._all_stored(_HANDOVER_PATIENCE)
        self._commit(consumer)
        self._lost(consumer, partitions)

    def _lost(self, consumer: Any, partitions: list[Any]) -> None:
        if self._behind is not None:
            self._behind = self._behind - {partition.partition for partition in partitions} or None

    def _all_stored(self, patience: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._read or self._stored == self._read, patience)

    def _commit(self, consumer: Any) -> None:
        kafka, stored = library(), self._stored
        offsets = [
            kafka.TopicPartition(self.settings.target, int(partition), offset)
            for partition, offset in stored.items()
            if self._committed.get(partition) != offset
        ]
        # A commit that fails, as during a rebalance, only means that some messages are read again.
        with suppress(kafka.KafkaException):
            ours = {partition.partition for partition in consumer.assignment()} if offsets else set()
            if offsets := [offset for offset in offsets if offset.partition in ours]:
                consumer.commit(offsets=offsets, asynchronous=False)
            self._committed = stored

    def _note_fault(self, fault: Any) -> None:
        errors = library().KafkaError
        if fault.fatal() or fault.code() in (errors._ALL_BROKERS_DOWN, errors._AUTHENTICATION):
            self._fault = self._fault or fault

    def _group(self) -> str:
        """Two workspaces in one group would each get only a part of the topic."""
        if self.settings.group or not (store := self.context.store):
            return self.settings.group or "hubbub"
        with store.lock("kafka"):
            if not (workspace := store.state.get("kafka", "workspace", str)):
                store.state.put("kafka", "workspace", workspace := uuid4().hex[:12])
        return f"hubbub-{workspace}-{self.context.name}"


def _position(message: Any) -> str:
    return f"{message.topic()} partition {message.partition()} offset {message.offset()}"
