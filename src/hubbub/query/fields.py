"""The fields that hubbub brings and those of the user's data, by name."""

import re
from dataclasses import replace
from difflib import get_close_matches

from hubbub.query.field import Field
from hubbub.query.request import Request
from hubbub.query.syntax import QueryError
from hubbub.resolve.sql import SYMBOL_TAGS, name_of, symbols_of

TONES = ("negative", "neutral", "positive")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
NAMED_TYPES = ("person", "organization", "place", "product", "event")
LITERAL_TYPES = ("hashtag", "handle", "cashtag", "url", "money", "percent", "date")
CURRENT_FACT = "fact_status NOT IN ('background', 'denied')"
# Scalar subqueries make a lookup table, which is cheaper than passing every column through a join.
_COPIES = "(SELECT (groupArray(fingerprint), groupArray(story)) FROM story_map)"
STORY = f"transform(fingerprint, {_COPIES}.1, {_COPIES}.2, fingerprint)"

# Credits and datelines have no salience.
_SALIENT = "entity_salience > 0"
_NAMES = "SELECT key, name AS value FROM name_map"
_KEY_TEXT = name_of("key", "''")
_OTHER_NAMES = {
    "people": "person",
    "company": "organization",
    "companies": "organization",
    "organisation": "organization",
    "org": "organization",
    "language": "lang",
    "topic_group": "group",
    "link": "entity.url",
    "sentiment.score": "score",
}
# Of other built-in fields, a user's tag or metric takes the name, and the plural stays built in.
_RESERVED = {
    *"id source type time received_at written_at title text url author lang sentiment noise story".split(),
    *"entity person organization place ticker hashtag handle cashtag topic group fact has near box".split(),
}


class UnknownFieldError(QueryError):
    """No signal has that field, or none yet."""


def _entities(request: Request, name: str, *types: str, lookup: str = _NAMES) -> Field:
    keep = f"entity_type IN {request.bind(types)} AND {_SALIENT}"
    plain = Field(name, "mention", "entity_key", keep=keep, tone="entity_sentiment", own=_KEY_TEXT)
    if types[0] in LITERAL_TYPES:
        return replace(plain, lookup=f"{_NAMES} WHERE {'0' if types[0] == 'cashtag' else '1'}")
    of_type = " OR ".join(f"startsWith(key, {request.bind(f'{kind}:')})" for kind in types)
    coded = _coded(name, "entity", f"SELECT * FROM ({lookup}) WHERE {of_type}")
    return replace(plain, lookup=lookup, complete=True, coded=coded)


def _coded(name: str, element: str, every_key: str) -> Field:
    lookup = f"SELECT cityHash64(written) AS key, written, value FROM (SELECT key AS written, value FROM ({every_key}))"
    return Field(name, "mention", f"{element}_code", tone=f"{element}_sentiment", lookup=lookup, own="''")


def _listed_mentions(request: Request, name: str, column: str) -> Field:
    lookup = f"SELECT key, {column} AS value FROM name_map"
    return replace(_entities(request, name, "organization", "cashtag", lookup=lookup), own="''")


def _listed(request: Request, name: str, column: str) -> Field:
    """A company's ticker, or another column of its master list, for its mentions and its ticks alike."""
    mentions = _listed_mentions(request, name, column)
    if not request.catalog.tags & set(SYMBOL_TAGS):
        return mentions
    symbols = symbols_of("tags")
    items = {
        "item": f"arrayConcat({mentions.over_elements('arrayFilter', '1', '`entities.key`')}, {symbols})",
        "item_tone": f"arrayConcat({mentions.over_elements('arrayFilter', '1', '`entities.sentiment`')}, "
        f"arrayMap(symbol -> toString(sentiment), {symbols}))",
    }
    return Field(
        name,
        "mention",
        "item",
        items,
        tone="item_tone",
        lookup=f"{mentions.lookup} UNION ALL SELECT symbol AS key, {column} AS value FROM symbol_map",
        own="if(match(key, '^(organization|cashtag):'), '', key)" if name == "ticker" else "''",
        complete=name != "ticker",
    )


def _role(request: Request, name: str) -> Field:
    role = request.bind(name.removeprefix("fact."))
    key = (
        f"if(mapContains(fact_mentions, {role}), toString(`entities.key`[fact_mentions[{role}] + 1]), "
        f"concat(':', fact_roles[{role}]))"
    )
    keep = f"{CURRENT_FACT} AND mapContains(fact_roles, {role})"
    return Field(name, "value", key, keep=keep, lookup=_NAMES, own=_KEY_TEXT)


