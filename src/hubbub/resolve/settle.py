"""Adds to an analysis what its own text settles about which things it mentions."""

import re
from pathlib import Path

from hubbub.analysis import TITLE, Analysis, Entity
from hubbub.resolve.credits import credit_spans, outlet_spans
from hubbub.resolve.fingerprints import fingerprint
from hubbub.resolve.mending import Passage
from hubbub.resolve.names.forms import ADDRESSES
from hubbub.resolve.names.keys import Key
from hubbub.resolve.names.linking import is_no_name, link_names
from hubbub.resolve.names.spans import add_legal_forms, join_fragments, read_tickers
from hubbub.resolve.places.gazetteer import Place
from hubbub.resolve.places.locating import Locator
from hubbub.resolve.salience import weigh
from hubbub.settings import Settings
from hubbub.signal import Signal
from hubbub.text.heads import ENTITY_TYPES
from hubbub.text.words import Span

_ADDRESS = re.compile(rf"\b(?:{'|'.join(word.title() for word in ADDRESSES)})\.? $")
_LONGEST_ADDRESS = 7
_TRAILING_CODE = re.compile(r"[ (]+[A-Z0-9][\w.]*$")
_CASES = {"hashtag": str.lower, "handle": str.lower, "cashtag": str.upper}


class Settler:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._locator = Locator(folder, settings.names.countries)

    def settle(self, signal: Signal, analysis: Analysis) -> None:
        # These hold entities by their `id`.
        tickers: dict[int, str] = {}
        places: dict[int, Place] = {}
        body = Passage(signal.text, False, analysis)
        for passage in (Passage(signal.title, True, analysis), body) if signal.title else (body,):
            join_fragments(passage)
            add_legal_forms(passage)
            tickers |= read_tickers(passage)
            places |= self._locator.claim_spelt_out(passage)
        if tickers:
            _trim_roles(analysis, tickers)
        spans = credit_spans(signal.text)
        credits = _credited(body, spans)
        entities = analysis.entities
        names = _give_keys([entity for entity in entities if id(entity) not in places], tickers, credits)
        if names:
            link_names(names, tickers, {id(entity) for entity in names if _is_addressed(signal, entity)})
            # A stray "New" or "Group" counts for no more than a credit does.
            credits.update(id(entity) for entity in names if is_no_name(entity.key))
        analysis.location = self._locator.locate(signal, entities, places, credits)
        weigh([entity for entity in entities if id(entity) not in credits])
        analysis.fingerprint = fingerprint(signal, spans)


def _trim_roles(analysis: Analysis, tickers: dict[int, str]) -> None:
    """A role may have run on into its company's ticker, as the mention had."""
    for fact in analysis.facts:
        for role, index in fact.mentions.items():
            entity, written = analysis.entities[index], fact.roles.get(role, "")
            if id(entity) in tickers and _TRAILING_CODE.sub("", written) == entity.text:
                fact.roles[role] = entity.text


def _credited(body: Passage, spans: list[Span]) -> set[int]:
    if not body.entities:
        return set()
    return {id(entity) for start, end in spans + outlet_spans(body.text) for entity in body.touching(start, end)}


def _give_keys(entities: list[Entity], tickers: dict[int, str], credits: set[int]) -> list[Entity]:
    """Returns the names, whose keys the rest of the text may improve."""
    names = []
    for entity in entities:
        if entity.name:
            entity.key = str(Key(entity.type, entity.name, entity.ticker or tickers.get(id(entity), ""), fixed=True))
        else:
            entity.key = str(Key(entity.type, _CASES.get(entity.type, str)(entity.text)))
            if entity.type in ENTITY_TYPES and id(entity) not in credits:
                names.append(entity)
    return names


def _is_addressed(signal: Signal, entity: Entity) -> bool:
    text = signal.title if entity.paragraph == TITLE else signal.text
    return bool(_ADDRESS.search(text, max(0, entity.start - _LONGEST_ADDRESS), entity.start))
