import threading
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.pipeline.group_commit import GroupCommit
from hubbub.plugin import Deletion, Reject
from tests.live.scripted import tick


def together(workspace, writes, fails=lambda records: False):
    """Submits them while another write is under way. Returns their futures, and how many loads they took."""
    entered, gate, loads = threading.Event(), threading.Event(), []

    class Gated:
        def load(self, records):
            loads.append(records)
            entered.set()
            gate.wait()
            if fails(records):
                raise ValueError("poison")
            return workspace.loader().load(records)

    commit = GroupCommit(workspace.store, Gated)
    commit.submit([])
    entered.wait()
    futures = [commit.submit(records) for records in writes]
    gate.set()
    for future in futures:
        future.exception()
    return futures, len(loads) - 1


def test_writers_share_one_load_and_each_gets_its_own_counts(space):
    known, edited, doomed, closed = tick(), tick(), tick(), tick(id="closed:1")
    space.put([known, edited, doomed, closed])
    writes = [
        [tick(), tick(), known],
        [tick(id=edited.id, version=5)],
        [Deletion(doomed.id), Reject("test", "1", "Broken.")],
        [Deletion(doomed.id)],
        [Deletion("closed:", prefix=True)],
        [],
    ]
    futures, loads = together(space, writes)
    counts = [future.result() for future in futures]
    assert loads == 1
    assert [(c.new, c.updated, c.known, c.deleted, c.rejected) for c in counts] == [
        (2, 0, 1, 0, 0),
        (0, 1, 0, 0, 0),
        (0, 0, 0, 1, 1),
        (0, 0, 1, 0, 0),
        (0, 0, 0, 1, 0),
        (0, 0, 0, 0, 0),
    ]


def test_one_writers_fault_fails_no_other(space):
    poison = Deletion("test:poison")
    (good, bad), _ = together(space, [[tick()], [poison]], lambda records: any(one is poison for one in records))
    assert good.result().new == 1
    with pytest.raises(ValueError, match="poison"):
        bad.result()
    futures, _ = together(space, [[tick()], [tick(time=datetime(1500, 1, 1, tzinfo=UTC)), tick()], [tick()]])
    assert [(future.result().new, future.result().rejected) for future in futures] == [(1, 0), (1, 1), (1, 0)]


@settings(max_examples=8)
@given(st.lists(st.lists(st.integers(0, 9), max_size=6), min_size=2, max_size=5))
def test_each_id_is_new_to_exactly_one_writer(space, writes):
    source = uuid4().hex
    futures, _ = together(space, [[tick(id=f"{source}:{n}", source=source) for n in write] for write in writes])
    distinct = len({number for write in writes for number in write})
    assert sum(future.result().new for future in futures) == distinct
    assert [future.result().new + future.result().known for future in futures] == list(map(len, writes))
    assert space.store.value("SELECT count() FROM signals WHERE source = {s:String}", {"s": source}) == distinct
