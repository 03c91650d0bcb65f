"""Completes companies' mentions from what follows them: the rest of the name, or a ticker."""

import re

from hubbub.analysis import Entity
from hubbub.resolve.mending import Passage
from hubbub.resolve.names.forms import company
from hubbub.resolve.names.tickers import tickers_in
from hubbub.text.heads import ENTITY_TYPES

_LEGAL_FORM = re.compile(
    r"(?:['’]s(?= (?:Inc|Corp|Cos?)\b))?"
    r"(?:(?: Group| Holdings?)*(?:,? (?:Inc|Corp(?:oration)?|Ltd|Limited|Pty|P[Ll][Cc]|plc|LLC|AG|NV|GmbH|SpA)"
    r"| (?:& )?Co| SA| S\.A\.| N\.V\.)(?![\w-]))+"
)
_BEFORE_TICKER = re.compile(r"\.?(?: ?['’]s?)?\s*[(\[<]?\s*")
_TICKER_FOLLOWS = re.compile(r" ?(?:\( ?)?[A-Z]{2,}\.[A-Z]{1,2}\b")
_CAPITALISED = r"[A-Z0-9][\w&.'’-]*"
_NAME_BEFORE_TICKER = re.compile(rf"(?<!\S)(?:The )?({_CAPITALISED}(?: (?:(?:of|&) )?{_CAPITALISED}){{0,5}}) ?\( ?$")
_LONGEST_NAME = 80


def _is_models_name(entity: Entity) -> bool:
    """A pack's entities come with a name, and are left as they are."""
    return entity.type in ENTITY_TYPES and not entity.name


def join_fragments(passage: Passage) -> None:
    """Mends names that the model cut in two, such as "Dewey &" and "Quill LLP"."""
    pieces: dict[int, Entity | None] = {}
    whole = None
    for entity in filter(_is_models_name, passage.entities):
        if whole and _is_continued(passage.text, whole, entity):
            passage.move(whole, whole.start, entity.end)
            whole.type, pieces[id(entity)] = "organization", whole
        else:
            whole = entity
    passage.drop(pieces)


def _is_continued(text: str, first: Entity, second: Entity) -> bool:
    gap = text[first.end : second.start]
    if gap not in ("", " ", "&", " & ") or second.start < first.end or "organization" not in (first.type, second.type):
        return False
    if first.text.endswith("&") or second.text.startswith("&") or (gap == "&" and len(second.text) < 3):
        return True
    ends_a_company = company(second.text).legal or _TICKER_FOLLOWS.match(text, second.end)
    return bool(ends_a_company) and first.type == second.type and not company(first.text).legal


def add_legal_forms(passage: Passage) -> None:
    for entity in filter(_is_models_name, passage.entities):
        if tail := _LEGAL_FORM.match(passage.text, entity.end):
            # "Reno, NV" is a town.
            if entity.type == "place" and len(tail[0].strip(", ")) == 2:
                continue
            if not passage.touching(*tail.span()):
                passage.move(entity, entity.start, tail.end())
            entity.type = "organization"


def read_tickers(passage: Passage) -> dict[int, str]:
    """The tickers that the text gives, by the `id` of their companies."""
    tickers = {}
    mistaken: dict[int, Entity | None] = {}
    for start, end, ticker in tickers_in(passage.text):
        before = [one for one in passage.touching(start - _LONGEST_NAME, start) if one.type in ENTITY_TYPES or one.name]
        owner = _owner(passage, before[-1] if before and id(before[-1]) not in mistaken else None, start)
        mistaken |= {
            id(one): owner for one in passage.touching(start, end) if one is not owner and _is_models_name(one)
        }
        if owner:
            owner.type = owner.type if owner.name else "organization"
            tickers[id(owner)] = ticker
    passage.drop(mistaken)
    return tickers


def _owner(passage: Passage, last: Entity | None, ticker_start: int) -> Entity | None:
    text = passage.text
    if last and last.end > ticker_start and (name := text[last.start : ticker_start].rstrip(" ([<")):
        passage.move(last, last.start, last.start + len(name))
    if last and _BEFORE_TICKER.fullmatch(text, last.end, ticker_start):
        return last
    missed = _NAME_BEFORE_TICKER.search(text, max(0, ticker_start - _LONGEST_NAME), ticker_start)
    if missed and last and last.end > missed.start(1):
        passage.move(last, last.start, missed.end(1))
        return last
    return passage.add("organization", *missed.span(1)) if missed else None
