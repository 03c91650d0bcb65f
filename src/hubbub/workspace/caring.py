"""Backups, erasure and health."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from hubbub.errors import UsageError
from hubbub.table import Table
from hubbub.workspace.asking import Asking
from hubbub.workspace.ingesting import Ingesting
from hubbub.workspace.operation import operation

_PLAIN_WORDS = re.compile(r'\s*"?([\w@.\' -]*\w)"?\s*')
_SHOWN = 10


class Caring(Asking, Ingesting):
    @operation("owner")
    def backup(self, path: str | os.PathLike[str]) -> Table:
        """Writes the whole workspace to one new file, also while other commands run."""
        from hubbub.store.backups import write_backup

        manifest = write_backup(self.store, self.folder, Path(path))
        return Table.of({"table": one.table, "rows": one.rows} for one in manifest.tables)

    @operation("owner")
    def restore(self, path: str | os.PathLike[str]) -> Table:
        """Makes this folder, which must hold no data yet, the workspace of a backup."""
        from hubbub.store.backups import restore

        manifest = restore(Path(path), self.folder)
        self.reload_settings()
        return Table.of({"table": one.table, "rows": one.rows} for one in manifest.tables)

    @operation("admin", "POST /api/forget")
    def forget(
        self, authors: Sequence[str] = (), ids: Sequence[str] = (), query: str = "", confirm: bool = False
    ) -> Table:
        """Shows the signals by these authors, with these ids or matching this query. With `confirm`, erases them."""
        from hubbub.resolve.pseudonyms import Pseudonyms
        from hubbub.store.forgetting import Erasure

        if isinstance(authors, str) or isinstance(ids, str):
            raise UsageError("Give the authors and the ids as lists.")
        authors, ids = [name for one in authors if (name := one.strip().lstrip("@").lower())], list(filter(None, ids))
        if not (authors or ids or query.strip()):
            raise UsageError("Name an author, an id or a query.")
        if self.settings.data.pseudonymise:
            pseudonyms = Pseudonyms.for_ingest(self.store)
            authors, ids = list(map(pseudonyms.author, authors)), list(map(pseudonyms.id, ids))
        condition, parameters = self.condition(query) if query.strip() else ("0", {})
        plain = _PLAIN_WORDS.fullmatch(query)
        erasure = Erasure(authors, ids, condition, parameters, [plain[1]] if plain else [])
        newest, signals, rejects = erasure.preview(self.store, _SHOWN)
        if confirm:
            erasure.carry_out(self.store)
            self.purge()
        return Table(newest, {"signals": signals, "rejects": rejects, "erased": confirm})

    @operation("owner")
    def doctor(self) -> Table:
        """Checks the settings, the model, disk space, the store, secrets and sources."""
        from hubbub.pipeline.checkup import check_up

        return Table.of(map(msgspec.structs.asdict, check_up(self.folder, self.settings, lambda: self.store)))
