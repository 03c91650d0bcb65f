"""Puts a text's places on the map, and decides where its signal is."""

from collections import Counter
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from hubbub.analysis import TITLE, Entity
from hubbub.resolve.mending import Passage
from hubbub.resolve.names.keys import Key
from hubbub.resolve.places.airports import airports_in
from hubbub.resolve.places.gazetteer import Kind, Place, gazetteer
from hubbub.resolve.places.namesakes import Mention, choose, lies_in
from hubbub.resolve.places.own import OwnPlaces, read_lists
from hubbub.resolve.places.profiles import profile_place
from hubbub.signal import Location, Signal
from hubbub.text.heads import ENTITY_TYPES

_PROFILE_TAGS = ("author_location", "user_location", "user.location", "profile_location")
_PLACE_TAGS = ("place", "location")
_FOLLOWING = 40


class Locator:
    def __init__(self, folder: Path, countries: list[str]) -> None:
        self.own = OwnPlaces(place for places in read_lists(folder).values() for place in places)
        self._countries = tuple(countries)

    def claim_spelt_out(self, passage: Passage) -> dict[int, Place]:
        """Finds airport codes and the user's own places, which need no model. Gives them by their entities' `id`."""
        found = chain(airports_in(passage.text), self.own.find(passage.text))
        return {id(entity): place for start, end, place in found if (entity := _claim(passage, start, end, place))}

    def locate(
        self, signal: Signal, entities: list[Entity], known: dict[int, Place], credits: set[int]
    ) -> Location | None:
        """`known` and `credits` hold the `id` of entities: those already placed, and those that only give credit."""
        given, home = self._given(signal), self._tagged(signal, _PROFILE_TAGS)
        places = dict(known)
        for entity in entities:
            if (entity.name or entity.type == "place") and (own := self.own.named(entity.name or entity.text)):
                places[id(entity)] = own
        if rest := [entity for entity in entities if entity.type == "place" and id(entity) not in places]:
            here = gazetteer().town_at(given.lat, given.lon) if given else None
            context = [*filter(None, (here, home)), *set(places.values())]
            chosen = choose([_mention(signal, entity) for entity in rest], context, self._countries)
            places |= {id(entity): place for entity, place in zip(rest, chosen, strict=True) if place}
        placed = [(entity, places[id(entity)]) for entity in entities if id(entity) in places]
        for entity, place in placed:
            entity.lat, entity.lon = place.lat, place.lon
            entity.name = entity.name or gazetteer().label(place)
            entity.key = str(Key(entity.type, entity.name, fixed=True))
        about = _main_place([place for entity, place in placed if id(entity) not in credits])
        return given or _location(about, "text") or _location(home, "profile")

    def _given(self, signal: Signal) -> Location | None:
        given = signal.location
        # A location from the text or the profile is an earlier analysis's, and is worked out again.
        if not given or given.origin in ("text", "profile") or (given.lat, given.lon) == (0, 0):
            return _location(self._tagged(signal, _PLACE_TAGS), "place")
        if given.precision == "point" and (own := self.own.at(given.lat, given.lon)):
            return replace(given, name=own.name, country=given.country or own.country)
        if (given.name and given.country) or not (town := gazetteer().town_at(given.lat, given.lon)):
            return given
        return replace(given, name=given.name or gazetteer().label(town), country=given.country or town.country)

    def _tagged(self, signal: Signal, tags: tuple[str, ...]) -> Place | None:
        for tag in tags:
            for text in signal.tags.get(tag, ()):
                if place := self.own.named(text) or profile_place(text, self._countries):
                    return place
        return None


def _claim(passage: Passage, start: int, end: int, place: Place) -> Entity | None:
    """The entity for a place that was found by its spelling, unless those words are part of another name."""
    touched = [entity for entity in passage.touching(start, end) if entity.type != "hashtag"]
    if not touched:
        return passage.add("place", start, end)
    entity = touched[0]
    if any(one.name or one.type not in ENTITY_TYPES for one in touched):
        return None
    if entity.start >= start and touched[-1].end <= end:
        passage.drop({id(piece): entity for piece in touched[1:]})
        passage.move(entity, start, end)
        entity.type = "place"
        return entity
    if place.kind == Kind.OWN:
        return entity if entity.type == "place" else None
    # The model reads "SYD-MEL" as one name.
    if entity.start == start and entity.text.isupper() and not entity.text[end - start].isspace():
        passage.move(entity, start, end)
        entity.type = "place"
        return entity
    return None


def _mention(signal: Signal, entity: Entity) -> Mention:
    text = signal.title if entity.paragraph == TITLE else signal.text
    return Mention(entity.name or entity.text, text[entity.end : entity.end + _FOLLOWING] if entity.end else "")


def _main_place(places: list[Place]) -> Place | None:
    """The most mentioned, or a place within it that is mentioned at least half as often."""
    counts = Counter(place for place in places if place.kind not in (Kind.AREA, Kind.SITE))
    if not counts:
        return None
    main = max(counts, key=lambda place: (place.kind == Kind.OWN, counts[place]))
    for place, count in counts.most_common():
        if main.kind <= Kind.DISTRICT and lies_in(place, main) and 2 * count >= counts[main]:
            main = place
    return main


def _location(place: Place | None, origin: str) -> Location | None:
    if not place or place.kind == Kind.AREA:
        return None
    return Location(place.lat, place.lon, origin, place.precision, gazetteer().label(place), place.country)
