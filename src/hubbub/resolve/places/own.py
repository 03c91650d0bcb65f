"""The user's own places, such as stations and branches, kept as files in the workspace's `places` folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path

import msgspec

from hubbub.errors import InputError, UsageError
from hubbub.resolve.columns import ALIAS_HEADINGS, aliases, cell, find_column, needed_column
from hubbub.resolve.places.gazetteer import Kind, Place, gazetteer
from hubbub.resolve.spelling import folded, folded_words, is_word
from hubbub.text.rules.phrases import Phrases

FOLDER = "places"
_NAME = ("name|nombre|nome", "(stop|station|place|site|branch|store|location) ?(name)?", ".*name")
_LATITUDE, _LONGITUDE = ("(.* )?lat(itude?)?", "y"), ("(.* )?(lon|lng|long|longitude?)", "x")
_CODE = ("(station |stop )?code|crs|iata",)
_WALK_KM, _SQUARE_DEGREES = 0.5, 0.02
_TOKEN = re.compile(r"[^\W_]+(?:['’.][^\W_]+)*|&")


class OwnPlace(msgspec.Struct, frozen=True):
    name: str
    lat: float
    lon: float
    aliases: tuple[str, ...] = ()


def own_places(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[OwnPlace]:
    """From the rows of a user's file."""
    name = needed_column(header, _NAME, "the names: call one `name`")
    lat = needed_column(header, _LATITUDE, "the latitudes: call one `lat`")
    lon = needed_column(header, _LONGITUDE, "the longitudes: call one `lon`")
    alias, code = find_column(header, ALIAS_HEADINGS), find_column(header, _CODE)
    places = [
        OwnPlace(
            cell(row, name),
            _degrees(cell(row, name), cell(row, lat), 90),
            _degrees(cell(row, name), cell(row, lon), 180),
            (*aliases(row, alias), *filter(str.isalpha, aliases(row, code))),
        )
        for row in rows
        if folded(cell(row, name))
    ]
    if not places:
        raise InputError(f"The column {header[name]!r} has no names in it.")
    return places


def _degrees(name: str, text: str, limit: int) -> float:
    number = text.replace(",", ".").replace("−", "-")
    if not re.fullmatch(r"[-+]?\d*\.?\d+", number) or abs(float(number)) > limit:
        raise InputError(f"{name} has {text!r} where decimal degrees from -{limit} to {limit} should be.")
    return float(number)


def list_path(workspace: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w .()&+,-]*", name):
        raise UsageError(f"A list cannot be named {name!r}. Choose a name of letters and digits with --name.")
    return workspace / FOLDER / f"{name}.json"


def write_list(workspace: Path, name: str, places: list[OwnPlace]) -> None:
    path = list_path(workspace, name)
    path.parent.mkdir(exist_ok=True)
    # Workers may read it at any moment.
    draft = path.with_suffix(".draft")
    draft.write_bytes(msgspec.json.encode(places))
    draft.replace(path)


def read_lists(workspace: Path) -> dict[str, list[OwnPlace]]:
    lists = {}
    for path in sorted((workspace / FOLDER).glob("*.json")):
        try:
            lists[path.stem] = msgspec.json.decode(path.read_bytes(), type=list[OwnPlace])
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged ({error}). Add it again with `hubbub place add`.") from None
    return lists


class OwnPlaces:
    def __init__(self, places: Iterable[OwnPlace]) -> None:
        self._named: Phrases[OwnPlace] = Phrases()
        self._in_square: dict[tuple[int, int], list[OwnPlace]] = defaultdict(list)
        for place in places:
            self._in_square[_square(place.lat, place.lon)].append(place)
            for name in (place.name, *place.aliases):
                if not self._named.get(words := folded_words(name)):
                    self._named.add_words(words, place)

    def named(self, name: str) -> Place | None:
        own = self._named.get(folded_words(name)) if self._named else None
        return _on_the_map(own) if own else None

    def at(self, lat: float, lon: float) -> Place | None:
        """The nearest, if the point is within a short walk of it."""
        if not self._named:
            return None
        row, column = _square(lat, lon)
        squares = product((row - 1, row, row + 1), (column - 1, column, column + 1))
        near = [_on_the_map(own) for square in squares for own in self._in_square.get(square, ())]
        nearest = min(near, key=lambda place: place.km_to(lat, lon), default=None)
        return nearest if nearest and nearest.km_to(lat, lon) <= _WALK_KM else None

    def find(self, text: str) -> Iterator[tuple[int, int, Place]]:
        """The longest names first. One that is a plain word, such as Reading, needs its capital."""
        if not self._named:
            return
        tokens = list(_TOKEN.finditer(text))
        words = [folded(token[0]) for token in tokens]
        for first, stop, own in self._named.find(words):
            if stop > first + 1 or _stands_alone(text, tokens[first], words[first]):
                yield tokens[first].start(), tokens[stop - 1].end(), _on_the_map(own)


def _square(lat: float, lon: float) -> tuple[int, int]:
    return int(lat // _SQUARE_DEGREES), int(lon // _SQUARE_DEGREES)


@lru_cache(20_000)
def _on_the_map(own: OwnPlace) -> Place:
    town = gazetteer().town_at(own.lat, own.lon)
    return Place(-1, own.name, Kind.OWN, own.lat, own.lon, 0, town.country if town else "", town.region if town else 0)


def _stands_alone(text: str, token: re.Match[str], word: str) -> bool:
    if len(word) <= 3:
        return token[0].isupper() and not (is_word(word) and text.isupper())
    opens_sentence = text[max(0, token.start() - 3) : token.start()].rstrip()[-1:] in ".!?"
    return not is_word(word) or (token[0][0].isupper() and not opens_sentence)
