"""The parts of a text that say who made it or how to pass it on, not what it is about."""

import re

from hubbub.text.words import Span

_AGENCIES = (
    r"(?:Thomson )?Reuters|AP|AFP|AAP|UPI|PA|EFE|dpa|Lusa|PTI|Xinhua|Bloomberg|MarketWatch|Dow Jones|CNN(?:Money)?"
    r"|Europa Press|(?i:business wire|pr ?newswire|globe newswire)"
)
_DASH = r"\s*(?:-{1,2}|[–—])\s"
_DATELINE = re.compile(
    rf"(?m)^(?:[^\n.()]{{0,60}}(?:\.[^\n.()]{{0,25}}){{0,3}}[(/](?P<agency>{_AGENCIES})[^\n()]{{0,15}}[)/](?:{_DASH}|\.?-|:)"
    rf"|[A-Z][A-Z .'/]{{2,40}}(?:, [A-Z][\w. ]{{1,20}}){{0,2}}{_DASH}(?=[A-Z\"“]))"
)
_DATELINE_WITHIN = 250
_WORK = (
    r"(?:(?:additional |aditional |with )?(?:reporting|reported)|writing|written|editing|edited|compiled|graphics?"
    r"|polling|translat(?:ed|ion)|photos?|(?:reporte|reportaje|reportagem|información|escrito|editado|edição|texto)"
    r"(?: adicional| en español)?)"
)
_CREDITS = re.compile(
    "|".join(
        [
            rf"\(\s?(?i:{_WORK}(?: and \w+)?,? (?:by|from|de|por)|editing|by|por)\b[^()]{{0,600}}\)?",
            rf"^(?i:{_WORK}(?: and \w+)? (?:by|por))\b[^\n]{{0,300}}",
            r"^(?:By|Por)(?: (?:[A-Z][\w.'’-]*|and|y|e|de),?){2,12} ?$",
            r"^(?i:photo|image|picture|credit|source|foto|fuente|fonte)s?(?: credit)?:[^\n]{0,100}",
            r"^To contact the (?:reporter|editor|author)[^\n]{0,300}",
            r"(?:©|Copyright (?=©|\(c\)|\d{4}))[^\n]{0,100}",
        ]
    ),
    re.MULTILINE,
)
_NETWORK = r"(?:Facebook|Twitter|X|LinkedIn|WhatsApp|Pinterest|Reddit|Instagram|Telegram|YouTube|Tumblr|E-?mail)"
_SHARING = re.compile(
    r"(?:(?:Share|Tweet|Compartir|Comparte|Compartilh\w+)(?: this(?: \w+)?| it)?(?: (?:on|to|via|en|no)|:)?"
    r"|(?i:follow|like|find|join) (?:us|me|him|her|@\w+|[A-Z]\w+(?: [A-Z]\w+)?) on|S[ií]g(?:uenos en|a-nos no))"
    rf"(?:[ ,|/]*(?:(?:and|or|on|y|e) )?{_NETWORK}\b)+"
    r"|\b(?:via|h/t|[Ss]ent from my) (?:@\w+|iPhone|iPad)|^RT @\w+"
)
_CUES = ("Share", "ollow", "ike us", "Compart", "Sígu", "Siga", "via @", "h/t", "from my", "RT @", " us on")
_OUTLET_NAME = re.compile(rf" (?:{_AGENCIES}|BBC|CNBC)\b")
_OUTLET = re.compile(
    rf"\b(?:told|tells|(?:speaking|spoke|statement|email) to|interview (?:with|on)|(?:seen|obtained|polled|surveyed"
    rf"|compiled|contacted|reviewed) by|according to)(?: the)?{_OUTLET_NAME.pattern}"
)
_SHORTEST_WITH_CREDITS = 30


def credit_spans(text: str) -> list[Span]:
    """Datelines, bylines, credits and share buttons."""
    spans = [match.span() for match in _SHARING.finditer(text)] if any(cue in text for cue in _CUES) else []
    if len(text) < _SHORTEST_WITH_CREDITS:
        return spans
    dateline = _DATELINE.search(text, 0, _DATELINE_WITHIN)
    # A post that opens "ACME - Shares fall" has no dateline.
    if dateline and (dateline["agency"] or len(text) > 2 * _DATELINE_WITHIN or "," in dateline[0]):
        spans.append(dateline.span())
    if "(" in text or "\n" in text or "©" in text:
        spans += (match.span() for match in _CREDITS.finditer(text))
    return spans


def outlet_spans(text: str) -> list[Span]:
    """Where an outlet names itself or another as its source: "she told Reuters", "a Reuters poll"."""
    if len(text) < 2 * _SHORTEST_WITH_CREDITS:
        return []
    spans = [match.span() for match in _OUTLET.finditer(text)] if _OUTLET_NAME.search(text) else []
    if (dateline := _DATELINE.search(text, 0, _DATELINE_WITHIN)) and (agency := dateline["agency"]):
        spans += (match.span() for match in re.finditer(rf"(?:Thomson )?\b{agency}\b(?! Corp)", text))
    return spans


def without_credits(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    return " ".join([*kept, text[position:]])
