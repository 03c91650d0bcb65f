"""Copies one store into another, and checks the copy."""

from collections.abc import Callable

from hubbub.errors import StoreError
from hubbub.store import Store
from hubbub.store.contents import list_contents
from hubbub.store.writer import writing

_ORIGIN = ("store", "moved_from")


def move(source: Store, target: Store, switch: Callable[[], None], on_table: Callable[[str], None]) -> dict[str, int]:
    """Calls `switch` once every table is verified, and before any further write. Gives each table's rows.

    A move that was cut short starts again. A target that holds another workspace is refused.
    """
    origin = str(source.folder)
    if target.state.get(*_ORIGIN, str) != origin and target.value("SELECT count() FROM ledger"):
        raise StoreError("That database already holds signals. Name an empty one.")
    target.state.put(*_ORIGIN, origin)
    target.define("ALTER TABLE state DELETE WHERE kind != 'store' SETTINGS mutations_sync = 2")
    with writing(source):
        tables = [contents.measured(source) for contents in list_contents(source)]
        for contents in tables:
            on_table(contents.table)
            contents.write(target, contents.read(source))
        switch()
        target.state.delete(*_ORIGIN)
    return {contents.table: contents.rows for contents in tables}
