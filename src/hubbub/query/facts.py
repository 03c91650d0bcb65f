"""Lists facts, with the sentences that state them."""

from typing import Any

import pyarrow as pa

from hubbub.query.fields import CURRENT_FACT
from hubbub.query.matches import Matches
from hubbub.query.request import between
from hubbub.query.results import TEXT, WHOLE, table_of, time_type
from hubbub.query.subjects import Subject
from hubbub.query.words import fold, fold_sql
from hubbub.resolve.sql import name_of
from hubbub.table import Table

_PARTS = ("type", "status", "roles", "mentions", "sentence_text")


def list_facts(matches: Matches, name: str | None, kind: str | None, background: bool, limit: int) -> Table:
    """A story's copies state a fact once."""
    request = matches.request
    matches = matches.where("notEmpty(`facts.type`)")
    tests, indexes = ["1" if background else CURRENT_FACT], "emptyArrayInt32()"
    if kind:
        tests.append(f"lower(fact_type) IN {request.bind(kind.lower().replace(',', ' ').split())}")
    if name:
        indexes = Subject.of(request, name).entity_indexes
        written = f"arrayExists(role -> {fold_sql('role')} = {request.bind(fold(name))}, mapValues(fact_roles))"
        tests.append(f"(hasAny(mapValues(fact_mentions), subject) OR {written})")
    stated = (
        "SELECT time, id, title, url, source, fact_type, fact_status, fact_roles, fact_sentence_text, "
        "mapApply((role, at) -> (role, toString(`entities.key`[at + 1])), fact_mentions) AS keys, "
        f"if(unit = 0, id, toString(unit)) AS story FROM (SELECT *, {indexes} AS subject FROM {matches.rows}) "
        f"ARRAY JOIN {', '.join(f'`facts.{part}` AS fact_{part}' for part in _PARTS)} WHERE {' AND '.join(tests)}"
    )
    same = "story, fact_type, fact_status, toString(mapSort(fact_roles))"
    rows = request.rows(
        f"SELECT *, count() OVER () AS total FROM (SELECT *, uniqExact(id) OVER (PARTITION BY {same}) AS copies "
        f"FROM ({stated}) ORDER BY time, id LIMIT 1 BY {same}) "
        f"ORDER BY time DESC, id, fact_type, fact_sentence_text LIMIT {4 * between('limit', limit, 1, 100_000)}"
    )
    keys = request.bind(sorted({key for row in rows for key in row["keys"].values()}))
    names = request.rows(
        f"SELECT key, {name_of('key', 'name')} AS shown FROM (SELECT arrayJoin({keys}) AS key) AS wanted "
        f"LEFT ANY JOIN (SELECT key, name FROM name_map WHERE key IN {keys}) AS names USING key"
    )
    shown = {row["key"]: row["shown"] for row in names}
    for row in rows:
        roles = {role: shown.get(row["keys"].get(role)) or text for role, text in row["fact_roles"].items()}
        row |= {part: row.get(f"fact_{part}") for part in _PARTS} | {"roles": roles, "signal_id": row["id"]}
    columns = {"time": time_type(request.zone), "type": TEXT, "status": TEXT, "roles": pa.map_(TEXT, TEXT)}
    columns |= dict.fromkeys(("sentence_text", "signal_id", "title", "url", "source"), TEXT) | {"copies": WHOLE}
    fullest = _without_repeats(rows)
    total = rows[0]["total"] - len(rows) + len(fullest) if rows else 0
    return table_of(fullest[:limit], columns, matches.about(total=total, truncated=total > len(fullest[:limit])))


def _without_repeats(facts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A headline often states in short what the text states in full."""
    kept: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for fact in sorted(facts, key=lambda fact: -len(fact["roles"])):
        alike = kept.setdefault((fact["story"], fact["type"]), [])
        parties = {role: fact["roles"].get(role) for role in fact["keys"] if fact["type"] != "action"} or fact["roles"]
        fact["repeats"] = any(parties.items() <= other["roles"].items() for other in alike)
        alike.append(fact)
    return [fact for fact in facts if not fact["repeats"]]
