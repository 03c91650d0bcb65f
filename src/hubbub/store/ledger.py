"""Compares incoming signals with the ledger: which are new, which are edits, and which are known."""

import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.signal import LATEST
from hubbub.store import Store

_ENTRIES = """
SELECT id, toString(type) AS old_type, time AS old_time, version AS old_version, digest AS old_digest, deleted
FROM ledger FINAL WHERE id IN wanted
"""


def entries(store: Store, ids: pa.Array | pa.ChunkedArray) -> pa.Table:
    return store.query(_ENTRIES, tables={"wanted": pa.table({"id": ids})})


def fresh(store: Store, signals: pa.Table, *, again: bool = False) -> pa.Table:
    """The signals that should be written, with the `old_type` and `old_time` of what they replace.

    With `again`, the stored version itself counts as fresh, so that it can be analysed anew.
    """
    signals = _one_per_id(signals)
    links = pc.list_flatten(signals["erased_with"])
    known = entries(store, pa.chunked_array([*signals["id"].chunks, *links.chunks], pa.string()))
    old = known.take(pc.index_in(signals["id"], known["id"]))
    version, digest = signals["version"].to_numpy(), signals["digest"].to_numpy()
    old_version = old["old_version"].fill_null(-2).to_numpy()
    old_digest = old["old_digest"].fill_null(0).to_numpy()

    later = (version > old_version) | ((version == old_version) & (digest > old_digest))
    wanted = np.where(version == LATEST, (old_version < 0) | (digest != old_digest), later)
    if again:
        wanted |= ((version == old_version) | (version == LATEST)) & (digest == old_digest)
    wanted &= old["deleted"].fill_null(0).to_numpy() == 0
    embeds_deleted = pc.is_in(links, known.filter(pc.field("deleted") == 1)["id"])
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
