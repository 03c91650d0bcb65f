"""Runs an embedded engine for a parent process that already holds another, until standard input closes."""

import sys
from contextlib import suppress
from pathlib import Path

from hubbub.settings.store import StoreSettings
from hubbub.store.connection import AwayError
from hubbub.store.ownership import Ownership

ownership = Ownership(Path(sys.argv[1]), StoreSettings.model_validate_json(sys.argv[2]))
with suppress(AwayError):  # another process was quicker, and is still starting
    ownership.connect().close()
    sys.stdin.read()
ownership.close()
