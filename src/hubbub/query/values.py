"""Whether one value of a field satisfies a term or a range, as SQL."""

import math
import re
from dataclasses import replace

from hubbub.errors import UsageError
from hubbub.query.field import Field
from hubbub.query.fields import TONES, WEEKDAYS
from hubbub.query.periods import INSTANT, read_span, time_sql
from hubbub.query.request import Request
from hubbub.query.syntax import QueryError, Range, Term
from hubbub.query.words import edits_allowed, fold, fold_sql
from hubbub.resolve.lookup import keys_named, topic_keys

MARKED = {"#": "hashtag", "@": "handle", "$": "cashtag"}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# A slip in one of these would match nothing, and an alert on it would never fire.
_CHOICES = {"sentiment": TONES, "strength": ("none", "mild", "strong"), "weekday": WEEKDAYS}
_FEW_CODES = 1000
_METRES = {"": 1000, "km": 1000, "m": 1, "mi": 1609.344}


def quickest_test(request: Request, field: Field, leaf: Term | Range) -> tuple[Field, str]:
    """An `element_test`, with the field to apply it to. Where keys have codes, each key is tested only once."""
    test = element_test(request, field, leaf)
    if not (field.coded and field.many) or field.arrays(test).keys() != {field.key}:
        return field, test
    codes = f"SELECT code FROM (SELECT key AS code, written AS {field.key} FROM ({field.coded.lookup})) WHERE {test}"
    few = request.column(f"{codes} LIMIT {_FEW_CODES + 1}")
    if len(few) > _FEW_CODES:
        return field.coded, f"{field.coded.key} IN ({codes})"
    return field.coded, f"{field.coded.key} IN {request.bind(few)}" if few else "0"


def element_test(request: Request, field: Field, leaf: Term | Range) -> str:
    """Never NULL."""
    try:
        if field.kind in ("number", "time", "place") and isinstance(leaf, Term) and leaf.pattern == "%":
            return f"isNotNull({field.key})"
        if field.kind == "time":
            return _time_test(request, field, leaf)
        if field.kind == "place":
            return _place_test(field, leaf)
        if field.kind == "number":
            return _number_test(field.key, leaf) if request.catalog.types else "0"
        return _value_test(request, field, leaf)
    except QueryError:
        raise
    except UsageError as error:
        raise QueryError(str(error), leaf.position) from None


def _within(key: str, span: Range, low: str | None, high: str | None) -> str:
    bounds = [(">" + "=" * span.with_low, low), ("<" + "=" * span.with_high, high)]
    return " AND ".join(f"{key} {sign} {bound}" for sign, bound in bounds if bound) or f"isNotNull({key})"


def _as_range(leaf: Term | Range) -> Range:
    return leaf if isinstance(leaf, Range) else Range(leaf.field, leaf.text, leaf.text, True, True, leaf.position)


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _number_test(key: str, leaf: Term | Range) -> str:
    span, bounds = _as_range(leaf), []
    for text in (span.low, span.high):
        if text is not None and not _is_number(text):
            raise UsageError(f"{leaf.field} holds numbers, and {text!r} is not one.")
        # Scores are kept in single precision, where 0.8 is a little more than 0.8.
        bounds.append(text and f"{'toFloat32' if key == 'score' else 'toFloat64'}({float(text)!r})")
    return f"ifNull({_within(key, span, *bounds)}, 0)"


def _time_test(request: Request, field: Field, leaf: Term | Range) -> str:
    def first_and_last(text: str) -> tuple[str, str]:
        start, end = read_span(text, request.zone, request.now)
        return time_sql(start), time_sql(max(start, end - INSTANT))

    span = _as_range(leaf)
    if isinstance(leaf, Term) and re.fullmatch(r"\d+[a-z]+", leaf.text):
        span = replace(span, high=None)  # `time:7d` is the last seven days
    low = None if span.low is None else first_and_last(span.low)[not span.with_low]
    high = None if span.high is None else first_and_last(span.high)[span.with_high]
    return _within(field.key, span, low, high)


def box_test(text: str) -> str:
    parts = text.split(",")
    if len(parts) != 4 or not all(map(_is_number, parts)) or float(parts[0]) > float(parts[2]):
        raise UsageError("a box is four numbers: south,west,north,east.")
    south, west, north, east = map(float, parts)
    width = east - west if east >= west else (east - west) % 360
    # A point on a shared edge is in one box only. A box may cross the date line.
    turns = [turn for turn in (-720, -360, 0, 360, 720) if west + turn <= 180 and west + width + turn > -180]
    east = east if east >= west else west + width
    across = " OR ".join(f"(lon >= {west + turn!r} AND lon < {east + turn!r})" for turn in turns) or "0"
    return f"ifNull(lat >= {south!r} AND lat {'<=' if north >= 90 else '<'} {north!r} AND ({across}), 0)"


def _place_test(field: Field, leaf: Term | Range) -> str:
    text = leaf.text if isinstance(leaf, Term) else ""
    if field.name == "box":
        return box_test(text)
    found = re.fullmatch(r"([^,]+),([^,]+),([\d.]+)(km|mi|m|)", text.lower().replace(" ", ""))
    if not found or not all(map(_is_number, found.groups()[:3])) or abs(float(found[1])) > 90:
        raise UsageError("near takes a latitude, a longitude and a radius, such as near:51.5,-0.12,25km.")
    metres = float(found[3]) * _METRES[found[4]]
    return f"ifNull(geoDistance(lon, lat, {float(found[2])!r}, {float(found[1])!r}) <= {metres!r}, 0)"


