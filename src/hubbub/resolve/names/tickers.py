"""Exchanges, and the ways in which people write a ticker."""

import re
from collections.abc import Iterator

# The endings that Reuters and Yahoo give to codes.
_ENDINGS = {
    "NYSE": "N",
    "NASDAQ": "O OQ",
    "AMEX": "A",
    "OTC": "PK OB",
    "ASX": "AX",
    "NZX": "NZ",
    "LSE": "L",
    "TSX": "TO",
    "TSXV": "V",
    "XETRA": "DE",
    "EPA": "PA",
    "AMS": "AS",
    "EBR": "BR",
    "ELI": "LS",
    "BME": "MC",
    "BIT": "MI",
    "SIX": "VX S SW",
    "STO": "ST",
    "OSL": "OL",
    "CPH": "CO",
    "HEL": "HE",
    "VIE": "VI",
    "ISE": "I",
    "ATH": "AT",
    "MOEX": "MM",
    "JSE": "J",
    "TYO": "T",
    "HKEX": "HK",
    "SSE": "SS",
    "SZSE": "SZ",
    "KRX": "KS",
    "TWSE": "TW",
    "SGX": "SI",
    "SET": "BK",
    "IDX": "JK",
    "KLSE": "KL",
    "NSE": "NS",
    "BSE": "BO",
    "B3": "SA",
    "BMV": "MX",
}
EXCHANGE_OF_ENDING = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_OTHER_NAMES = {
    "NASDAQGS": "NASDAQ",
    "NASDAQGM": "NASDAQ",
    "NASDAQCM": "NASDAQ",
    "XNAS": "NASDAQ",
    "XNYS": "NYSE",
    "NEW YORK STOCK EXCHANGE": "NYSE",
    "XASX": "ASX",
    "AUSTRALIAN SECURITIES EXCHANGE": "ASX",
    "LON": "LSE",
    "XLON": "LSE",
    "LONDON STOCK EXCHANGE": "LSE",
    "BOVESPA": "B3",
    "BVMF": "B3",
}
# Those whose names mean nothing else in a file's name or a heading.
PLAINLY_NAMED = frozenset("NYSE NASDAQ AMEX ASX NZX LSE TSX XETRA HKEX SGX NSE JSE BMV".split())
# A cashtag with no ending means a share on one of these, as it does on X and Stocktwits.
HOME_OF_CASHTAGS = ("NYSE", "NASDAQ", "AMEX", "")

_EXCHANGES = "|".join([*_ENDINGS, *_OTHER_NAMES, "Nasdaq", "NasdaqGS"])
_IN_TEXT = re.compile(
    rf"(?<![\w.$])(?:(?P<code>[A-Z0-9][A-Z0-9_]{{0,7}}[a-z]{{0,2}})\.(?P<ending>{'|'.join(EXCHANGE_OF_ENDING)}|UL)"
    rf"|(?:{_EXCHANGES}) ?: ?[A-Z0-9]{{1,6}}(?:\.[A-Z])?)(?!\w|\.\w)"
)
_COULD_BE_IN_TEXT = re.compile(r"\.[A-Z]{1,2}\b|: ?[A-Z0-9]{1,6}\b")


def exchange_name(text: str) -> str:
    name = " ".join(text.upper().split())
    return _OTHER_NAMES.get(name, name)


def split_ticker(symbol: str, exchange: str = "") -> tuple[str, str]:
    """The exchange, if known, and the code. `$BRK-B`, `BRK.B` and `BRKb.N` all have the code `BRK.B`."""
    named, _, code = symbol.strip().lstrip("$").rpartition(":")
    start, dot, ending = code.strip().rpartition(".")
    found = EXCHANGE_OF_ENDING.get(ending.upper())
    # BRK.A is a class of share, not a listing on AMEX.
    if dot and found and (found == exchange or (not exchange and not named and ending.upper() != "A")):
        named, code = found, re.sub(r"(?<=[A-Z])([ab])$", r".\1", start)
    return exchange_name(named) or exchange, code.strip().upper().replace("-", ".").replace("/", ".")


def ticker_of(exchange: str, code: str) -> str:
    return f"{exchange}:{code}" if exchange and code else code


def spellings(exchange: str, code: str) -> Iterator[str]:
    """Those that name the exchange too."""
    for written in code_spellings(code) if exchange else ():
        yield f"{exchange}:{written}"
        yield from (f"{written}.{ending}" for ending in _ENDINGS.get(exchange, "").split() if ending != "A")


def code_spellings(code: str) -> set[str]:
    return {code, code.replace(".", "-"), code.replace(".", "_")}


def tickers_in(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and ticker of each. The ticker is empty for a company that is marked as unlisted."""
    for match in _IN_TEXT.finditer(text) if _COULD_BE_IN_TEXT.search(text) else ():
        ending = match["ending"]
        bracketed = text[max(0, match.start() - 2) : match.start()].rstrip().endswith("(")
        # "U.S" and "S.A" are no tickers.
        if not ending or bracketed or len(match["code"]) > 1:
            ticker = ticker_of(*split_ticker(match[0], EXCHANGE_OF_ENDING.get(ending, "")))
            yield match.start(), match.end(), "" if ending == "UL" else ticker
