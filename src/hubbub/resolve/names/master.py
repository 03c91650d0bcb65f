"""The master lists in the store, and their index."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec
import pyarrow as pa

from hubbub.resolve.names.keys import Identity, Key
from hubbub.resolve.names.lists import Listing
from hubbub.resolve.names.matching import Matcher, blocks_for
from hubbub.resolve.names.records import Record, join_lists, symbols
from hubbub.resolve.tables import ATTRIBUTES, select_among, tuples, write
from hubbub.store import Store

LISTS = "master_list"
_TEXT = pa.string()
_BLOCKS = """
SELECT block, records FROM master_blocks WHERE block IN $values AND version = (SELECT max(version) FROM master_blocks)
"""


def read_lists(store: Store) -> dict[str, list[Listing]]:
    return store.state.all(LISTS, list[Listing])


def index_lists(store: Store, preferred: Sequence[str]) -> None:
    records = join_lists(read_lists(store), preferred)
    # The empty rows carry the new version even when no list is left.
    blocks: dict[str, list[Record]] = defaultdict(list, {"": []})
    for record in records:
        for block in record.blocks():
            blocks[block].append(record)
    rows = [(block, msgspec.json.encode(held)) for block, held in blocks.items()]
    write(store, "master_blocks", {"block": _TEXT, "records": _TEXT}, rows)
    write(
        store,
        "master_symbols",
        {"symbol": _TEXT, "name": _TEXT, "ticker": _TEXT, "attributes": ATTRIBUTES},
        [("", "", "", ()), *((symbol, *identity[:3]) for symbol, identity in symbols(records, preferred))],
    )


def matcher_for(store: Store, keys: Collection[Key], preferred: Sequence[str]) -> Matcher:
    """Reads only the part of the lists that these keys could match."""
    blocks, found = {}, {}
    if wanted := {block for key in keys if key.type != "cashtag" for block in blocks_for(key)} - {""}:
        rows = tuples(select_among(store, _BLOCKS, wanted))
        blocks = {block: msgspec.json.decode(records, type=list[Record]) for block, records in rows}
    if cashtags := {key.text.lstrip("$") for key in keys if key.type == "cashtag"}:
        rows = tuples(select_among(store, "SELECT * FROM symbol_map WHERE symbol IN $values", cashtags))
        found = {symbol: Identity(name, ticker, tuple(more), True) for symbol, name, ticker, more in rows}
    return Matcher(blocks, found, preferred)
