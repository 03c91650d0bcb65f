"""A test kit: checks that a reader can be replayed and resumed."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
import pyarrow as pa

from hubbub.signal import Deletion, Signal, table_signals
from hubbub.sources.context import Context
from hubbub.sources.reader import Checkpoint, Reader

_RESUMPTIONS = 25
# What a read comes to: a signal's or a deletion's id, with the version and content that decide if it is an edit.
_Facts = set[tuple[str, Any]]


def check_reader(
    reader: type[Reader[Any]],
    target: str,
    *,
    grow: Callable[[], object] | None = None,
    context: Callable[[], Context] = lambda: Context(once=True),
    **settings: Any,
) -> list[Signal]:
    """Reads `target` several times, so its data must stand still meanwhile. Returns the signals that it has.

    Raises AssertionError if ids or contents differ between reads, or if resuming from a checkpoint would lose
    a record. `grow` adds data to the target, to check that the last cursor finds it.
    """

    def read(cursor: Any) -> list[Signal | Deletion | Checkpoint]:
        return _listed(reader(reader.Settings(target=target, **settings), context()).read(cursor))

    first = read(None)
    signals = [item for item in first if isinstance(item, Signal)]
    _require(bool(signals), "The reader gave no signal, so there is nothing to check.")
    _check_signals(signals)
    everything = _facts(first)
    _require_none(everything ^ _facts(read(None)), "A second read gave other ids or contents")

    marks = [(place, item) for place, item in enumerate(first) if isinstance(item, Checkpoint)]
    for place, mark in marks[:: -(len(marks) // _RESUMPTIONS + 1)]:
        resumed = _facts(read(mark.cursor))
        _require_none(everything - _facts(first[:place]) - resumed, f"Resuming from {mark.cursor!r} loses")
        _require_none(resumed - everything, f"Resuming from {mark.cursor!r} gives other ids or contents")
    if grow:
        grow()
        added = _facts(read(None)) - everything
        _require(bool(added), "`grow` added nothing that a read from the start finds.")
        _require_none(added - _facts(read(marks[-1][1].cursor if marks else None)), "The last cursor misses")
    return signals


def _listed(items: Iterable[Any]) -> list[Signal | Deletion | Checkpoint]:
    found: list[Signal | Deletion | Checkpoint] = []
    for item in items:
        if isinstance(item, pa.Table):
            found += table_signals(item)
        elif isinstance(item, Checkpoint):
            try:
                found.append(Checkpoint(msgspec.json.decode(msgspec.json.encode(item.cursor))))
            except TypeError as error:
                raise AssertionError(f"A cursor must be JSON: {error}") from None
        elif isinstance(item, Signal | Deletion):
            found.append(item)
    return found


def _check_signals(signals: list[Signal]) -> None:
    contents: dict[tuple[str, int], int] = {}
    for signal in signals:
        _require(":" in str(signal.id), f"The id {signal.id!r} needs a namespace, as in tickets:17.")
        _require(not signal.time or bool(signal.time.tzinfo), f"The time of {signal.id} has no zone.")
        same = contents.setdefault((signal.id, signal.version), signal.digest()) == signal.digest()
        _require(same or signal.version < 0, f"Different signals share the id {signal.id} and its version.")


def _facts(items: Iterable[Signal | Deletion | Checkpoint]) -> _Facts:
    return {
        (item.id, (item.version, item.time, item.digest()) if isinstance(item, Signal) else "deleted")
        for item in items
        if not isinstance(item, Checkpoint)
    }


def _require_none(facts: _Facts, message: str) -> None:
    _require(not facts, f"{message}: {', '.join(sorted({name for name, _ in facts})[:5])}")


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise AssertionError(message)
