"""The format version, the migrations that lead to it, and the views."""

import re
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from xxhash import xxh3_64_hexdigest

from hubbub.errors import StoreError

if TYPE_CHECKING:
    from hubbub.store import Store

# Folder N takes format N-1 to N. Its statements must be safe to run again, since a run can be killed.
MIGRATIONS = Path(__file__).parent / "migrations"
_VIEWS = Path(__file__).parent / "views"


def format_version() -> int:
    return max(int(folder.name) for folder in MIGRATIONS.iterdir() if folder.name.isdigit())


def statements(folder: Path) -> list[str]:
    script = "\n".join(path.read_text("utf-8") for path in sorted(folder.glob("*.sql")))
    return [statement for statement in re.split(r";\s*\n", re.sub(r"(?m)^\s*--.*$", "", script)) if statement.strip()]


def _stored(store: "Store") -> tuple[int, str]:
    if not store.value("EXISTS TABLE state"):
        return 0, ""
    return store.state.get("store", "format", tuple[int, str]) or (0, "")


def bring_up_to_date(store: "Store", only_to: int | None = None) -> None:
    views = [Template(view).substitute(zone=f"'{store.zone}'") for view in ([] if only_to else statements(_VIEWS))]
    wanted = (only_to or format_version(), xxh3_64_hexdigest("".join(views).encode()))
    if _stored(store) == wanted:
        return
    with store.lock("schema"):
        version, _ = _stored(store)
        if version > wanted[0]:
            raise StoreError(
                f"This workspace has format {version}, and this hubbub reads up to {wanted[0]}. Upgrade hubbub."
            )
        for step in range(version + 1, wanted[0] + 1):
            for statement in statements(MIGRATIONS / f"{step:03}"):
                store.define(statement)
            store.state.put("store", "format", (step, ""))
        for view in views:
            store.define(view)
        store.state.put("store", "format", wanted)
