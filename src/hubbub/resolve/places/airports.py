"""Airport codes in running text: "Stuck at ORD", "SYD-MEL"."""

import re
from collections.abc import Iterator

from hubbub.resolve.places.gazetteer import Kind, Place, Usage, gazetteer
from hubbub.resolve.spelling import is_word

# A pattern that starts with a set of letters, and not with a lookbehind, is sought much faster.
_CODE = re.compile(r"[A-Z](?<![\w$#@.].)[A-Z]{2}(?!\w|\.\w)")
_BEFORE = re.compile(
    r"\b(?:at|in|to|from|into|via|thru|through|out of|leaving|left|for|en|em|no|de|desde|hacia|para) $", re.IGNORECASE
)
_LEG = r"(?: ?(?:-+>?|[–>→/✈]\ufe0f?) ?| to )"
_LEG_BEFORE, _LEG_AFTER = re.compile(rf"\b([A-Z]{{3}}){_LEG}$"), re.compile(rf"{_LEG}([A-Z]{{3}})\b")
_TRAVEL = re.compile(
    r"\b(?:fl(?:ights?|ts?|y|ying|ew)|airports?|gate|terminal|tarmac|runway|layover|land(?:ed|ing)|planes?|boarding"
    r"|stranded|vuelos?|aeropuerto|voos?|aeroporto)\b",
    re.IGNORECASE,
)
# Abbreviations that some small airport has as its code.
_OTHER_MEANINGS = frozenset(
    "LOL OMG WTF ETA CEO TSA FAA USA NYC BBC CNN CBS NBC ABC IMF SEC NFL NBA FYI PDF APP ATC AAA UPS IBM GDP".split()
)
_NEARBY = 80


def _airport(code: str) -> Place | None:
    found = (one.place for one in gazetteer().named(code) if one.usage == Usage.CODE)
    return next((place for place in found if place.kind >= Kind.AIRPORT), None)


def airports_in(text: str) -> Iterator[tuple[int, int, Place]]:
    """Most groups of three capitals are some airport's code, so the words around must agree."""
    for match in _CODE.finditer(text):
        code, (start, end) = match[0], match.span()
        if code in _OTHER_MEANINGS or not (place := _airport(code)):
            continue
        before, around = text[max(0, start - 12) : start], text[max(0, start - _NEARBY) : end + _NEARBY]
        leg = _LEG_BEFORE.search(before) or _LEG_AFTER.match(text, end)
        other = _airport(leg[1]) if leg else None
        travel = bool(_TRAVEL.search(around))
        if other and Kind.HUB in (place.kind, other.kind):
            meant = travel or place.kind == other.kind or not is_word(code.lower())
        elif is_word(code.lower()):
            meant = place.kind == Kind.HUB and travel and not around.isupper() and bool(_BEFORE.search(before))
        else:
            cues = travel + bool(_BEFORE.search(before))
            meant = cues >= (1 if place.kind == Kind.HUB else 2)
        if meant:
            yield start, end, place
