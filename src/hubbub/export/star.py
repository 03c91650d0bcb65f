"""The star schema: its tables, and the SQL of each column.

A dimension's key is a hash of its row, so those rows never change. A signal's checksum covers all that can change
about it, including what its names, topics and story resolve to.
"""

from hubbub.export.layout import DAY, FLAG, KEY, NUMBER, TEXT, TIME, WHOLE, Column, Layout
from hubbub.resolve.sql import name_of

_SALT, _ZONE = "{salt:String}", "{zone:String}"
_LISTED = ("industry", "sector", "exchange")
_NAMELESS = "('money', 'percent', 'date', 'url')"


def _key(*parts: str) -> str:
    return f"reinterpretAsInt64(sipHash64({', '.join([_SALT, *parts])}))"


def _each(value: str, **arrays: str) -> str:
    return f"arrayMap(({', '.join(arrays)}) -> {value}, {', '.join(arrays.values())})"


def _arrays(*columns: str) -> str:
    return f"({', '.join(f'groupArray({column})' for column in columns)})"


def _listed(position: int) -> str:
    return _each(f"listed_names.{position}[at]", at="listed_at")


def _rounded(array: str) -> str:
    return _each("round(toFloat64(one), 4)", one=array)


_ATTRIBUTES = [f"attributes['{name}']" for name in _LISTED]
_TYPE = "if(kind = 'cashtag' AND NOT startsWith(shown, '$'), 'organization', toString(kind))"
_NAME_PARTS = {"kind": "mention_kinds", "shown": "mention_names", "at": "listed_at"}
# Scalar subqueries make lookup tables, so that one row of the result still holds a whole signal.
LOOKUPS = f"""
(SELECT {_arrays("cityHash64(key)", "name", "ticker", *_ATTRIBUTES, "cityHash64(name)", "listing")}
    FROM (SELECT *, cityHash64(ticker, {", ".join(_ATTRIBUTES)}) AS listing FROM name_map)
    WHERE name != {name_of("key", "''")} OR ticker != '' OR notEmpty(attributes)) AS listed_names,
(SELECT {_arrays("key", "topic_group")} FROM topic_map) AS grouped_topics,
(SELECT {_arrays("fingerprint", "story")} FROM story_map) AS copied_stories,
{_each("transform(cityHash64(one), listed_names.1, arrayEnumerate(listed_names.1), toUInt32(0))", one="`entities.key`")}
    AS listed_at,
{_each(name_of("one", "listed_names.2[at]"), one="`entities.key`", at="listed_at")} AS mention_names,
{_each(_TYPE, kind="`entities.type`", shown="mention_names")} AS mention_kinds,
{_each("transform(toString(one), grouped_topics.1, grouped_topics.2, toString(one))", one="`topics.key`")}
    AS mention_groups,
transform(fingerprint, copied_stories.1, copied_stories.2, fingerprint) AS story_number
"""
SIGNAL_KEY = _key("id")
DATE_KEY = f"toInt32(toYYYYMMDD(time, {_ZONE}))"
_RESOLVED = _each("bitXor(listed_names.7[at], listed_names.8[at])", at="listed_at")
CHECKSUM = f"toInt32(cityHash64({_SALT}, {_ZONE}, id, written_at, story_number, {_RESOLVED}, mention_groups))"
# A listing with nothing in it must give the same key as no listing.
_NAME_KEY = _key("kind", "shown", "if(at = 0, cityHash64('', '', '', ''), listed_names.8[at])")
_NAME_KEYS = _each(f"if(kind IN {_NAMELESS}, NULL, {_NAME_KEY})", **_NAME_PARTS)


def _roles(value: str) -> str:
    """`value` is over one fact's `number`, `roles` and `mentions`, and one `role` in it."""
    facts = {"number": "arrayEnumerate(`facts.type`)", "roles": "`facts.roles`", "mentions": "`facts.mentions`"}
    return f"arrayFlatten({_each(_each(value, role='mapKeys(roles)'), **facts)})"


def _sentiment(sql: str, about: str) -> Column:
    return Column("sentiment", TEXT, sql, f"negative, neutral or positive: {about}", short=True)


