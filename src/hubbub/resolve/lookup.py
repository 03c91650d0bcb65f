"""From what a user types to the keys that rows hold."""

from typing import Any

from hubbub.resolve.inflections import plain_form
from hubbub.resolve.names.consolidating import block_of
from hubbub.resolve.names.directory import Directory, is_mapped, possible_keys
from hubbub.resolve.names.forms import known_body
from hubbub.resolve.names.keys import Key
from hubbub.resolve.names.master import matcher_for
from hubbub.store import Store
from hubbub.table import Table

_SPELT_SO = """
SELECT DISTINCT name FROM name_keys FINAL
WHERE lowerUTF8(name) = lowerUTF8({text:String})
    OR (block IN {blocks:Array(String)} AND lowerUTF8(extract(key, '^[^:]*:([^|]*)')) = lowerUTF8({text:String}))
"""
_WITH_TICKER = """
SELECT DISTINCT name FROM name_map WHERE ticker = {code:String} OR endsWith(ticker, concat(':', {code:String}))
"""
_SPELLINGS = """
SELECT name, anyIf(m.ticker, m.ticker != '') AS ticker, argMax(m.attributes, length(m.attributes)) AS attributes,
    argMax(splitByChar(':', key)[1], (startsWith(key, 'organization:'), NOT startsWith(key, 'cashtag:'))) AS type,
    arraySort(groupUniqArray(extract(key, '^[^:]*:([^|]*)'))) AS aliases
FROM name_map AS m WHERE name IN {names:Array(String)} GROUP BY name ORDER BY ticker = '', length(aliases) DESC, name
"""
_TOPIC_GROUP = """
SELECT key FROM topic_keys FINAL
WHERE topic_group = {text:String} OR topic_group IN (
    SELECT topic_group FROM topic_keys FINAL WHERE key = {text:String}
    UNION ALL
    SELECT topic_group FROM topic_keys FINAL
    WHERE block = {block:String} AND (SELECT count() FROM topic_keys FINAL WHERE key = {text:String}) = 0)
"""


def names_meant(store: Store, text: str) -> list[str]:
    """By a spelling that was seen; or else as a text that said so would resolve; or else by ticker."""
    text = " ".join(text.split())
    keys = possible_keys(text)
    names: list[str] = store.query(_SPELT_SO, {"text": text, "blocks": [*map(block_of, keys)]})["name"].to_pylist()
    if not names and text:
        # People type in lower case what a text would write with capitals.
        written = [str(key) for key in possible_keys(text.title() if text.islower() else text)]
        found = Directory(store, ()).preview(written)
        wanted = {found[key].name for key in written}
        same = {identity.name for key, identity in found.items() if key not in written or identity.listed}
        names = sorted(wanted & same)
    return names or store.query(_WITH_TICKER, {"code": text.lstrip("$").upper()})["name"].to_pylist()


def keys_named(store: Store, text: str) -> list[str]:
    names = names_meant(store, text)
    keys = store.query("SELECT key FROM name_map WHERE name IN {names:Array(String)}", {"names": names})["key"]
    unmapped = [key for key in map(str, possible_keys(text.strip())) if not is_mapped(key)]
    return [*keys.to_pylist(), *unmapped] or [str(Key(kind, text)) for kind in ("money", "percent", "date", "url")]


def describe(store: Store, text: str) -> dict[str, Any] | None:
    seen = _seen(store, names_meant(store, text))
    # BA is a listed company's code sooner than a stray name, but IMF is not.
    may_be_code = text.isupper() and not known_body(text)
    if seen and (seen["ticker"] or not may_be_code):
        return seen
    keys = [*([] if seen else possible_keys(text)), Key("cashtag", text.upper())]
    matcher = matcher_for(store, keys, ())
    for key in keys:
        if listed := matcher.match(key):
            return _seen(store, [listed.name]) or {
                "name": listed.name,
                "ticker": listed.ticker,
                "attributes": dict(listed.attributes),
                "type": "organization" if key.type == "cashtag" else key.type,
                "aliases": [],
            }
    return seen


def _seen(store: Store, names: list[str]) -> dict[str, Any] | None:
    rows = Table(store.query(_SPELLINGS, {"names": names}))
    return rows[0] if rows else None


def topic_keys(store: Store, text: str) -> list[str]:
    """All in the group of that label or member."""
    key = " ".join(text.lower().split())
    found = store.query(_TOPIC_GROUP, {"text": key, "block": plain_form(key)})["key"].to_pylist()
    return found or [key]
