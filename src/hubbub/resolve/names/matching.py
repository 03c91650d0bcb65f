"""Finds a mention's master record. A wrong ticker is worse than none, so doubt leaves it unmatched."""

from collections.abc import Iterable, Mapping, Sequence

from hubbub.resolve.names.forms import ACRONYMS, HOLDING, HOUSEHOLD, TRADES, Company, company, known_body, person
from hubbub.resolve.names.keys import Identity, Key
from hubbub.resolve.names.linking import is_famous_place
from hubbub.resolve.names.records import Record, exchange_rank, name_block, name_blocks
from hubbub.resolve.names.tickers import HOME_OF_CASHTAGS, split_ticker
from hubbub.resolve.places.namesakes import candidates
from hubbub.resolve.spelling import is_word, word_ranks

# From the surest match to the least sure.
_TICKER, _SAME, _SAME_BUT_GROUP, _SHORTER, _LONGER, _PART = range(6)
_SHORT_WORDS = frozenset("am an as at be by do go he hi if in is me my no of oh ok on or so to up we".split())


def blocks_for(key: Key) -> set[str]:
    code = split_ticker(key.ticker)[1]
    return name_blocks(key.text) | ({name_block(code.lower())} if code else set())


class Matcher:
    def __init__(
        self, blocks: Mapping[str, list[Record]], symbols: Mapping[str, Identity], preferred: Sequence[str]
    ) -> None:
        self._blocks, self._symbols, self._preferred = blocks, symbols, preferred

    def match(self, key: Key) -> Identity | None:
        if key.type == "cashtag":
            return self._symbols.get(key.text.lstrip("$"))
        if not self._blocks or not company(key.text).words:
            return None
        records = {record for block in blocks_for(key) for record in self._blocks.get(block, ())}
        ranked = [(rank, record) for record in records if (rank := _closeness(key, record)) is not None]
        if not ranked:
            return None
        best = min(rank for rank, _ in ranked)
        record = self._only((record for rank, record in ranked if rank == best), key, best)
        return record.identity(_listing_named(key, record)) if record else None

    def _only(self, records: Iterable[Record], key: Key, closeness: int) -> Record | None:
        """Between records of the very same name, the form of incorporation or the preferred exchange decides."""

        def preference(record: Record) -> tuple[bool, int]:
            if closeness > _SAME_BUT_GROUP:
                return False, 0
            legal = company(key.text).legal
            return (
                not any(legal and company(name).legal == legal for name in record.names),
                min((exchange_rank(exchange, self._preferred) for exchange, _ in record.listed), default=0),
            )

        first, *others = sorted(records, key=preference)
        return None if others and preference(others[0]) == preference(first) else first


def _listing_named(key: Key, record: Record) -> tuple[str, str] | None:
    """The record's listing that is the ticker in the text."""
    exchange, code = split_ticker(key.ticker)
    matching = (one for one in record.listed if one[1] == code and one[0] in (exchange, ""))
    return next(matching, None) if code else None


def _closeness(key: Key, record: Record) -> int | None:
    form = company(key.text)
    # The model can take a company for its product.
    is_company = key.type == "organization" or (
        key.type == "product" and form.is_distinctive and record.type == "organization"
    )
    if not is_company or record.type not in ("organization", ""):
        return _SAME if _same_thing(key, record) else None
    if any(company(alias).whole == form.whole for alias in record.aliases):
        return _SAME
    names = [company(name) for name in record.names]
    if _listing_named(key, record) and any(_resembles(form, name) for name in names):
        return _TICKER
    if (form.is_generic and len(form.words) == 1 and not form.legal) or _is_acronym_of_other(key, form):
        return None
    ranks = [_name_closeness(key, form, name, record) for name in names if not form.clashes_with(name)]
    rank = min((rank for rank in ranks if rank is not None), default=None)
    if rank is None or (rank > _SAME and (record.is_fund or known_body(key.text) or form.is_generic)):
        return None
    # The text gives it another ticker: either it is listed twice, or it is another company.
    listed_abroad = _is_home(record) and split_ticker(key.ticker)[0] not in HOME_OF_CASHTAGS
    return None if key.ticker and rank > (_SHORTER if listed_abroad else _SAME_BUT_GROUP) else rank


def _is_acronym_of_other(key: Key, form: Company) -> bool:
    return not form.legal and len(form.words) == 1 and (form.whole in ACRONYMS or bool(known_body(key.text)))


def _resembles(form: Company, name: Company) -> bool:
    """Enough to believe a ticker, which may since have passed to another company."""
    shared = (set(form.words) & set(name.words)) - TRADES
    initials = form.whole in name.initials() or name.whole in form.initials()
    return bool(shared) or initials or form.whole[:5] == name.whole[:5]


def _name_closeness(key: Key, form: Company, name: Company, record: Record) -> int | None:
    if form.whole == name.whole:
        return _SAME if form.legal or not (key.text.islower() and is_word(form.whole)) else None
    plain_word = len(form.words) == 1 and is_word(form.whole) and not form.legal
    if form.stem == name.stem:
        doubtful = key.type != "organization" or (plain_word and form.whole not in word_ranks("names"))
        return None if doubtful else _SAME_BUT_GROUP
    is_code = (
        key.text.isupper()
        and not (len(form.whole) == 2 and form.whole in _SHORT_WORDS)
        and any(code.lower() == form.whole for _, code in record.listed)
    )
    if is_code and len(form.whole) > 1 and any(initials.startswith(form.whole) for initials in name.initials()):
        return _SHORTER
    if rest := name.rest_after(form):
        return _short_closeness(key, form, rest, is_code, record)
    if rest := form.rest_after(name):
        # A list that leaves out "Inc" leaves out other words too.
        trade = all(word in (HOLDING if name.legal else TRADES) for word in rest)
        return _LONGER if trade and name.is_distinctive and (form.legal or len(rest) == 1) else None
    # "Disney", with the code DIS.
    is_surname = len(name.words) == 2 and form.words == name.words[1:] and form.is_distinctive
    fits_code = any(len(code) > 2 and form.whole.startswith(code.lower()) for _, code in record.listed)
    return _PART if is_surname and fits_code else None


def _short_closeness(key: Key, form: Company, rest: tuple[str, ...], is_code: bool, record: Record) -> int | None:
    """Lists are full of small companies that are named after a town or a family."""
    if form.legal or is_famous_place(key.text) or rest[0] in ("of", "de"):
        return None
    if is_code:
        return _SHORTER if len(form.whole) > 2 or all(word in TRADES for word in rest) else None
    is_proper_noun = len(form.whole) > 3 and form.whole in word_ranks("names")
    if all(word in HOUSEHOLD for word in rest):
        return _SHORTER if form.is_distinctive or (is_proper_noun and _is_home(record)) else None
    if not form.is_distinctive or candidates(key.text) or key.type != "organization":
        return None
    if all(word in TRADES for word in rest):
        return _SHORTER
    return _PART if len(form.whole) > 5 else None


def _is_home(record: Record) -> bool:
    return any(exchange in HOME_OF_CASHTAGS for exchange, _ in record.listed)


def _same_thing(key: Key, record: Record) -> bool:
    names = (*record.names, *record.aliases)
    if key.type == "person" and record.type in ("person", ""):
        sought = person(key.text)
        return any((one.given, one.surname) == (sought.given, sought.surname) for one in map(person, names))
    form = company(key.text)
    if not any(company(name).whole == form.whole for name in names):
        return False
    if record.type in (key.type, ""):
        return True
    # The model can take a company for the person whom it is named after.
    return record.type == "organization" and key.type == "person" and len(form.words) > 1
