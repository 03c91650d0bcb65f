"""Completes companies' mentions from what follows them: a form of incorporation, or a ticker."""

import re
from collections.abc import Callable

from hubbub.analysis import Entity
from hubbub.resolve.names.forms import company
from hubbub.resolve.names.tickers import tickers_in

NAME_TYPES = ("organization", "person", "product", "place", "event")
_LEGAL_FORM = re.compile(
    r"(?:['’]s(?= (?:Inc|Corp|Cos?)\b))?(?:(?: Group| Holdings?)*(?:,? (?:Inc|Corp(?:oration)?|Ltd|Limited|Pty|P[Ll][Cc]|plc|LLC|AG|NV|GmbH|SpA)"
    r"| (?:& )?Co| SA| S\.A\.| N\.V\.)(?![\w-]))+"
)
_BEFORE_TICKER = re.compile(r"\.?(?: ?['’]s?)?\s*[(\[<]?\s*")
_TICKER_FOLLOWS = re.compile(r" ?\( ?[A-Z]+\.[A-Z]+ ?\)")
_CAPITALISED = r"[A-Z0-9][\w&.'’-]*"
_NAME_BEFORE_TICKER = re.compile(rf"(?<!\S)(?:The )?({_CAPITALISED}(?: (?:(?:of|&) )?{_CAPITALISED}){{0,5}}) ?\( ?$")

# In place of a ticker: the mention only repeats the one before it.
REPEATS = "<"

AddEntity = Callable[[str, int, int], Entity]


def join_fragments(text: str, entities: list[Entity]) -> list[tuple[Entity, Entity]]:
    """Mends names that the model cut in two, such as "Dewey &" and "Quill LLP". Gives each piece and its whole."""
    joined: list[tuple[Entity, Entity]] = []
    whole = None
    for entity in (one for one in entities if one.type in NAME_TYPES and not one.name):
        if whole and _is_continued(text, whole, entity):
            whole.end, whole.text, whole.type = entity.end, text[whole.start : entity.end], "organization"
            joined.append((entity, whole))
        else:
            whole = entity
    return joined


def _is_continued(text: str, first: Entity, second: Entity) -> bool:
    gap = text[first.end : second.start]
    if gap not in ("", " ", "&", " & ") or second.start < first.end or "organization" not in (first.type, second.type):
        return False
    if first.text.endswith("&") or second.text.startswith("&") or (gap == "&" and len(second.text) < 3):
        return True
    ends_a_company = company(second.text).legal or _TICKER_FOLLOWS.match(text, second.end)
    return bool(ends_a_company) and first.type == second.type and not company(first.text).legal


def complete_companies(text: str, entities: list[Entity], add: AddEntity) -> dict[int, str]:
    """Takes the entities of one text, and returns the tickers that it gives, by the `id` of the entity."""
    for entity in entities:
        if entity.type in NAME_TYPES and not entity.name and (tail := _LEGAL_FORM.match(text, entity.end)):
            if not any(entity.end <= other.start < tail.end() for other in entities):
                entity.end, entity.text = tail.end(), text[entity.start : tail.end()]
            entity.type = "organization"
    tickers = {}
    for start, end, ticker in tickers_in(text):
        owner = _owner(text, entities, start, add)
        for entity in entities:
            if owner and entity is not owner and entity.start < end and entity.end > start and not entity.name:
                # The model took the ticker for a name of its own.
                entity.type = "organization"
                tickers[id(entity)] = REPEATS
        if owner:
            owner.type = owner.type if owner.name else "organization"
            tickers[id(owner)] = ticker
    return tickers


def _owner(text: str, entities: list[Entity], start: int, add: AddEntity) -> Entity | None:
    before = [entity for entity in entities if entity.start < start and (entity.type in NAME_TYPES or entity.name)]
    last = max(before, key=lambda entity: entity.start, default=None)
    if last and last.end > start:
        last.text = text[last.start : start].rstrip(" ([<") or last.text
        last.end = last.start + len(last.text)
    if last and _BEFORE_TICKER.fullmatch(text, last.end, start):
        return last
    missed = _NAME_BEFORE_TICKER.search(text, max(0, start - 80), start)
    if not missed:
        return None
    if last and last.end > missed.start(1):
        last.end, last.text = missed.end(1), text[last.start : missed.end(1)]
        return last
    return add("organization", *missed.span(1))