def _position(group: str, *, offsets: bool = True) -> tuple[Column, ...]:
    columns = (
        Column("paragraph", WHOLE, f"`{group}.paragraph`", "From 0; -1 is the title."),
        Column("sentence", WHOLE, f"`{group}.sentence`", "From 0; -1 is the title."),
        Column("char_start", WHOLE, f"`{group}.start`", "Code points from the start of the text, or of the title."),
        Column("char_end", WHOLE, f"`{group}.end`", "Exclusive."),
    )
    return columns if offsets else columns[:2]


def _part(name: str, about: str, *columns: Column, key: str = "", of_signal: bool = True) -> Layout:
    """A table with many rows for each signal."""
    owner = (
        Column("signal_key", KEY, refers="signals" if of_signal else ""),
        Column("signal_id", TEXT, about="The signal's id."),
        Column("number", WHOLE, about="Counts this signal's rows, from 1."),
    )
    indexed = [column.name for column in columns if column.refers] + (["signal_key"] if key else [])
    primary = (key,) if key else ("signal_key", "number")
    return Layout(name, about, (*owner, *columns), primary, tuple((column,) for column in indexed))


DATES = Layout(
    "dates",
    "One row for each day from the first signal's to the last's.",
    (
        Column("date_key", WHOLE, about="Such as 20260304."),
        Column("date", DAY),
        *(Column(name, WHOLE) for name in ("year", "quarter", "month", "day")),
        Column("month_name", TEXT, short=True),
        Column("week", WHOLE, about="The ISO week."),
        Column("week_start", DAY, about="That week's Monday."),
        Column("weekday", WHOLE, about="Monday is 1."),
        Column("weekday_name", TEXT, short=True),
        Column("weekend", FLAG),
    ),
    ("date_key",),
)
NAMES = Layout(
    "names",
    "One row for each person, organization, place, product or other named thing, however it was spelt.",
    (
        Column("name_key", KEY, _NAME_KEYS),
        Column("name", TEXT, "mention_names"),
        Column("name_type", TEXT, "mention_kinds", "A company's cashtag is an organization."),
        Column("ticker", TEXT, _listed(3)),
        *(Column(name, TEXT, _listed(at), "From a master list.") for at, name in enumerate(_LISTED, 4)),
    ),
    ("name_key",),
    found_in="entities",
)
TOPIC_GROUPS = Layout(
    "topic_groups",
    "One row for each group of topics that mean the same.",
    (
        Column("topic_group_key", KEY, _each(_key("one"), one="mention_groups")),
        Column("topic_group", TEXT, "mention_groups"),
    ),
    ("topic_group_key",),
    found_in="topics",
)
_PLACE_KEY = f"if(place = '' AND country = '', NULL, {_key('toString(place)', 'toString(country)')})"
PLACES = Layout(
    "places",
    "One row for each place at which signals are located.",
    (
        Column("place_key", KEY, _PLACE_KEY),
        Column("place", TEXT, "place"),
        Column("country", TEXT, "country", "ISO 3166-1 alpha-2."),
    ),
    ("place_key",),
    found_in="signals",
)
SIGNALS = Layout(
    "signals",
    "One row for each post, article, document or row of numbers.",
    (
        Column("signal_key", KEY, SIGNAL_KEY, "A hash of the id."),
        Column("id", TEXT, "id"),
        *(Column(name, TEXT, name) for name in ("source", "type")),
        *(Column(name, TIME, name) for name in ("time", "received_at")),
        Column("date_key", WHOLE, DATE_KEY, "The day, in the workspace's zone.", refers="dates"),
        Column("hour", WHOLE, f"toHour(time, {_ZONE})", "0 to 23, in the workspace's zone."),
        *(Column(name, TEXT, name) for name in ("title", "text", "url", "author", "lang")),
        _sentiment("sentiment", "null if nothing was judged."),
        Column("score", NUMBER, "round(toFloat64(score), 4)", "From -1 to 1."),
        Column("strength", TEXT, "strength", "none, mild or strong.", short=True),
        Column("sarcastic", FLAG, "sarcastic"),
        Column("noise", FLAG, "noise != ''", "Spam, or off the subject. Searches and charts leave these out."),
        Column("story", TEXT, "if(fingerprint = 0, id, lower(hex(story_number)))", "Equal for copies of one text."),
        *(Column(name, NUMBER, name) for name in ("lat", "lon")),
        Column("place_key", KEY, _PLACE_KEY, refers="places"),
        Column("location_origin", TEXT, "location_origin", "coordinates, place, text or profile."),
        Column("location_precision", TEXT, "location_precision", "point, town, region or country."),
        Column("checksum", WHOLE, CHECKSUM, "Tells the next export whether the signal has changed."),
    ),
    ("signal_key",),
    (("date_key",), ("place_key",)),
)
ENTITIES = _part(
    "entities",
    "One row for each mention of a name, a hashtag, a sum of money and the like.",
    Column("text", TEXT, "`entities.text`", "As written."),
    Column("type", TEXT, "`entities.type`"),
    Column("name", TEXT, "mention_names", "The same for all spellings."),
    Column("ticker", TEXT, _listed(3)),
    Column("name_key", KEY, _NAME_KEYS, "Null for money, percentages, dates and links.", refers="names"),
    _sentiment("`entities.sentiment`", "towards this entity."),
    Column("salience", NUMBER, _rounded("`entities.salience`"), "How far the text is about it; 0 for credits."),
    *(Column(name, NUMBER, f"`entities.{name}`") for name in ("lat", "lon")),
    *_position("entities"),
)
TOPICS = _part(
    "topics",
    "One row for each mention of a topic.",
    Column("text", TEXT, "`topics.text`", "As written."),
    Column("topic", TEXT, "`topics.key`"),
    Column("topic_group", TEXT, "mention_groups"),
    Column("topic_group_key", KEY, TOPIC_GROUPS.columns[0].sql, refers="topic_groups"),
    Column("category", TEXT, "`topics.category`"),
    _sentiment("`topics.sentiment`", "towards this topic."),
    Column("strength", TEXT, "`topics.strength`", short=True),
    Column("opinion", TEXT, "`topics.opinion`", "The words that judge it."),
    *_position("topics"),
)
_ROLES_IN_WORDS = (
    "arrayStringConcat(arrayMap((role, who) -> concat(role, ': ', who), mapKeys(one), mapValues(one)), '; ')"
)
FACTS = _part(
    "facts",
    "One row for each acquisition, appointment or other fact that a text states.",
    Column("fact_key", KEY, _each(_key("id", "number"), number="arrayEnumerate(`facts.type`)")),
    Column("type", TEXT, "`facts.type`"),
    Column("status", TEXT, "`facts.status`", "done, planned, rumoured, denied or background.", short=True),
    Column("roles", TEXT, _each(_ROLES_IN_WORDS, one="`facts.roles`"), "Such as `buyer: Acme; target: Oranges`."),
    Column("sentence_text", TEXT, "`facts.sentence_text`"),
    *_position("facts", offsets=False),
    key="fact_key",
)
_MENTION = "if(mapContains(mentions, role), mentions[role] + 1, NULL)"
FACT_ROLES = _part(
    "fact_roles",
    "One row for each party to a fact.",
    Column("fact_key", KEY, _roles(_key("id", "number")), refers="facts"),
    Column("role", TEXT, _roles("role")),
    Column("text", TEXT, _roles("roles[role]"), "As written."),
    Column("name", TEXT, _roles(f"ifNull(mention_names[{_MENTION}], '')"), "Null unless it is an entity."),
    Column("entity_number", WHOLE, _roles(_MENTION), "The `number` of its row in entities."),
    of_signal=False,
)
_TAG_NAMES = _each("arrayWithConstant(length(own), toString(tag))", tag="mapKeys(tags)", own="mapValues(tags)")
TAGS = _part(
    "tags",
    "One row for each value of each tag.",
    Column("name", TEXT, f"arrayFlatten({_TAG_NAMES})"),
    Column("value", TEXT, "arrayFlatten(mapValues(tags))"),
)
METRICS = _part(
    "metrics",
    "One row for each number that a signal carries.",
    Column("name", TEXT, "mapKeys(metrics)"),
    Column("value", NUMBER, "mapValues(metrics)"),
)
INTENTS = _part(
    "intents", "One row for each complaint, request, question and so on.", Column("intent", TEXT, "intents")
)

DIMENSIONS = (NAMES, TOPIC_GROUPS, PLACES)
PARTS = (ENTITIES, TOPICS, FACTS, FACT_ROLES, TAGS, METRICS, INTENTS)
# Each comes after those that it refers to.
TABLES = (DATES, *DIMENSIONS, SIGNALS, *PARTS)
