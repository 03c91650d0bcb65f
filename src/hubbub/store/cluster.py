"""Spells a schema statement for a cluster.

Signals are sharded by id, so that all versions of one meet. Every other table is small, and whole on every node.
"""

import re

_SHARDED = ("signal_rows", "ledger")
_SUBJECT = re.compile(
    r"\s*(?P<verb>CREATE|ALTER|DROP|OPTIMIZE|TRUNCATE|DELETE FROM)\s+(?:OR REPLACE\s+)?(?:(?:TABLE|VIEW|DATABASE)\s+)?"
    r"(?:IF (?:NOT )?EXISTS\s+)?(?P<name>\w+)"
)
_ENGINE = re.compile(r"ENGINE = (\w*MergeTree)(?:\(([^)]*)\))?")


def on_cluster(statement: str, cluster: str) -> list[str]:
    if not cluster:
        return [statement]
    where = f" ON CLUSTER '{cluster}'"
    if not (subject := _SUBJECT.match(statement)):
        return [statement.rstrip() + where]  # RENAME and EXCHANGE
    name, rest = subject["name"], statement[subject.end() :]
    sharded = name in _SHARDED
    keeper = "'/hubbub/{uuid}/{shard}', '{replica}'" if sharded else "'/hubbub/{uuid}/all', '{shard}-{replica}'"
    rest = _ENGINE.sub(
        lambda engine: f"ENGINE = Replicated{engine[1]}({', '.join(filter(None, [keeper, engine[2]]))})", rest
    )
    if not sharded:
        return [subject[0] + where + rest]
    local = f"{subject[0]}_local{where}{rest}"
    if subject["verb"] == "CREATE":
        router = f"Distributed('{cluster}', currentDatabase(), {name}_local, cityHash64(id))"
        return [local, f"{subject[0]}{where} AS {name}_local ENGINE = {router}"]
    changes_columns = subject["verb"] == "ALTER" and re.match(r"\s+\w+ COLUMN", rest)
    return [local, subject[0] + where + rest] if changes_columns or subject["verb"] == "DROP" else [local]
