"""Adds to an analysis what its own text settles about which things it mentions."""

import re
from functools import partial
from itertools import pairwise
from pathlib import Path

from hubbub.analysis import TITLE, Analysis, Entity
from hubbub.resolve.credits import credit_spans, outlet_spans
from hubbub.resolve.fingerprints import fingerprint
from hubbub.resolve.names.forms import ADDRESSES
from hubbub.resolve.names.keys import Key
from hubbub.resolve.names.linking import is_no_name, link_names
from hubbub.resolve.names.spans import NAME_TYPES, REPEATS, complete_companies, join_fragments
from hubbub.resolve.places.gazetteer import Kind, Place
from hubbub.resolve.places.locating import Locator
from hubbub.resolve.salience import weigh
from hubbub.settings import Settings
from hubbub.signal import Signal
from hubbub.text.sentences import split_sentences
from hubbub.text.words import split_words

_ADDRESS = re.compile(rf"\b(?:{'|'.join(word.title() for word in ADDRESSES)})\.? $")
_CASES = {"hashtag": str.lower, "handle": str.lower, "cashtag": str.upper}


class Settler:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._locator = Locator(folder, settings.names.countries)

    def settle(self, signal: Signal, analysis: Analysis) -> None:
        # These hold entities by their `id`.
        tickers: dict[int, str] = {}
        places: dict[int, Place] = {}
        for text, is_title in ((signal.title, True), (signal.text, False)):
            if text:
                _drop_pieces(analysis, join_fragments(text, _entities_of(analysis, is_title)))
                add = partial(_add_entity, analysis, text, is_title)
                tickers |= complete_companies(text, _entities_of(analysis, is_title), add)
                for start, end, place in self._locator.spelt_out(text):
                    if entity := _claim(analysis, is_title, start, end, place, add):
                        places[id(entity)] = place
        spans = credit_spans(signal.text)
        credits = _credited(signal.text, analysis, spans)
        entities = analysis.entities
        _give_keys(signal, [entity for entity in entities if id(entity) not in places], tickers, credits)
        analysis.location = self._locator.locate(signal, entities, places, credits)
        weigh([entity for entity in entities if id(entity) not in credits])
        analysis.fingerprint = fingerprint(signal, spans)


def _entities_of(analysis: Analysis, is_title: bool) -> list[Entity]:
    return [entity for entity in analysis.entities if entity.end and (entity.paragraph == TITLE) == is_title]


def _drop_pieces(analysis: Analysis, joined: list[tuple[Entity, Entity]]) -> None:
    if not joined:
        return
    whole_of, before = {id(piece): whole for piece, whole in joined}, analysis.entities
    analysis.entities = [entity for entity in before if id(entity) not in whole_of]
    index_of = {id(entity): index for index, entity in enumerate(analysis.entities)}
    moved = [index_of[id(whole_of.get(id(entity), entity))] for entity in before]
    for fact in analysis.facts:
        fact.mentions = {role: moved[index] for role, index in fact.mentions.items()}


def _add_entity(analysis: Analysis, text: str, is_title: bool, kind: str, start: int, end: int) -> Entity:
    paragraph = sentence = TITLE
    if not is_title:
        sentences = split_sentences(text, split_words(text[:end]))
        paragraph, sentence = sentences[-1].paragraph, len(sentences) - 1
    entity = Entity(
        text=text[start:end],
        type=kind,
        start=start,
        end=end,
        sentiment="neutral" if analysis.sentiment else None,
        paragraph=paragraph,
        sentence=sentence,
    )
    analysis.entities.append(entity)
    return entity


def _claim(
    analysis: Analysis, is_title: bool, start: int, end: int, place: Place, add: partial[Entity]
) -> Entity | None:
    """The entity for a place that was found by its spelling, unless those words are part of another name."""
    touched = [one for one in _entities_of(analysis, is_title) if one.start < end and one.end > start]
    if not touched:
        return add("place", start, end)
    entity = touched[0]
    if entity.name or entity.type not in NAME_TYPES:
        return None
    exact = entity.start >= start and entity.end <= end
    if len(touched) == 1 and exact:
        whole = add.args[1][start:end]
        entity.type, entity.text, entity.start, entity.end = "place", whole, start, end
        return entity
    if entity.type == "place" and entity.lat is None and place.kind == Kind.OWN:
        return entity
    # The model reads "SYD-MEL" as one name.
    return add("place", start, end) if place.kind != Kind.OWN and entity.text.isupper() else None


def _credited(text: str, analysis: Analysis, spans: list[tuple[int, int]]) -> set[int]:
    if not analysis.entities:
        return set()
    spans = spans + outlet_spans(text)
    return {
        id(entity)
        for entity in (_entities_of(analysis, False) if spans else ())
        if any(start < entity.end <= end + 1 or start <= entity.start < end for start, end in spans)
    }


def _give_keys(signal: Signal, entities: list[Entity], tickers: dict[int, str], credits: set[int]) -> None:
    names, addressed = [], set()
    for entity in entities:
        if entity.name:
            entity.key = str(Key(entity.type, entity.name, entity.ticker or tickers.get(id(entity), ""), fixed=True))
            continue
        text = _CASES.get(entity.type, str)(entity.text)
        entity.key = str(Key(entity.type, text))
        if entity.type in NAME_TYPES and id(entity) not in credits and tickers.get(id(entity)) != REPEATS:
            names.append(entity)
            whole = signal.title if entity.paragraph == TITLE else signal.text
            if _ADDRESS.search(whole, max(0, entity.start - 7), entity.start):
                addressed.add(id(entity))
    if names:
        link_names(names, tickers, addressed)
    # A stray "New" or "Group" names nothing.
    credits.update(id(entity) for entity in names if is_no_name(entity.key))
    for before, entity in pairwise(entities):
        if tickers.get(id(entity)) == REPEATS:
            entity.key = before.key
            credits.add(id(entity))