def _text_test(request: Request, value: str, leaf: Term | Range) -> str:
    folded = fold_sql(value)
    if isinstance(leaf, Range):
        bounds = (leaf.low, leaf.high)
        if all(_is_number(bound) for bound in bounds if bound is not None):
            return _number_test(f"toFloat64OrNull(toString({value}))", leaf)
        low, high = (None if bound is None else request.bind(fold(bound)) for bound in bounds)
        return f"{value} != '' AND {_within(folded, leaf, low, high)}"
    if leaf.pattern:
        return f"{value} != ''" + f" AND {folded} LIKE {request.bind(fold(leaf.pattern))}" * (leaf.pattern != "%")
    text = request.bind(fold(leaf.text))
    if leaf.distance is not None:
        return f"damerauLevenshteinDistance({folded}, {text}) <= {edits_allowed(leaf)}"
    return f"{folded} = {text}"


def _value_test(request: Request, field: Field, leaf: Term | Range) -> str:
    if isinstance(leaf, Term):
        leaf = _spelt_as_stored(field.name.split(".")[0], leaf)
        if not leaf.pattern and (special := _special_test(request, field, leaf.text)):
            return special
    exact = isinstance(leaf, Term) and not leaf.pattern and leaf.distance is None
    choices = _CHOICES.get(field.name) if exact and not field.many else None
    if isinstance(leaf, Term) and choices and leaf.text.lower() not in ("", *choices):
        raise UsageError(f"{field.name} is {', '.join(choices[:-1])} or {choices[-1]}.")
    if isinstance(leaf, Term) and exact and field.key == "topic_key":
        return _topic_test(request, field, leaf)
    return _looked_up_test(request, field, leaf) if field.lookup else _text_test(request, field.key, leaf)


def _topic_test(request: Request, field: Field, term: Term) -> str:
    """A word that is no topic's own name, such as `bags`, finds the topic that it was filed under."""
    sql = _looked_up_test(request, field, term) if field.lookup else _text_test(request, field.key, term)
    if request.column(f"SELECT 1 FROM (SELECT key AS topic_key FROM topic_keys FINAL) WHERE {sql} LIMIT 1"):
        return sql
    keys = request.bind(topic_keys(request.store, term.text))
    return f"({sql} OR topic_key IN {keys} OR {_text_test(request, 'topic_text', term)})"


def _looked_up_test(request: Request, field: Field, leaf: Term | Range) -> str:
    name = field.name.split(".")[0]

    def test(value: str) -> str:
        if name == "ticker" and isinstance(leaf, Term) and ":" not in leaf.text:
            value = f"splitByChar(':', {value})[-1]"  # with or without its exchange
        return _text_test(request, value, leaf)

    keys = f"SELECT key FROM ({field.lookup}) WHERE {test('value')}"
    sql = f"{field.key} IN ({keys})"
    if not field.complete:
        renamed = f"SELECT key FROM ({field.lookup}) WHERE value != '' AND {test(field.own)}"
        own = re.sub(r"\bkey\b", lambda _: field.key, field.own)
        sql = f"({sql} OR ({test(own)} AND {field.key} NOT IN ({renamed})))"
    exact = isinstance(leaf, Term) and not leaf.pattern and leaf.distance is None
    if isinstance(leaf, Term) and exact and (others := _other_spellings(request, field, leaf.text, keys)):
        return f"({sql} OR {field.key} IN {request.bind(others)})"
    return sql


def _other_spellings(request: Request, field: Field, text: str, keys: str) -> list[str]:
    """What the user means by a word that is not itself the name: `Qantas` for Qantas Airways Limited."""
    is_name = "name AS value" in field.lookup and field.name.split(".")[0] not in MARKED.values()
    return keys_named(request.store, text) if is_name and not request.column(f"{keys} LIMIT 1") else []


def _spelt_as_stored(name: str, term: Term) -> Term:
    marks = {kind: mark for mark, kind in MARKED.items()}
    if name in marks and term.pattern != "%":
        mark = marks[name]
        pattern = term.pattern and mark + term.pattern.removeprefix(mark)
        return replace(term, text=mark + term.text.removeprefix(mark), pattern=pattern)
    if name == "ticker":
        return replace(term, text=term.text.removeprefix("$"))
    if name == "weekday" and term.text.lower()[:3] in WEEKDAYS:
        return replace(term, text=term.text[:3])
    return term


def _special_test(request: Request, field: Field, text: str) -> str:
    truth = _TRUTH.get(text.lower())
    if field.key == "id":
        return f"id = {request.bind(text)}"
    if field.key == "noise" and truth is not None:
        return "noise != ''" if truth else "noise = ''"
    if field.name == "sarcastic" and not field.many:
        if truth is None:
            raise UsageError("sarcastic is true or false.")
        return "sarcastic" if truth else "NOT sarcastic"
    if field.name == "story":
        if not re.fullmatch("[0-9a-f]{1,16}", text):
            return f"id = {request.bind(text)}"
        story = int(text, 16)
        return f"fingerprint IN (SELECT fingerprint FROM story_map WHERE story = {story} UNION ALL SELECT {story})"
    return ""
