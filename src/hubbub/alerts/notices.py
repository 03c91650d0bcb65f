"""Events as people and programs read them."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import msgspec
import pyarrow as pa

from hubbub.alerts.events import Event
from hubbub.alerts.rules import Rule, key_of
from hubbub.store import Store
from hubbub.table import Row, Table, to_json

_QUOTED = 300
# A post must not be able to summon a whole chat room, or to show a link under other words.
_ACTIVE_IN_CHAT = re.compile(r"@(?=everyone|here|channel|all\b|room\b)|<(?=[!@#]|https?:)|\](?=\()", re.IGNORECASE)
_EXAMPLES = """
SELECT id, time, toString(source) AS source, author, title,
    if(lengthUTF8(text) > {quoted:UInt32}, concat(leftUTF8(text, {quoted:UInt32}), '…'), text) AS text,
    url, mapKeys(metrics) AS names, mapValues(metrics) AS numbers
FROM (
    SELECT * FROM signal_rows FINAL
    WHERE toUnixTimestamp64Second(time) IN (SELECT second FROM wanted) AND id IN (SELECT id FROM wanted)
    AND time BETWEEN fromUnixTimestamp64Second({first:Int64}) AND fromUnixTimestamp64Second({last:Int64} + 1)
)
"""


def notices(store: Store, events: Sequence[Event]) -> list[Row]:
    """Examples are read now, so that a deleted post is in no notice."""
    zone, examples = ZoneInfo(store.zone), _examples(store, events)
    found = []
    for event in events:
        since, until = (datetime.fromtimestamp(int(at), zone) for at in (event.since, event.time + 1))
        view = {"q": event.q, "since": since.isoformat(), "until": until.isoformat()}
        found.append(
            {
                "id": event.id,
                "time": datetime.fromtimestamp(event.time, zone),
                "alert": event.alert,
                "kind": event.kind,
                "title": event.title,
                "value": event.value,
                "expected": event.expected,
                "drivers": msgspec.to_builtins(event.drivers),
                "examples": [examples[one] for one in event.examples if one in examples],
                "link": "/alerts" if event.q is None else f"/?{urlencode(view)}",
            }
        )
    return found


def _examples(store: Store, events: Sequence[Event]) -> dict[str, Row]:
    wanted = {one: int(at // 1) for event in events for one, at in event.examples.items()}
    if not wanted:
        return {}
    rows = store.query(
        _EXAMPLES,
        {"quoted": _QUOTED, "first": min(wanted.values()), "last": max(wanted.values())},
        {"wanted": pa.table({"id": list(wanted), "second": list(wanted.values())})},
    ).to_pylist()
    for row in rows:
        readings = ", ".join(
            f"{name} {number:g}" for name, number in zip(row.pop("names"), row.pop("numbers"), strict=True)
        )
        row["text"] = row["text"] or ("" if row["title"] else readings)
        row["time"] = row["time"].astimezone(ZoneInfo(store.zone))
    return {row["id"]: row for row in rows}


def notice_table(rows: list[Row], zone: str, **about: Any) -> Table:
    text, time, number = pa.string(), pa.timestamp("us", zone), pa.float64()
    driver = {"field": text, "value": text, "count": pa.int64(), "previous": pa.int64(), "clause": text}
    example = {"id": text, "time": time} | dict.fromkeys(("source", "author", "title", "text", "url"), text)
    columns = {"id": text, "time": time, "alert": text, "kind": text, "title": text, "value": number}
    columns |= {"expected": number, "drivers": pa.list_(pa.struct(driver)), "examples": pa.list_(pa.struct(example))}
    return Table(pa.Table.from_pylist(rows, pa.schema(columns | {"link": text, "delivery": text})), about)


def rule_table(rules: Sequence[Rule], standing: Sequence[Row], zone: str) -> Table:
    texts = ("name", "state", "rule", "when", "query", "saved", "source", "window", "to", "pack", "error")
    numbers = dict.fromkeys(("above", "below", "value", "expected"), pa.float64())
    schema = pa.schema(dict.fromkeys(texts, pa.string()) | numbers | {"last_fired": pa.timestamp("us", zone)})
    rows = [
        msgspec.structs.asdict(rule)
        | {"rule": rule.in_words(), "window": rule.span, "to": ", ".join(map(key_of, rule.to))}
        | stands
        for rule, stands in zip(rules, standing, strict=True)
    ]
    return Table(pa.Table.from_pylist(rows, schema))


def drivers_in_words(notice: Row) -> str:
    return ", ".join(f"{one['value']} ({one['count']}, was {one['previous']})" for one in notice["drivers"])


def message(notice: Row) -> str:
    """Plain text, without the title."""
    parts = [f"{notice['time']:%Y-%m-%d %H:%M %Z}"]
    if notice["drivers"]:
        parts.append(f"What changed: {drivers_in_words(notice)}")
    for example in notice["examples"]:
        words = " ".join(" - ".join(filter(None, (example["title"], example["text"]))).split())
        url = "".join(example["url"].split())
        parts.append(f"{' '.join((example['author'] or example['source']).split())}: {words}\n{url}".strip())
    parts += [to_json(row)[:_QUOTED] for row in notice.get("rows", ())]
    return _ACTIVE_IN_CHAT.sub("\\g<0>\u200b", "\n\n".join([*parts, notice["link"]]))
