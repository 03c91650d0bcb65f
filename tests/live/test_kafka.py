import json
import socket

import pytest

from hubbub.errors import StoreError, UsageError
from hubbub.pipeline.collecting.saved import PROGRESS, Progress
from hubbub.pipeline.loader import Loader
from hubbub.plugin import Deletion, SourceError
from tests.conftest import missing
from tests.live.reading import eventually
from tests.live.scripted import tick

QUICK = {"session.timeout.ms": "4000", "heartbeat.interval.ms": "200", "fetch.wait.max.ms": "50"}


class Cluster:
    """librdkafka's mock cluster, which lives in this producer and listens on loopback. Topics have 4 partitions."""

    def __init__(self):
        try:
            import confluent_kafka
        except ImportError:
            missing("confluent-kafka")
        self.kafka = confluent_kafka
        self.producer = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
        [broker] = self.producer.list_topics(timeout=30).brokers.values()
        self.brokers = f"{broker.host}:{broker.port}"

    def send(self, topic, messages):
        for key, value in messages:
            self.producer.produce(topic, json.dumps(value) if isinstance(value, dict) else value, key)
        assert self.producer.flush(30) == 0

    def consumer(self, group):
        return self.kafka.Consumer({"bootstrap.servers": self.brokers, "group.id": group, "log_level": 0})

    def committed(self, topic, group):
        consumer = self.consumer(group)
        places = consumer.committed([self.kafka.TopicPartition(topic, n) for n in range(4)], timeout=30)
        consumer.close()
        return sum(max(place.offset, 0) for place in places)

    def read(self, topic, count):
        consumer = self.consumer("reader")
        consumer.assign([self.kafka.TopicPartition(topic, n, 0) for n in range(4)])
        messages = consumer.consume(count, 30)
        assert not consumer.consume(1, 0.3)
        consumer.close()
        return [(message.key().decode(), json.loads(message.value() or "null")) for message in messages]


@pytest.fixture(scope="module")
def cluster():
    return Cluster()


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def values(workspace, source):
    rows = workspace.store.query("SELECT id, metrics['n'] AS n FROM signals WHERE source = {s:String}", {"s": source})
    return sorted((row["id"], row["n"]) for row in rows.to_pylist())


def test_offsets_are_committed_only_after_the_store(space, cluster, monkeypatch):
    def full(*arguments, **options):
        raise StoreError("The disk is full.")

    same = {"metrics": {"n": 7}}
    edits = [("a", {"id": "a", "metrics": {"n": n}}) for n in (5, 9, 1)]
    gone = [("b", {"id": "b", "metrics": {"n": 1}}), ("b", None)]
    cluster.send("meters", [*edits, *gone, (None, same), (None, same), (None, b"{broken")])
    space.add_source("kafka", "meters", name="meters", brokers=cluster.brokers, group="g", option=QUICK)
    with monkeypatch.context() as patch:
        patch.setattr(Loader, "load", full)
        assert space.collect(once=True)[0]["error"] == "The disk is full."
    assert cluster.committed("meters", "g") == 0

    result = space.collect(once=True)[0]
    assert (result["state"], result["rejected"], cluster.committed("meters", "g")) == ("ok", 1, 8)
    stored = values(space, "meters")
    assert stored[0] == ("meters:a", 1) and [n for _, n in stored[1:]] == [7, 7]

    space.add_source("kafka", "meters", name="meters", brokers=cluster.brokers, group="replay", option=QUICK)
    assert space.collect(once=True)[0]["new"] == 0 and values(space, "meters") == stored


def test_messages_of_any_shape_are_read_by_their_id(space, cluster):
    cluster.send(
        "orders", [(None, {"order": n, "n": n, "at": "2026-03-01T10:00:00Z"}) for n in (1, 2)] + [(None, b"?")]
    )
    space.add_source("kafka", "orders", name="orders", brokers=cluster.brokers, id="order", option=QUICK)
    assert space.collect(once=True)[0]["rejected"] == 1
    assert [n for _, n in values(space, "orders")] == [1, 2]


def test_collectors_share_a_topic_and_rebalances_neither_lose_nor_double(space, cluster):
    rounds = []

    def send_round():
        rounds.append(number := len(rounds))
        edits = [(f"k{key}", {"id": f"k{key}", "metrics": {"n": number}}) for key in range(12)]
        cluster.send("busy", [*edits, *[(f"k{key}", {"metrics": {"n": -1}}) for key in range(12)]])

    def both_have_stored():
        send_round()
        return sum(bool(seat.counts.new) for seat in space.store.state.all(PROGRESS, Progress).values()) == 2

    space.add_source("kafka", "busy", name="busy", brokers=cluster.brokers, group="busy", option=QUICK)
    send_round()
    first = space.collector().start()
    try:
        eventually(lambda: send_round() or values(space, "busy"))
        with space.collector():
            eventually(both_have_stored)
            first.stop()
            send_round()
            eventually(lambda: cluster.committed("busy", "busy") == 24 * len(rounds))
    finally:
        first.stop()
    stored = values(space, "busy")
    assert [n for name, n in stored if name.startswith("busy:")] == [rounds[-1]] * 12
    assert len(stored) == 12 + 12 * len(rounds)


def test_absent_brokers_and_stored_secrets_are_named(space, closed_port):
    with pytest.raises(UsageError, match="password_env"):
        space.add_source("kafka", "a", brokers=closed_port, option={"sasl.password": "hunter22"})
    space.add_source("kafka", "a", brokers=closed_port)
    assert f"Kafka at {closed_port}" in space.collect(once=True)[0]["error"]


def test_the_sink_publishes_analyses_and_tombstones_and_catches_up(ws, cluster, closed_port):
    def sink(brokers, options):
        (ws.folder / "hubbub.toml").write_text(f'[sources.kafka_sink]\nbrokers = "{brokers}"\noptions = {options}\n')
        ws.reload_settings()

    ws.put([tick(id="a:1", type="post", text="Late again #acme"), tick(id="a:2", tags={"big": ["x" * 30_000]})])
    sink(closed_port, '{"message.timeout.ms" = 300}')
    with pytest.raises(SourceError, match="Kafka at"):
        ws.publish()
    sink(cluster.brokers, '{"message.max.bytes" = 20000}')
    assert (ws.publish(), ws.publish()) == (2, 0)
    messages = dict(cluster.read("hubbub-signals", 2))
    assert "#acme" in [entity["text"] for entity in messages["a:1"]["entities"]] and "raw" not in messages["a:1"]
    assert messages["a:2"]["too_large"]

    ws.put([Deletion("a:1")])
    assert ws.publish() == 1 and dict(cluster.read("hubbub-signals", 3))["a:1"] is None