def _fixed(request: Request) -> dict[str, Field]:
    zone = request.bind(request.zone)
    topic = Field("topic", "mention", "topic_key", tone="topic_sentiment")
    fields = [
        *(Field(name, "text", name) for name in ("title", "text")),
        *(Field(name, "value", name, admits_numbers=True) for name in ("id", "source", "type")),
        *(Field(name, "value", name) for name in "author lang url sentiment strength noise country".split()),
        *(Field(name, "time", name) for name in ("time", "received_at", "written_at")),
        *(Field(name, "number", name) for name in ("score", "lat", "lon")),
        *(Field(name, "place", "lat") for name in ("near", "box")),
        Field("location", "value", "place"),
        Field("sarcastic", "value", "if(sarcastic, 'true', 'false')"),
        Field("hour", "number", f"toHour(time, {zone})"),
        Field("weekday", "value", f"{list(WEEKDAYS)}[toDayOfWeek(time, 0, {zone})]"),
        Field("intent", "value", "item", {"item": "intents"}),
        Field(
            "story",
            "value",
            "if(fingerprint = 0, '', lower(hex(fingerprint)))",
            lookup="SELECT lower(hex(fingerprint)) AS key, lower(hex(story)) AS value FROM story_map",
            coded=Field("story", "value", STORY, keep="fingerprint != 0", spelt="lower(hex(key))"),
        ),
        replace(topic, coded=_coded("topic", "topic", "SELECT key, key AS value FROM topic_keys FINAL")),
        replace(
            topic,
            name="group",
            lookup="SELECT key, topic_group AS value FROM topic_map",
            coded=_coded("group", "topic", "SELECT key, topic_group AS value FROM topic_keys FINAL"),
        ),
        replace(topic, name="category", key="topic_category"),
        replace(topic, name="wording", key="topic_text"),
        Field("fact", "value", "fact_type", keep=CURRENT_FACT),
        Field("fact.status", "value", "fact_status"),
    ]
    return {one.name: one for one in fields}


def built_in_names(request: Request) -> list[str]:
    types = [*NAMED_TYPES, *LITERAL_TYPES, *sorted(request.catalog.entity_types)]
    roles = [f"fact.{role}" for role in sorted(request.catalog.roles)]
    listed = ["ticker", "industry", "sector", "exchange"]
    return list(dict.fromkeys([*_fixed(request), "entity", *types, *listed, *roles]))


def _built_in(request: Request, name: str) -> Field | None:
    if fixed := _fixed(request).get(name):
        return fixed
    kind = name.removeprefix("entity.")
    if name == "entity":
        own_types = sorted(request.catalog.entity_types - {*NAMED_TYPES, *LITERAL_TYPES})
        return _entities(request, name, *NAMED_TYPES, "cashtag", *own_types)
    if kind == "organization":
        # A cashtag stands for a company once a master list names it.
        named = _entities(request, name, kind, "cashtag", lookup=f"{_NAMES} WHERE NOT startsWith(name, '$')")
        return replace(named, own=f"if(startsWith(key, 'cashtag:'), '', {_KEY_TEXT})")
    if kind in (*NAMED_TYPES, *LITERAL_TYPES, *request.catalog.entity_types):
        return _entities(request, name, kind)
    if name == "ticker":
        return _listed(request, name, "ticker")
    if name in ("industry", "sector", "exchange") or name.startswith("master."):
        return _listed(request, name, f"attributes[{request.bind(name.removeprefix('master.'))}]")
    return _role(request, name) if name.startswith("fact.") else None


def _own(request: Request, name: str) -> Field | None:
    """A tag or a metric. Where a column held both words and numbers, the tag takes the plain name."""
    catalog = request.catalog
    for prefix, names in (("tag.", catalog.tags), ("metric.", catalog.metrics)):
        spellings = sorted(one for one in names if name in (one.lower(), prefix + one.lower()))
        if not spellings:
            continue
        keys = [request.bind(spelling) for spelling in spellings]
        if prefix == "metric.":
            choices = ", ".join(f"mapContains(metrics, {key}), metrics[{key}]" for key in keys)
            return Field(name, "number", f"multiIf({choices}, NULL)", admits_numbers=True)
        items = {"item": f"arrayConcat({', '.join(f'tags[{key}]' for key in keys)})"}
        return Field(name, "value", "item", items, admits_numbers=catalog.tags_with_text.isdisjoint(spellings))
    return None


def own_names(request: Request) -> list[str]:
    """The names by which the tags and metrics are reached."""
    tags = sorted({tag.lower() for tag in request.catalog.tags})
    metrics = sorted({metric.lower() for metric in request.catalog.metrics})
    return [
        *(f"tag.{tag}" if tag in _RESERVED else tag for tag in tags),
        *(f"metric.{metric}" if metric in _RESERVED or metric in tags else metric for metric in metrics),
    ]


def find_field(request: Request, written: str, position: int = 0) -> Field:
    name = written.lower()
    if name not in _RESERVED and (own := _own(request, name)):
        return own
    stem, _, tone = name.rpartition(".")
    if stem and tone in TONES:
        found = find_field(request, stem, position)
        return replace(found, name=f"{found.name}.{tone}", keep=f"{found.keep} AND {found.tone} = '{tone}'", coded=None)
    for spelling in dict.fromkeys([name, name.removesuffix("s"), re.sub("ies$", "y", name)]):
        meant = _OTHER_NAMES.get(spelling, spelling)
        if built_in := _built_in(request, meant):
            taken = meant not in _RESERVED and _own(request, meant)
            return replace(built_in, name=name) if taken else built_in
        if own := _own(request, spelling):
            return own
    if not request.catalog.types:
        return Field(name, "number", "CAST(NULL, 'Nullable(Float64)')")
    close = get_close_matches(name, [*built_in_names(request), *own_names(request)], 1)
    advice = f"Did you mean {close[0]}?" if close else "`hubbub fields` lists them; quote text that has a colon."
    raise UnknownFieldError(f"{'t' if position else 'T'}here is no field {written!r}. {advice}", position)


def mentions_only(request: Request, name: str) -> Field:
    """The built-in field, as far as it is found in the text."""
    if name.lower() in ("ticker", "tickers"):
        return _listed_mentions(request, "ticker", "ticker")
    field = find_field(request, name)
    return find_field(request, f"{name}s") if field.items and name in NAMED_TYPES else field
