"""Running readers without a collector."""

import json
import time

from hubbub.signal import Deletion, Signal
from hubbub.sources.network import SourceError
from hubbub.sources.plugins import reader_class
from hubbub.sources.reader import Checkpoint
from tests.fixtures.service import quick_context


def reader(kind, target, once=False, **settings):
    found = reader_class(kind)
    return found(found.Settings(target=target, **settings), quick_context(once=once))


def failing_poll(source, cursor=None):
    """The records and the cursor from before the error, and the error."""
    records = []
    try:
        for item in source.read(cursor):
            if isinstance(item, Checkpoint):
                cursor = json.loads(json.dumps(item.cursor))
            else:
                records.append(item)
    except SourceError as error:
        return records, cursor, error
    raise AssertionError("The poll did not fail.")


def signals(records):
    return [record for record in records if isinstance(record, Signal)]


def ids(records):
    return {signal.id for signal in signals(records)}


def deleted(records):
    return {record.id for record in records if isinstance(record, Deletion)}


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return result
