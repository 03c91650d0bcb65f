"""Reads labelled sets, which are JSON Lines."""

import gzip
import json
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def rows(path: Path) -> list[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_rows(data: Path, name: str, split: str) -> list[Row]:
    """None for a split that the set lacks."""
    path = data / f"{name}.{split}.jsonl.gz"
    return rows(path) if path.exists() else []
