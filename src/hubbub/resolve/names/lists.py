"""A master list, from the rows of its file."""

import re
from collections.abc import Sequence

import msgspec

from hubbub.errors import InputError
from hubbub.resolve.columns import ALIAS_HEADINGS, aliases, cell, find_column, needed_column
from hubbub.resolve.names.tickers import PLAINLY_NAMED, exchange_name, split_ticker
from hubbub.resolve.spelling import folded_words
from hubbub.text.heads import ENTITY_TYPES

_NAME = (
    "(company|issuer|organi[sz]ation|entity|legal|full) ?name",
    "name|nombre|nome",
    "company|issuer|organi[sz]ation|empresa|security|person|product|brand",
    ".*name.*",
    "description|title",
)
_SYMBOL = (
    "(symbol|ticker)s?",
    "(?!.*(?:sic|naics|zip|post|country|industry|sector)).*(symbol|ticker|code)",
    "ric|epic",
)
_EXCHANGE = ("(primary |stock |listing )?exchange( name| code)?|bolsa|mic",)
_TYPE = ("(entity )?type",)
_SECURITY, _IS_FUND, _IS_TEST = ("security name",), ("etf",), ("test issue",)
# Whatever a list calls them, these two can be asked for by the plain word.
_PLAIN_ATTRIBUTES = {"industry": ("industry", ".*industry.*", ".*sector.*"), "sector": ("sector", ".*sector.*")}
_NOT_SHARES = re.compile(r"(?i)\b(?:warrants?|rights?|units?|preferred|notes?|debentures?|bonds?)\b")
# Lists that are sorted by name move the article to the end.
_FILED_ARTICLE = re.compile(r"(?<=\w|\.)(?: ?\(the\)|, the|/the)$", re.IGNORECASE)
_FUND = re.compile(r"\b(?:ETF|ETNs?|Fund|FUND)\b")


class Listing(msgspec.Struct, frozen=True, array_like=True):
    """One row of a list."""

    name: str
    # Empty if the list does not say.
    type: str
    exchange: str
    code: str
    aliases: list[str]
    attributes: dict[str, str]
    # 0 for ordinary shares, 1 for warrants and the like, 2 for a fund.
    standing: int


def listings(
    title: str,
    header: Sequence[str],
    fields: Sequence[str],
    rows: Sequence[Sequence[str]],
    *,
    kind: str = "",
    exchange: str = "",
    name_column: str = "",
    symbol_column: str = "",
) -> list[Listing]:
    """`title` is the file's name, and `fields` are the headings as queries spell them."""
    name = needed_column(header, _NAME, "the names: pick one with --name-column", name_column)
    symbol = find_column(header, _SYMBOL, symbol_column)
    alias, market, typed, security, fund, test = (
        find_column(header, patterns) for patterns in (ALIAS_HEADINGS, _EXCHANGE, _TYPE, _SECURITY, _IS_FUND, _IS_TEST)
    )
    symbol = None if symbol in (name, market) else symbol
    others = {field: index for index, field in enumerate(fields) if index not in (name, symbol, alias, market)}
    for field, patterns in _PLAIN_ATTRIBUTES.items():
        if (index := find_column(header, patterns)) is not None:
            others.setdefault(field, index)
    exchange = exchange_name(exchange) or _exchange_of(title, header, symbol)
    found = []
    for row in rows:
        if not folded_words(cell(row, name)) or cell(row, test) == "Y":
            continue
        listed_on, code = split_ticker(cell(row, symbol), exchange_name(cell(row, market)) or exchange)
        written_type = cell(row, typed).lower().replace("organisation", "organization")
        is_fund = cell(row, fund) == "Y" or _FUND.search(cell(row, name))
        found.append(
            Listing(
                _FILED_ARTICLE.sub("", cell(row, name)),
                kind or (written_type if written_type in ENTITY_TYPES else "organization" if code else ""),
                listed_on,
                code,
                aliases(row, alias),
                {field: cell(row, index) for field, index in others.items() if cell(row, index)},
                2 if is_fund else 1 if _NOT_SHARES.search(cell(row, security).partition(" - ")[2]) else 0,
            )
        )
    if not found:
        raise InputError(f"The column {header[name]!r} has no names in it.")
    return found


def _exchange_of(title: str, header: Sequence[str], symbol: int | None) -> str:
    """From a heading such as `ASX code`, the file's name, or the columns that only NASDAQ's own list has."""
    if symbol is None:
        return ""
    for text in (header[symbol], title):
        named = {name for name in PLAINLY_NAMED if re.search(rf"(?<![A-Za-z])(?i:{name})(?![a-z])", text)}
        if len(named) == 1:
            return named.pop()
    return "NASDAQ" if {"market category", "financial status"} <= {heading.lower() for heading in header} else ""
