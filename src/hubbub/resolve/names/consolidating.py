"""Gives one name to the spellings that have no master record. Only the set of keys matters, not their order."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from hubbub.resolve.names.forms import (
    COMMON_PEOPLE,
    GENERIC,
    HOUSEHOLD,
    WELL_KNOWN,
    Company,
    company,
    known_body,
    person,
)
from hubbub.resolve.names.keys import Identity, Key
from hubbub.resolve.names.linking import is_famous_place
from hubbub.resolve.names.tickers import split_ticker, ticker_of
from hubbub.resolve.spelling import folded_words, is_word, word_ranks

Groups = Collection[list[Key]]


def block_of(key: Key) -> str:
    """Keys in different blocks are never consolidated."""
    if key.type == "person":
        return person(key.text).surname
    if key.type == "organization":
        return company(known_body(key.text) or key.text).head
    spelling = "".join(folded_words(key.text))
    return spelling.removesuffix("s") if key.type == "product" else spelling


def consolidate(keys: Collection[Key]) -> Iterator[tuple[Key, Identity]]:
    """Takes keys of one block."""
    of_type = defaultdict(list)
    for key in sorted(keys):
        of_type[key.type].append(key)
    for kind, own in of_type.items():
        if kind == "cashtag":
            yield from ((key, Identity(key.text, ticker_of(*split_ticker(key.text)))) for key in own)
            continue
        for group in _people(own) if kind == "person" else _companies(own) if kind == "organization" else _others(own):
            name = _label(group)
            tickers = {key.ticker for key in group} - {""}
            shared = tickers.pop() if len(tickers) == 1 else ""
            yield from ((key, Identity(name, key.ticker or shared)) for key in group)


def _label(group: list[Key]) -> str:
    def merit(key: Key) -> tuple[object, ...]:
        text = key.text
        tidy = not (text.isupper() or text.islower() or text.startswith(("the ", "The ")) or text[-1] in ".,'’")
        if key.type == "person":
            words = person(text).words
            return key.fixed, len(words) > 1, tidy, -len(words), not text.isascii(), len(text), text
        if key.type != "organization":
            return key.fixed, tidy, -len(text), text
        form = company(text)
        return key.fixed, bool(key.ticker), bool(form.legal), len(form.stem), tidy, -len(text), text

    best = max(group, key=merit)
    return best.text if best.fixed or best.type != "organization" else known_body(best.text) or best.text


def _others(keys: list[Key]) -> Groups:
    fixed = [[key] for key in keys if key.fixed]
    rest = [key for key in keys if not key.fixed]
    return [fixed[0] + rest] if len(fixed) == 1 else [group for group in (*fixed, rest) if group]


def _people(keys: list[Key]) -> Groups:
    """Those of one surname."""
    by_given: dict[str, list[Key]] = defaultdict(list)
    for key in keys:
        by_given[person(key.text).given].append(key)
    alone = by_given.pop("", [])
    groups: list[list[Key]] = []
    for namesakes in by_given.values():
        by_middle = defaultdict(list)
        for key in namesakes:
            by_middle[person(key.text).middle].append(key)
        groups += [namesakes] if len(by_middle.keys() - {""}) <= 1 else by_middle.values()
    surname = person(keys[0].text).surname
    if famous := [group for group in groups if person(group[0].text).given == WELL_KNOWN.get(surname)]:
        min(famous, key=lambda group: person(group[0].text).middle).extend(alone)
        return groups
    # The model can take the word before a surname for a given name.
    bearers = [group for group in groups if not all(map(_opens_with_a_word, group))]
    if len(bearers) == 1 and len(surname) > 4 and not is_word(surname) and surname not in COMMON_PEOPLE:
        bearers[0] += alone
        return groups
    return [*groups, alone] if alone else groups


def _opens_with_a_word(key: Key) -> bool:
    first = person(key.text).words[0]
    return first in GENERIC or (is_word(first) and first not in word_ranks("names"))


def _form(key: Key) -> Company:
    return company(known_body(key.text) or key.text)


def _companies(keys: list[Key]) -> Groups:
    """Those that differ at most in their trade and their form of incorporation."""
    by_stem: dict[str, list[Key]] = defaultdict(list)
    for key in keys:
        by_stem[_form(key).stem].append(key)
    for stem in sorted(by_stem, key=len):
        short, form = by_stem[stem], _form(by_stem[stem][0])
        longer = [other for other, group in by_stem.items() if other != stem and _form(group[0]).rest_after(form)]
        complete = any(key.fixed or key.ticker or _form(key).legal for key in short)
        if len(longer) == 1 and not complete and _stands_for(short[0], by_stem[longer[0]]):
            by_stem[longer[0]] += by_stem.pop(stem)
    return [part for group in by_stem.values() for part in _without_clashes(group)]


def _stands_for(short: Key, longer: list[Key]) -> bool:
    """Qantas is Qantas Airways, but Twitter is not Twitter Media."""
    if not _form(short).is_distinctive or is_famous_place(short.text) or known_body(short.text):
        return False
    return any(key.ticker or _form(key).legal or _form(key).words[-1] in HOUSEHOLD for key in longer)


def _without_clashes(group: list[Key]) -> Groups:
    """Merck KGaA is not Merck & Co, and then a bare Merck could be either."""
    by_family = defaultdict(list)
    for key in group:
        by_family[_form(key).legal.replace("any", "")].append(key)
    return by_family.values() if len(by_family.keys() - {""}) > 1 else [group]
