"""Keeps the maps of names, topic groups and stories up to date with what is written."""

from pathlib import Path

import pyarrow as pa

from hubbub.settings import Settings
from hubbub.store import Store


def refresh(store: Store, folder: Path, settings: Settings, rows: pa.Table) -> None:
    """Takes analysed rows just before they are written. Repeating it changes nothing."""


def forget(store: Store, folder: Path, settings: Settings) -> None:
    """Drops what only deleted signals mentioned."""
