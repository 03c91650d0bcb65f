"""Within one text, ties "Ms Quill" to "Ada Quill" and "Acme" to "Acme Group Inc"."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from hubbub.analysis import TITLE, Entity
from hubbub.resolve.names.forms import GENERIC, LEGAL, TRADES, Company, company, known_body, person
from hubbub.resolve.names.keys import Key
from hubbub.resolve.places.gazetteer import Kind
from hubbub.resolve.places.namesakes import candidates
from hubbub.resolve.spelling import is_word

# Past this many different names, comparing each with all the others would cost more than it is worth.
_MOST_LINKED = 400
_FAMOUS = 5.7
# The model splits these off the names of bodies.
_COUNTRY_INITIALS = ("U.S.", "US", "U.K.", "UK")


@dataclass(eq=False)
class Spelling:
    """The mentions of one text that are spelt alike."""

    mentions: list[Entity] = field(default_factory=list)
    ticker: str = ""
    type: str = ""
    text: str = ""

    @property
    def form(self) -> Company:
        return company(self.text)

    @property
    def position(self) -> tuple[bool, int]:
        """Where it first comes in the body."""
        return min((mention.paragraph == TITLE, mention.start) for mention in self.mentions)

    @property
    def key(self) -> Key:
        return Key(self.type, person(self.text).text if self.type == "person" else self.text, self.ticker)

    @property
    def is_whole_company(self) -> bool:
        return self.type == "organization" and bool(self.ticker or self.form.legal)


@lru_cache(20_000)
def is_famous_place(text: str) -> bool:
    """Too famous to be short for a company. Toyota is a town too, but a smaller one."""
    found = candidates(text)
    return bool(found) and found[0].weight >= _FAMOUS and found[0].place.kind != Kind.DISTRICT


@lru_cache(20_000)
def is_no_name(key: str) -> bool:
    kind, text, ticker, _ = Key.parse(key)
    form = company(text)
    bare = len(form.words) == 1 and not (ticker or form.legal or known_body(text))
    return not form.words or (bare and kind in ("organization", "person") and (form.is_generic or form.whole in LEGAL))


def link_names(entities: list[Entity], tickers: dict[int, str], addressed: set[int]) -> None:
    """Sets each one's key, and its type where the rest of the text shows the model to be wrong."""
    spellings = _spellings(entities, tickers, addressed)
    people = [one for one in spellings if one.type == "person" and len(person(one.text).words) > 1]
    companies = [one for one in spellings if one.type == "organization"]
    if len(spellings) > _MOST_LINKED:
        people = companies = []
    for spelling in spellings:
        bearers, longer = _bearers(spelling, people), _long_name(spelling, companies)
        for mention in spelling.mentions:
            meant = spelling
            if bearers and (not longer or mention.type == "person"):
                meant = _last_named(mention, bearers)
            elif longer:
                meant = longer
            mention.type, mention.key = meant.type, str(meant.key)


def _spellings(entities: list[Entity], tickers: dict[int, str], addressed: set[int]) -> list[Spelling]:
    found: dict[tuple[str, str], Spelling] = defaultdict(Spelling)
    for entity in entities:
        if id(entity) in addressed:
            entity.type = "person"
        text = person(entity.text).text if entity.type == "person" else entity.text
        ticker = tickers.get(id(entity), "")
        spelling = found[text.casefold(), ""]
        # One spelling can name two companies, if the text gives each its ticker.
        if ticker and spelling.ticker not in ("", ticker):
            spelling = found[text.casefold(), ticker]
        spelling.mentions.append(entity)
        spelling.ticker = spelling.ticker or ticker
        spelling.text = text if not spelling.text or spelling.text.isupper() else spelling.text
    for spelling in found.values():
        types = [mention.type for mention in spelling.mentions]
        spelling.type = max(types, key=types.count)
        if spelling.ticker or (
            len(spelling.form.words) > 1 and known_body(spelling.text) and spelling.type == "person"
        ):
            spelling.type = "organization"
        elif spelling.text in _COUNTRY_INITIALS:
            spelling.type = "place"
    return list(found.values())


def _bearers(short: Spelling, people: list[Spelling]) -> list[Spelling]:
    """The people whose surname it is or, failing that, who have it among their other names."""
    if not people or short.is_whole_company or (short.type == "place" and is_famous_place(short.text)):
        return []
    words = person(short.text).words
    longer = [(one, person(one.text).words) for one in people if len(person(one.text).words) > len(words) > 0]
    if by_surname := [one for one, whole in longer if whole[-len(words) :] == words]:
        return by_surname
    by_other = [one for one, whole in longer if whole[0] == words[0] or (len(words) == 1 and words[0] in whole)]
    return by_other if len(by_other) == len(words) == 1 and short.type == "person" else []


def _last_named(mention: Entity, bearers: list[Spelling]) -> Spelling:
    def distance(bearer: Spelling) -> tuple[bool, int]:
        return min((other.start > mention.start, abs(mention.start - other.start)) for other in bearer.mentions)

    return bearers[0] if len(bearers) == 1 else min(bearers, key=distance)


def _long_name(short: Spelling, companies: list[Spelling]) -> Spelling | None:
    if short.ticker or not short.form.words:
        return None
    ranked = [
        (rank, not one.ticker, not one.form.legal, one.position, index)
        for index, one in enumerate(companies)
        if one is not short and (rank := _shortens(short, one)) is not None
    ]
    if not ranked:
        return None
    longer = companies[min(ranked)[-1]]
    if is_famous_place(short.text) and not (short.type == "organization" and longer.is_whole_company):
        return None
    return _long_name(longer, [one for one in companies if one is not short]) or longer


def _shortens(short: Spelling, long: Spelling) -> int | None:
    """How surely it does, from 0 for the surest."""
    form, whole = short.form, long.form
    if form.clashes_with(whole):
        return None
    if form.stem == whole.stem:
        return 0 if (bool(long.ticker), len(long.text)) > (False, len(short.text)) else None
    if form.legal or known_body(short.text):
        return None
    if short.text.isupper() and len(form.whole) > 1:
        acronyms = whole.initials()
        if form.whole in acronyms or (whole.legal and form.whole[-1] == "c" and form.whole[:-1] in acronyms):
            return 1
        if form.whole == long.ticker.rpartition(":")[2].lower():
            return 1
    if form.is_generic or form.whole[:3] not in whole.whole or known_body(long.text):
        return None
    introduced = long.position < short.position and short.type != "person"
    if (rest := whole.rest_after(form)) and rest[0] not in ("of", "de"):
        if long.is_whole_company or all(word in TRADES for word in rest):
            return 2
        # "Goldman Sachs" is then "Goldman", but "Google Maps" is not then "Google".
        named = all(word in GENERIC or (word.isalpha() and not is_word(word)) for word in rest)
        return 3 if introduced and named and long.text.split()[-1][0].isupper() else None
    stem = tuple(word for word in whole.words if word not in TRADES)
    ends_so = len(stem) > len(form.words) and stem[-len(form.words) :] == form.words
    # "The Wall Street Journal" is then "the Journal".
    is_meant = long.is_whole_company or (introduced and short.type == "organization")
    return 4 if ends_so and is_meant and "of" not in stem else None
