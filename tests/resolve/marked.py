"""Texts with their mentions marked, as in `[Ada Quill/person]`, so that no test here depends on the model."""

import re
from pathlib import Path

import pyarrow as pa

from hubbub.analysis import TITLE, Analysis, Entity, Topic
from hubbub.pipeline.rows import analysis_columns
from hubbub.resolve.refresh import refresh
from hubbub.resolve.settle import Settler
from hubbub.settings import Settings
from hubbub.signal import Signal, signal_table
from hubbub.store.writer import write_signals

_MARK = re.compile(r"\[([^\]]+?)(?:/([a-z]+))?\]")


def _unmark(marked, paragraph, analysis):
    for mark in _MARK.finditer(marked):
        start = len(_MARK.sub(r"\1", marked[: mark.start()]))
        where = {"text": mark[1], "start": start, "end": start + len(mark[1]), "paragraph": paragraph, "sentence": 0}
        if mark[2] == "topic":
            analysis.topics.append(
                Topic(**where, sentiment="neutral", strength="none", opinion="", key=mark[1].lower())
            )
        else:
            kind = mark[2] or {"$": "cashtag", "#": "hashtag", "@": "handle"}.get(mark[1][0], "organization")
            analysis.entities.append(Entity(**where, type=kind, sentiment="neutral"))
    return _MARK.sub(r"\1", marked)


def unsettled(marked, title="", **fields):
    analysis = Analysis(
        lang="en", sentiment=None, sarcastic=False, intents=[], entities=[], topics=[], facts=[], model="marked"
    )
    fields = {"id": title + marked, "source": "test", "type": "post"} | fields
    return Signal(title=_unmark(title, TITLE, analysis), text=_unmark(marked, 0, analysis), **fields), analysis


def settled(marked, title="", workspace=None, **fields):
    signal, analysis = unsettled(marked, title, **fields)
    settler = Settler(workspace.folder, workspace.settings) if workspace else Settler(Path("none"), Settings())
    settler.settle(signal, analysis)
    return signal, analysis


def entities(marked, title="", **options):
    return settled(marked, title, **options)[1].entities


def store(ws, *texts):
    """One batch of marked texts, or of results of `settled`."""
    signals, analyses = map(
        list, zip(*(settled(text) if isinstance(text, str) else text for text in texts), strict=True)
    )
    given, found = signal_table(signals), analysis_columns(signals, analyses)
    rows = pa.table({name: table[name] for table in (given, found) for name in table.column_names})
    write_signals(ws.store, rows, before=lambda fresh: refresh(ws.store, ws.folder, ws.settings, fresh))


def column_by_text(ws, view, column):
    rows = ws.store.sandboxed(f"SELECT text, {column} AS value FROM {view}").to_pylist()
    return {row["text"]: row["value"] for row in rows}


def empty(ws):
    """Quicker than a new workspace."""
    for table in ("signal_rows", "ledger", "name_keys", "topic_keys", "story_prints"):
        ws.store.command(f"TRUNCATE TABLE {table}")
