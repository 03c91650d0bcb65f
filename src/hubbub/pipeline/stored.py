"""Reads stored signals back as they came in, to be loaded again."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from hubbub.signal import SIGNAL_SCHEMA
from hubbub.store import Store
from hubbub.text.rules.fields import ADDED_TAGS

_PAGE = 2_000
_OWN_TAGS = f"mapFilter((name, _) -> name != '{ADDED_TAGS}' AND NOT has(tags['{ADDED_TAGS}'], name), tags)"
_COLUMNS = ", ".join([*SIGNAL_SCHEMA.names, "received_at"])
_TIME = "fromUnixTimestamp64Micro({after_time:Int64})"
_AFTER = f"""type > {{after_type:String}} OR type = {{after_type:String}}
    AND (time > {_TIME} OR time = {_TIME} AND id > {{after_id:String}})"""


def stored_pages(store: Store, condition: str, parameters: dict[str, Any]) -> Iterator[pa.Table]:
    after: dict[str, Any] = {}
    while True:
        rows = f"""SELECT {_COLUMNS} FROM signal_rows FINAL WHERE {condition} AND ({_AFTER if after else 1})
            ORDER BY type, time, id LIMIT {_PAGE}"""
        sql = f"SELECT * REPLACE ({_OWN_TAGS} AS tags) FROM ({rows}) ORDER BY type, time, id"
        page = store.query(sql, parameters | after)
        if len(page):
            yield page
        if len(page) < _PAGE:
            return
        last = page.slice(_PAGE - 1)
        after = {
            "after_type": last["type"][0].as_py(),
            "after_time": last["time"][0].value,
            "after_id": last["id"][0].as_py(),
        }
