"""Decides between places of one name, by the other places that a text mentions."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from hubbub.resolve.names.forms import COMMON_PEOPLE
from hubbub.resolve.places.gazetteer import Candidate, Kind, Place, Usage, gazetteer
from hubbub.resolve.places.sites import is_site, local_town
from hubbub.resolve.spelling import folded, folded_words, is_word

_AROUND = re.compile(
    r"^(?:(?:the|greater|metro|downtown|central|inner|sunny|near|(?:north|south)?[ -]?(?:east|west)?(?:ern)?"
    r"|city of|state of|grande?|gran|zona \w+ de) )+|['’]s$"
    r"| (?:(?:metro(?:politan)? |bay )?area|region|city|town(?:ship)?|state|province|station|cent(?:re|er))$",
    re.IGNORECASE,
)
# What is named after the place that it stands in.
_SITE = re.compile(
    r"^(?:University|Port|Diocese|Bank) of | (?:(?:State )?University|College|Academy|Institute|Cathedral|Castle"
    r"|(?:High |Middle |Elementary )?School|(?:General )?Hospital|Stadium|Museum|Zoo|Harbou?r|Airport|Metro"
    r"|(?:City |County |District |Crown )?(?:Council|Court|Hall)|Valley|Bay|Islands?|Peninsula|Coast|County)$"
)
_QUALIFIER = re.compile(r"(?:\s?,\s*| )((?:[A-Z]\.){2}|[A-Z]\w+(?: [A-Z][a-z]+)?)")
# What a namesake gains, in digits of population, from other places in its country, region or surroundings.
_COUNTRY, _REGION, _SURROUNDINGS = 1.2, 1.6, 1.6
_ROUNDS = 3
# A place whose name is also a word or a surname must have this weight, with what its context adds.
_WELL_KNOWN = 4.7


class Mention(NamedTuple):
    name: str
    # The text that follows it, which may say where it is: `, Maine`.
    after: str = ""


@lru_cache(20_000)
def candidates(name: str) -> tuple[Candidate, ...]:
    """`Greater Adelaide area` is looked up whole, and then as Adelaide."""
    name = " ".join(name.lstrip("#").split())
    named = gazetteer().named
    found = named(name) or named(_AROUND.sub("", name)) or named(_SITE.sub("", name))
    written_as_code = name.isupper() or name.endswith(".")
    return tuple(one for one in found if one.usage != Usage.CODE or (written_as_code and _code_stands(one)))


def _code_stands(candidate: Candidate) -> bool:
    return candidate.place.kind in (Kind.REGION, Kind.HUB)


def lies_in(place: Place, outer: Place) -> bool:
    if place.kind <= outer.kind:
        return False
    if outer.kind == Kind.DISTRICT:
        return place.region == outer.region and place.km_to(outer.lat, outer.lon) < 80
    return place.country == outer.country if outer.kind == Kind.COUNTRY else place.region == outer.row


def within(inner: Iterable[Candidate], outer: str) -> tuple[Candidate, ...]:
    """Those that lie in a place named or abbreviated `outer`."""
    outers = [one.place for one in gazetteer().named(outer) if one.place.kind <= Kind.DISTRICT]
    return tuple(one for one in inner if any(lies_in(one.place, place) for place in outers))


def split_qualified(name: str) -> tuple[Candidate, ...]:
    """`Portland Maine`, with no comma."""
    words = folded_words(name)
    for count in range(len(words) - 1, max(0, len(words) - 4), -1):
        if found := within(candidates(" ".join(words[:count])), " ".join(words[count:])):
            return found
    return ()


def _narrowed(mention: Mention) -> tuple[Candidate, ...]:
    name, _, outer = mention.name.partition(",")
    found = candidates(name)
    if outer:
        return candidates(mention.name) or within(found, outer.partition(",")[0]) or found
    if len(found) > 1 and (match := _QUALIFIER.match(mention.after)):
        return within(found, match[1]) or within(found, match[1].split()[0]) or found
    return found or split_qualified(name)


def _neighbourhoods(place: Place) -> list[tuple[Hashable, float]]:
    found: list[tuple[Hashable, float]] = [(place.country, _COUNTRY)] if place.country else []
    if place.region:
        found.append((place.region, _REGION))
    if place.kind > Kind.REGION:
        # Two grids, so that neighbours across a line of one share a square of the other.
        found += [((shift, (place.lat + shift) // 2, (place.lon + shift) // 2), _SURROUNDINGS / 2) for shift in (0, 1)]
    return found


def choose(
    mentions: Sequence[Mention], context: Sequence[Place] = (), countries: Sequence[str] = ()
) -> list[Place | None]:
    """A place for each mention. `context` is where the author is; `countries` are where the user's texts are from."""
    narrowed = [_narrowed(mention) for mention in mentions]
    # A name that is pinned down once keeps that meaning through the text.
    fewest: dict[str, tuple[Candidate, ...]] = {}
    for mention, found in zip(mentions, narrowed, strict=True):
        name = mention.name.casefold()
        fewest[name] = min(fewest.get(name) or found, found or fewest.get(name, ()), key=len)
    options = [
        found if len(found) < len(candidates(mention.name)) else fewest[mention.name.casefold()]
        for mention, found in zip(mentions, narrowed, strict=True)
    ]
    distinct = list(dict.fromkeys(filter(None, options)))
    best = dict(zip(distinct, _best(distinct, context, countries), strict=True))
    places = [
        _believed(mention, found, *best[found]) if found else None
        for mention, found in zip(mentions, options, strict=True)
    ]
    sites = [index for index, place in enumerate(places) if not place and is_site(mentions[index].name)]
    if sites and (town := local_town([place for place in places if place])):
        for index in sites:
            places[index] = town._replace(name=mentions[index].name, kind=Kind.SITE)
    return places


