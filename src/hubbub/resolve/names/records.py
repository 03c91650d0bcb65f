"""Joins the master lists: one record for each company, however many rows and lists it is in."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from hubbub.resolve.names.forms import company, person
from hubbub.resolve.names.keys import Identity
from hubbub.resolve.names.lists import Listing
from hubbub.resolve.names.tickers import HOME_OF_CASHTAGS, code_spellings, spellings, ticker_of

_BLOCK = 4


class Record(msgspec.Struct, frozen=True, array_like=True):
    name: str
    type: str
    # As the lists spell it.
    names: tuple[str, ...]
    aliases: tuple[str, ...]
    # Exchanges and codes; the first is its main one.
    listed: tuple[tuple[str, str], ...]
    attributes: tuple[tuple[str, str], ...]
    is_fund: bool

    def identity(self, listed: tuple[str, str] | None = None) -> Identity:
        exchange, code = listed or next(iter(self.listed), ("", ""))
        attributes = (("exchange", exchange), *self.attributes) if exchange else self.attributes
        return Identity(self.name, ticker_of(exchange, code), attributes, listed=True)

    def blocks(self) -> set[str]:
        return {
            *(block for name in (*self.names, *self.aliases) for block in name_blocks(name)),
            *(name_block(code.lower()) for _, code in self.listed),
        }


def name_block(spelling: str) -> str:
    return spelling[:_BLOCK]


def name_blocks(name: str) -> set[str]:
    """Where to look for records of that name, and where such a record is kept."""
    form = company(name)
    starts = (form.whole, *form.words[:1], *([person(name).surname] if not form.legal else []))
    return set(map(name_block, starts))


def exchange_rank(exchange: str, preferred: Sequence[str]) -> int:
    return preferred.index(exchange) if exchange in preferred else len(preferred) + (exchange not in HOME_OF_CASHTAGS)


def join_lists(lists: Mapping[str, list[Listing]], preferred: Sequence[str]) -> list[Record]:
    """The result does not depend on the order in which the lists were added."""
    groups = [group for name in sorted(lists) for group in _classes_of_share(lists[name])]
    with_code: dict[str, list[list[Listing]]] = defaultdict(list)
    joined: list[list[Listing]] = []
    for group in groups:
        codes = [row.code or company(row.name).whole for row in group]
        same = next((other for code in codes for other in with_code[code] if _one_company(other, group)), None)
        if same is None:
            joined.append(same := [])
        same += group
        for code in codes:
            with_code[code].append(same)
    return [_record(group, preferred) for group in joined]


def _classes_of_share(rows: Iterable[Listing]) -> Iterable[list[Listing]]:
    groups = defaultdict(list)
    for row in rows:
        form = company(row.name)
        groups[row.type, row.exchange, form.whole, form.legal].append(row)
    return groups.values()


def _one_company(group: list[Listing], other: list[Listing]) -> bool:
    """Two groups of rows that have a code in common."""
    one, two = sorted((company(group[0].name), company(other[0].name)), key=lambda form: len(form.whole))
    if one.stem == two.stem:
        return group[0].type == other[0].type and not one.clashes_with(two)
    exchanges = {row.exchange for row in group + other} - {""}
    if len(exchanges) > 1 or not exchanges <= set(HOME_OF_CASHTAGS):
        return False
    return two.whole.startswith(one.stem) or one.words[0] in two.initials() or one.words[:2] == two.words[:2]


def _record(rows: list[Listing], preferred: Sequence[str]) -> Record:
    placed = {row.code for row in rows if row.exchange}
    # Of the classes of share, the one that most lists have comes first.
    rows = sorted(rows, key=lambda row: (row.standing, exchange_rank(row.exchange, preferred), len(row.code)))
    codes = [row.code for row in rows]
    rows.sort(key=lambda row: (row.standing, -codes.count(row.code)))
    names = tuple(dict.fromkeys(row.name for row in rows))
    return Record(
        min(names, key=lambda name: (name.isupper(), "(" in name, not company(name).legal, len(name), name)),
        rows[0].type,
        names,
        tuple(dict.fromkeys(alias for row in rows for alias in row.aliases)),
        tuple(
            dict.fromkeys(
                (row.exchange, row.code) for row in rows if row.code and (row.exchange or row.code not in placed)
            )
        ),
        tuple(sorted({name: value for row in reversed(rows) for name, value in row.attributes.items()}.items())),
        rows[0].standing == 2,
    )


def symbols(records: Iterable[Record], preferred: Sequence[str]) -> Iterator[tuple[str, Identity]]:
    """Each way to write a symbol. A bare code that is left in doubt between two companies is left out."""
    claims: dict[str, list[tuple[int, Identity]]] = defaultdict(list)
    for record in records:
        for exchange, code in record.listed:
            identity = record.identity((exchange, code))
            for spelling in spellings(exchange, code):
                claims[spelling].append((-1, identity))
            for spelling in code_spellings(code):
                claims[spelling].append((2 * exchange_rank(exchange, preferred) + (not exchange), identity))
    for spelling, claimants in claims.items():
        rank, identity = min(claimants)
        if all(other.name == identity.name for other_rank, other in claimants if other_rank == rank):
            yield spelling, identity
