"""Compares incoming signals with the ledger: which are new, which are edits, and which are known."""

import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from hubbub.signal import LATEST
from hubbub.store import Store

_ENTRIES = """
SELECT id, toString(type) AS old_type, time AS old_time, version AS old_version, digest AS old_digest, deleted
FROM ledger FINAL PREWHERE code IN (SELECT cityHash64(id) FROM wanted) WHERE id IN wanted
"""


def author_mark(author: str) -> str:
    """A deleted entry under this id keeps out all that the author writes."""
    return f"author:{xxh3_128_hexdigest(author.lower().encode())}"


def reject_mark(raw: str) -> str:
    return f"reject:{xxh3_128_hexdigest(raw.encode(errors='backslashreplace'))}"


def deleted_among(known: pa.Table) -> pa.ChunkedArray:
    return known["id"].filter(known["deleted"].cast(pa.bool_()))


def entries(store: Store, ids: pa.Array | pa.ChunkedArray) -> pa.Table:
    return store.query(_ENTRIES, tables={"wanted": pa.table({"id": ids})})


def fresh(store: Store, signals: pa.Table, *, again: bool = False) -> pa.Table:
    """The signals that should be written, with the `old_type` and `old_time` of what they replace.

    With `again`, the stored version itself counts as fresh, so that it can be analysed anew.
    """
    signals = _one_per_id(signals)
    links = pc.list_flatten(signals["erased_with"])
    authors = pc.unique(signals["author"])
    marks = pa.array(map(author_mark, authors.to_pylist()), pa.string())
    known = entries(store, pa.chunked_array([*signals["id"].chunks, *links.chunks, marks], pa.string()))
    deleted = deleted_among(known)
    old = known.take(pc.index_in(signals["id"], known["id"]))
    version, digest = signals["version"].to_numpy(), signals["digest"].to_numpy()
    old_version = old["old_version"].fill_null(-2).to_numpy()
    old_digest = old["old_digest"].fill_null(0).to_numpy()

    later = (version > old_version) | ((version == old_version) & (digest > old_digest))
    wanted = np.where(version == LATEST, (old_version < 0) | (digest != old_digest), later)
    if again:
        wanted |= ((version == old_version) | (version == LATEST)) & (digest == old_digest)
    wanted &= old["deleted"].fill_null(0).to_numpy() == 0
    embeds_deleted = pc.is_in(links, deleted)
    wanted &= ~pc.is_in(signals["author"], authors.filter(pc.is_in(marks, deleted))).to_numpy()
    wanted[pc.list_parent_indices(signals["erased_with"]).filter(embeds_deleted).to_numpy()] = False

    arrival = np.maximum(old_version + 1, time.time_ns() // 1000)
    signals = signals.append_column("rising_version", pa.array(np.where(version == LATEST, arrival, version)))
    signals = signals.append_column("old_type", old["old_type"]).append_column("old_time", old["old_time"])
    return signals if wanted.all() else signals.filter(wanted)


def _one_per_id(signals: pa.Table) -> pa.Table:
    if pc.count_distinct(signals["id"]).as_py() == len(signals):
        return signals
    version = signals["version"].to_numpy()
    tie_break = np.where(version == LATEST, np.arange(len(signals), dtype=np.uint64), signals["digest"].to_numpy())
    order = np.lexsort((tie_break, version))[::-1]
    codes = signals["id"].combine_chunks().dictionary_encode().indices.to_numpy()
    _, firsts = np.unique(codes[order], return_index=True)
    return signals.take(np.sort(order[firsts]))
