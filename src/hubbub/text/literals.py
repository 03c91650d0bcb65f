"""Entities that their spelling gives away: money, percentages, dates, hashtags, handles, cashtags, links."""

import re

from hubbub.text.words import CASHTAG, HANDLE, URL

_NUMBER = r"\d+(?:[.,]\d+)*"
_SCALE = (
    r"(?:\s?(?i:thousand|[mb]illion|trillion|millones|millón|milh(?:ão|ões)|bilh(?:ão|ões)"
    r"|mil(?: millones)?|[mb]ln|[mbt]n|[kmb])\b)?"
)
_SIGN = r"(?:(?:US|AU?|C|HK|NZ|R|S)?\$|[€£¥₹]|(?:USD|EUR|GBP|AUD|JPY|BRL|Rs\.?)(?=\s?\d))"
_CURRENCY = (
    r"(?:(?:de )?(?i:dollars?|euros?|pounds?|yen|yuan|rupees?|francs?|cents?|pence|pesos?|d[óo]lares|reais"
    r"|libras|usd|eur|gbp|aud)\b|[€£])"
)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_IBERIAN_MONTH = (
    r"(?i:enero|janeiro|febrero|fevereiro|mar[zç]o|abril|ma[yi]o|jun[ih]o|jul[ih]o|agosto"
    r"|se(?:ptie|te)mbr[eo]|o[cu]tubr[eo]|novi?embr[eo]|d(?:icie|eze)mbr[eo])"
)
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_DATES = (
    rf"{_YEAR}-\d\d-\d\d",
    rf"[0-3]?\d/[0-3]?\d/(?:{_YEAR}|\d\d)",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH}\.? (?:{_YEAR}|{_DAY}(?:,? {_YEAR})?)",
    rf"(?:[0-3]?\d de )?{_IBERIAN_MONTH} de {_YEAR}|[0-3]?\d de {_IBERIAN_MONTH}",
    r"January|February|September|October|November|December",
    r"(?:[Mm]on|[Tt]ues|[Ww]ednes|[Tt]hurs|[Ff]ri|[Ss]atur|[Ss]un)day",
    r"lunes|martes|miércoles|jueves|viernes|sábado|domingo|(?:segunda|terça|quarta|quinta|sexta)-feira",
)
_PATTERNS = {
    "url": URL,
    "handle": HANDLE,
    "hashtag": r"[#＃]\w*[^\W\d]\w*",
    "money": rf"{_SIGN}\s?{_NUMBER}{_SCALE}|{_NUMBER}{_SCALE}\s?{_CURRENCY}",
    "cashtag": CASHTAG,
    "percent": rf"[-+]?{_NUMBER}\s?(?:%|(?:per ?cent|pct|por cien?to|por cento)\b)",
    "date": rf"(?:{'|'.join(_DATES)})\b",
}
# In lower case only links and some dates start with a letter. Asking that first halves the time.
_COULD_START = r"(?=[\dA-Z@#＃$€£¥₹+-]|http|www|\w{4,}+(?:(?<=day|nes|tes|les|ves|ado|ngo)| de \d|-feira))"
_LITERAL = re.compile(
    rf"(?<![\w&]){_COULD_START}(?<!\d[.,])(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items())
    + ")"
)
LITERAL_TYPES = frozenset(_PATTERNS)


def find_literals(text: str) -> list[tuple[str, int, int]]:
    """The type, start and end of each."""
    return [(str(match.lastgroup), *match.span()) for match in _LITERAL.finditer(text)]
