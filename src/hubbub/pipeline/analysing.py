"""The work that a worker does. Everything it needs to know arrives in a `Setup`."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import pyarrow as pa

from hubbub.analysis import TITLE, Analysis, Entity, Fact
from hubbub.pipeline.rows import analysis_columns
from hubbub.settings import Settings
from hubbub.signal import Signal, Stated, table_signals
from hubbub.text.corrections import CORRECTED, CORRECTIONS

if TYPE_CHECKING:
    from hubbub.resolve.settle import Settler
    from hubbub.text.analyser import Analyser

# The workspace's files that change what analysis finds.
RULE_FOLDERS = ("packs", "places", "model")
# Any analyser that works can read this.
GREETING = Signal(id="", source="", type="post", text="Hello")


class Setup(msgspec.Struct, frozen=True):
    folder: str
    settings: str
    # Changes with the rule files, so that a long-lived worker loads them again.
    stamp: int

    @classmethod
    def of(cls, folder: Path, settings: Settings) -> "Setup":
        files = sorted(path for name in RULE_FOLDERS for path in (folder / name).rglob("*"))
        stamp = hash(tuple(path.stat().st_mtime_ns for path in files))
        return cls(str(folder), settings.model_dump_json(exclude_defaults=True), stamp)


@lru_cache(maxsize=2)
def _steps(setup: Setup) -> "tuple[Analyser, Settler]":
    # Imported here, because a process that only hands out the work needs none of them.
    from hubbub.resolve.settle import Settler
    from hubbub.text.analyser import Analyser
    from hubbub.text.choosing import chosen_model

    folder, settings = Path(setup.folder), Settings.model_validate_json(setup.settings)
    return Analyser(chosen_model(folder, settings.analysis), folder, settings), Settler(folder, settings)


@lru_cache(maxsize=2)
def reads_raw(setup: Setup) -> bool:
    """Only a pack's fields can look at a signal's `raw` record."""
    from hubbub.packs import active_packs
    from hubbub.text.rules.rulebook import Rulebook

    return bool(Rulebook(active_packs(Path(setup.folder), Settings.model_validate_json(setup.settings))).fields)


def analyse_signals(setup: Setup, signals: list[Signal]) -> list[Analysis]:
    analyser, settler = _steps(setup)
    analyses = analyser.analyse_many(signals)
    for signal, analysis in zip(signals, analyses, strict=True):
        if signal.stated:
            _add_stated(analysis, signal.stated)
        for label in signal.tags.get(CORRECTED, ()):
            analysis.sentiment = CORRECTIONS.get(label, analysis.sentiment)
        settler.settle(signal, analysis)
    return analyses


def analyse_texts(setup: Setup, texts: list[str]) -> bytes:
    """As MessagePack, which is several times cheaper than a pickle for the process that gathers them."""
    signals = [Signal(id="", source="", type="post", text=text) for text in texts]
    return msgspec.msgpack.encode(analyse_signals(setup, signals))


def analyse_table(setup: Setup, table: pa.Table) -> pa.Table:
    signals = table_signals(table)
    return analysis_columns(signals, analyse_signals(setup, signals))


def _add_stated(analysis: Analysis, stated: Stated) -> None:
    label = analysis.sentiment.label if analysis.sentiment else None
    analysis.entities += [
        Entity(text=text, type=kind, start=0, end=0, sentiment=label, paragraph=TITLE, sentence=TITLE)
        for kind, text in stated.entities
    ]
    index_of = {entity.text: index for index, entity in enumerate(analysis.entities)}
    for kind, roles in stated.facts:
        mentions = {role: index_of[text] for role, text in roles.items() if text in index_of}
        analysis.facts.append(
            Fact(
                type=kind,
                roles=roles,
                mentions=mentions,
                status="done",
                sentence_text="",
                paragraph=TITLE,
                sentence=TITLE,
            )
        )
