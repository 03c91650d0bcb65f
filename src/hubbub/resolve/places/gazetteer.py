"""The bundled countries, regions, towns and airports. `recipes/gazetteer.py` builds the files."""

import math
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from hubbub.resolve.spelling import DATA, folded_words

PLACES_FILE, NAMES_FILE = DATA / "places.arrow", DATA / "place-names.arrow"
# An entry of the index is a name's hash, then how it is used, then the place's row.
ROW_BITS, USAGE_BITS, HASH_BITS = 18, 2, 40
PER_DEGREE = 1000
_SHORT_FORMS = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
_KM_PER_DEGREE = 111.2
_NEARBY_DEGREES = 0.4
_SAME_PLACE_KM = 25
_MOST_NAMESAKES = 40


class Kind(IntEnum):
    AREA = 0
    COUNTRY = 1
    REGION = 2
    DISTRICT = 3
    TOWN = 4
    CAPITAL = 5
    AIRPORT = 6
    HUB = 7
    OWN = 8
    # A street or a building, at the point of its town.
    SITE = 9


class Usage(IntEnum):
    NAME = 0
    RARE = 1
    # `ME` or `ORD`: a place only where the context says so.
    CODE = 2


class Place(NamedTuple):
    row: int
    name: str
    kind: int
    lat: float
    lon: float
    population: int
    country: str
    # The row of its region, or 0.
    region: int

    @property
    def precision(self) -> str:
        return _PRECISIONS[self.kind]

    def km_to(self, lat: float, lon: float) -> float:
        """Along the great circle."""
        north, south = math.radians(self.lat), math.radians(lat)
        across = math.cos(north) * math.cos(south) * math.sin(math.radians(self.lon - lon) / 2) ** 2
        return 12_742 * math.asin(min(1.0, math.sqrt(math.sin((north - south) / 2) ** 2 + across)))


class Candidate(NamedTuple):
    place: Place
    usage: int
    # How likely the name means this place when nothing else is known: about the digits of its population.
    weight: float


_PRECISIONS = ("continent", "country", "region", "region", "town", "town", "point", "point", "point", "town")
_KIND_WEIGHTS = (1.5, 1.5, 0.1, -0.7, 0.0, 1.3, -0.8, 0.0)


def place_spelling(name: str) -> str:
    words = [_SHORT_FORMS.get(word, word) for word in folded_words(name)]
    return "".join(words[1:] if words[:1] == ["the"] else words)


def name_hash(spelling: str) -> int:
    return xxh3_64_intdigest(spelling.encode()) >> (64 - HASH_BITS)


class Gazetteer:
    def __init__(self) -> None:
        places = pa.ipc.open_file(PLACES_FILE).read_all()
        self._names, self._countries = places["name"], places["country"]
        self._kind, self._lat, self._lon, self._population, self._region = (
            _numbers(places[name]) for name in ("kind", "lat", "lon", "population", "region")
        )
        self._index = np.cumsum(_numbers(pa.ipc.open_file(NAMES_FILE).read_all()["step"]))
        self.named = lru_cache(20_000)(self._named)

    def place(self, row: int) -> Place:
        return Place(
            row,
            self._names[row].as_py(),
            int(self._kind[row]),
            int(self._lat[row]) / PER_DEGREE,
            int(self._lon[row]) / PER_DEGREE,
            int(self._population[row]),
            self._countries[row].as_py(),
            int(self._region[row]),
        )

    def _named(self, name: str) -> tuple[Candidate, ...]:
        """The places of that name, likeliest first."""
        start = name_hash(place_spelling(name)) << (ROW_BITS + USAGE_BITS)
        first, stop = self._index.searchsorted((start, start + (1 << (ROW_BITS + USAGE_BITS))))
        found = []
        for entry in self._index[first:stop].tolist():
            usage, row = divmod(entry - start, 1 << ROW_BITS)
            place = self.place(row)
            weight = math.log10(max(place.population, 300)) + _KIND_WEIGHTS[place.kind]
            found.append(Candidate(place, usage, weight - 2.0 * (usage == Usage.RARE)))
        # São Paulo is the city sooner than the state around it.
        seats = {one.place.region for one in found if _is_city(one) and one.weight > 5.3}
        found = [one._replace(weight=one.weight - 1.3) if _is_seat(one, seats) else one for one in found]
        return tuple(sorted(found, key=lambda one: -one.weight)[:_MOST_NAMESAKES])

    def label(self, place: Place) -> str:
        """Its name, with its region or country if a better known place has the same."""
        namesakes = () if place.kind in (Kind.AREA, Kind.COUNTRY, Kind.OWN, Kind.SITE) else self.named(place.name)
        # Singapore is one place, as a city or as a country.
        if not namesakes or namesakes[0].place.km_to(place.lat, place.lon) < _SAME_PLACE_KM:
            return place.name
        region = self.place(place.region).name if place.region not in (0, place.row) else place.name
        return f"{place.name}, {place.country if region == place.name else region}"

    @cached_property
    def _towns_by_latitude(self) -> tuple[np.ndarray[Any, Any], ...]:
        rows = np.flatnonzero((self._kind == Kind.TOWN) | (self._kind == Kind.CAPITAL))
        rows = rows[np.argsort(self._lat[rows], kind="stable")]
        return rows, self._lat[rows] / PER_DEGREE, self._lon[rows] / PER_DEGREE

    def town_at(self, lat: float, lon: float) -> Place | None:
        """The town that a point belongs to. A large one reaches further than its suburbs do."""
        rows, lats, lons = self._towns_by_latitude
        first, stop = lats.searchsorted((lat - _NEARBY_DEGREES, lat + _NEARBY_DEGREES))
        near = first + np.flatnonzero(np.abs(lons[first:stop] - lon) < _NEARBY_DEGREES * 1.5)
        if not len(near):
            return None
        km = _KM_PER_DEGREE * np.hypot(lats[near] - lat, (lons[near] - lon) * math.cos(math.radians(lat)))
        reach = np.maximum(self._population[rows[near]], 500) ** 0.4
        return self.place(int(rows[near[np.argmin((km + 1) / reach)]]))


def _numbers(column: pa.ChunkedArray) -> np.ndarray[Any, Any]:
    """Arrow's `to_numpy` would import pandas, which takes longer than all the rest of a worker's start."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks])


def _is_city(candidate: Candidate) -> bool:
    return candidate.place.kind in (Kind.TOWN, Kind.CAPITAL) and candidate.usage == Usage.NAME


def _is_seat(candidate: Candidate, seats: set[int]) -> bool:
    return candidate.place.kind in (Kind.REGION, Kind.DISTRICT) and candidate.place.region in seats


@cache
def gazetteer() -> Gazetteer:
    return Gazetteer()