def _believed(mention: Mention, found: tuple[Candidate, ...], place: Place, weight: float) -> Place | None:
    word = folded(mention.name)
    if (is_word(word) or word in COMMON_PEOPLE) and len(found) == len(candidates(mention.name)):
        needed = _WELL_KNOWN + 2 * mention.name.islower()
        return place if weight >= needed else None
    return place


def _best(
    options: list[tuple[Candidate, ...]], context: Sequence[Place], countries: Sequence[str]
) -> list[tuple[Place, float]]:
    """Each name's namesakes vote for their neighbourhoods, as far as they are believed, for a few rounds."""
    if len(options) == 1 and not context and not countries:
        return [(options[0][0].place, options[0][0].weight)]
    neighbourhoods = [[_neighbourhoods(one.place) for one in found] for found in options]
    weights = [[one.weight for one in found] for found in options]
    for _ in range(_ROUNDS if len(options) > 1 else 1):
        votes = [_votes(*pair) for pair in zip(neighbourhoods, weights, strict=True)]
        total: dict[Hashable, float] = defaultdict(float, dict.fromkeys(countries, 4.0))
        for given in (*votes, *({key: 1.0 for key, _ in _neighbourhoods(place)} for place in context)):
            for key, share in given.items():
                total[key] += share
        weights = [
            [
                one.weight + sum(gain * _support(total[key] - own[key]) for key, gain in keys)
                for one, keys in zip(found, keys_of_each, strict=True)
            ]
            for found, keys_of_each, own in zip(options, neighbourhoods, votes, strict=True)
        ]
    return [
        (found[weight.index(max(weight))].place, max(weight)) for found, weight in zip(options, weights, strict=True)
    ]


def _votes(neighbourhoods: list[list[tuple[Hashable, float]]], weights: list[float]) -> dict[Hashable, float]:
    odds = [4**weight for weight in weights]
    whole = sum(odds)
    votes: dict[Hashable, float] = defaultdict(float)
    for keys, chance in zip(neighbourhoods, odds, strict=True):
        for key, _ in keys:
            votes[key] += chance / whole
    return votes


def _support(votes: float) -> float:
    """One sure neighbour gives 1; more add less and less."""
    return 1.5 * votes / (votes + 0.5)
