"""The place in an author's profile, which is free text and often a joke."""

import re
from functools import lru_cache

from hubbub.resolve.places.gazetteer import Candidate, Kind, Place, Usage, gazetteer
from hubbub.resolve.places.namesakes import candidates, split_qualified, within
from hubbub.resolve.spelling import folded, word_ranks
from hubbub.text.heads import LANGUAGES

_ALTERNATIVES = re.compile(r"\s*(?:[|/;•·&+→✈]|->| via | and | y )\s*")
_PARTS = re.compile(r"\s*(?:,|\s[-–]\s?|-\s|-(?=[A-Z]{2}$)|[()])\s*")
_LEAD_IN = re.compile(r"^\W*(?:(?:(?:based|living|live|born|made|somewhere) )?(?:in|from|en|em) )?", re.IGNORECASE)
_POINT = re.compile(r"(-?\d{1,2}\.\d{2,}), ?(-?\d{1,3}\.\d{2,})")
_LONGEST = 100
# Towns have these names, but people who give them live elsewhere.
_FANCIES = frozenset("paradise paraiso eden atlantis gotham metropolis mars marte narnia oz babylon".split())
# The weight that a name needs with nothing to back it: any name; one that is also a word, with and without its capital.
_KNOWN, _KNOWN_WORD, _KNOWN_SMALL_WORD = 3.9, 5.0, 5.9


@lru_cache(20_000)
def profile_place(text: str, countries: tuple[str, ...] = ()) -> Place | None:
    if point := _POINT.search(text[:_LONGEST]):
        return gazetteer().town_at(float(point[1]), float(point[2]))
    for alternative in _ALTERNATIVES.split(text[:_LONGEST]):
        parts = [part for part in _PARTS.split(_LEAD_IN.sub("", alternative)) if folded(part)]
        if place := _from_parts(parts, countries):
            return place
        if parts and (found := split_qualified(parts[0])):
            return found[0].place
    return None


def _from_parts(parts: list[str], countries: tuple[str, ...]) -> Place | None:
    """The finest part that agrees with those after it."""
    for index, part in enumerate(parts):
        found, outers = candidates(part), [outer for outer in parts[index + 1 :] if _is_outer(outer)]
        if found and found[0].place.kind == Kind.COUNTRY and not any(within(found, outer) for outer in outers):
            return found[0].place
        for outer in outers:
            found = within(found, outer) or (found if outer != outers[0] else ())
        if found:
            best = max(found, key=lambda one: one.weight + 2 * (one.place.country in countries))
            if outers or _stands_alone(part, best):
                return best.place
    return None


def _is_outer(part: str) -> bool:
    return any(Kind.AREA < one.place.kind <= Kind.REGION and one.usage != Usage.RARE for one in gazetteer().named(part))


def _stands_alone(part: str, best: Candidate) -> bool:
    word = folded(part)
    if word in _FANCIES:
        return False
    if best.usage == Usage.CODE or not any(word in word_ranks(language) for language in LANGUAGES):
        return best.weight >= _KNOWN
    return best.weight >= (_KNOWN_SMALL_WORD if part.islower() else _KNOWN_WORD)
