"""Packs, and applying them to stored signals."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hubbub.errors import InputError, NotFoundError, UsageError
from hubbub.packs import BUILT_IN, all_packs
from hubbub.settings import edit_settings
from hubbub.table import Table
from hubbub.workspace.asking import Asking
from hubbub.workspace.operation import operation

if TYPE_CHECKING:
    from hubbub.pipeline.loader import Counts


class Rules(Asking):
    @operation("read", "GET /api/packs")
    def packs(self) -> Table:
        """The built-in packs and the workspace's own, with how much each holds."""
        return Table.of(self._describe(name, path) for name, path in all_packs(self.folder).items())

    @operation("owner")
    def check_pack(self, pack: str | os.PathLike[str] | None = None) -> Table:
        """Checks a folder, an installed pack, or all of them. Raises InputError with a mistake's file and line."""
        from hubbub.text.rules.files import check_other_files
        from hubbub.text.rules.rulebook import Rulebook

        folders = list(all_packs(self.folder).values()) if pack is None else [self._find_pack(pack)]
        for folder in folders:
            if not any(path.suffix.lower() in (".toml", ".csv") for path in folder.glob("**/*")):
                raise InputError(f"{folder} is no pack: it holds no .toml or .csv file.")
            check_other_files(folder)
            Rulebook([folder])
        return Table.of(self._describe(folder.name, folder) for folder in folders)

    @operation("owner")
    def add_pack(self, pack: str | os.PathLike[str], name: str | None = None) -> Table:
        """Checks a folder and copies it into the workspace, in place of a pack of that name. Turns the pack on."""
        source = self._find_pack(pack)
        name = name or source.name
        if not re.fullmatch(r"\w[\w. -]*", name):
            raise UsageError(f"{name!r} cannot name a pack. Give a name of letters, digits and hyphens.")
        if self.folder.is_relative_to(source):
            raise UsageError(f"{source} holds the workspace itself. Keep the pack in a folder of its own.")
        self.check_pack(source)
        self.create()
        if source != all_packs(self.folder).get(name):
            target = self.folder / "packs" / name
            target.parent.mkdir(exist_ok=True)
            # Copied aside first, so that no worker reads half a pack.
            with tempfile.TemporaryDirectory(prefix=".pack-", dir=self.folder) as scratch:
                hidden = shutil.ignore_patterns(".*")
                draft = shutil.copytree(source, Path(scratch, "new"), ignore=hidden, copy_function=shutil.copyfile)
                if target.exists():
                    target.rename(Path(scratch, "old"))
                draft.rename(target)
        self._switch(name, is_on=True)
        return Table.of([self._describe(name, all_packs(self.folder)[name])])

    @operation("admin", "DELETE /api/packs/{name}")
    def remove_pack(self, name: str) -> None:
        """Deletes the workspace's copy of a pack, or turns a built-in pack off. Stored signals stay as they are."""
        packs = all_packs(self.folder)
        if name not in packs:
            raise NotFoundError(f"There is no pack {name!r}. There are: {', '.join(packs)}.")
        self.create()
        if packs[name] == BUILT_IN.get(name):
            self._switch(name, is_on=False)
        elif packs[name].is_symlink():
            packs[name].unlink()
        else:
            shutil.rmtree(packs[name])

    @operation("owner")
    def reanalyze(
        self,
        q: str = "",
        *,
        fast: bool | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> "Counts":
        """Applies today's rules and model to the stored signals that match. After a stop, it goes on from there."""
        from hubbub.pipeline.analysing import Setup
        from hubbub.pipeline.reanalysis import reanalyse

        condition = self.condition(q, noise=True)
        setup = Setup.of(self.folder, self.analysis_settings(fast))
        return reanalyse(self.store, self.loader(fast=fast), setup, q.strip(), condition, on_progress)

    def _find_pack(self, pack: str | os.PathLike[str]) -> Path:
        path = Path(pack).expanduser()
        if found := (path.resolve() if path.is_dir() else all_packs(self.folder).get(os.fspath(pack))):
            return found
        raise NotFoundError(f"{path} is neither a folder nor the name of a pack.")

    def _switch(self, name: str, *, is_on: bool) -> None:
        self.reload_settings()
        off = self.settings.rules.off
        if is_on == (name in off):
            with edit_settings(self.folder) as document:
                document.setdefault("rules", {})["off"] = [one for one in off if one != name] + [name] * (not is_on)
            self.reload_settings()

    def _describe(self, name: str, folder: Path) -> dict[str, Any]:
        from hubbub.text.rules.files import read_pack

        row = {"name": name, "on": name not in self.settings.rules.off, "built_in": folder == BUILT_IN.get(name)}
        try:
            files = [file.content for file in read_pack(folder)]
        except InputError as error:
            return row | {"entities": None, "topics": None, "rules": None, "description": str(error)}
        sections = ("facts", "statuses", "intents", "noise", "sarcasm", "fields")
        return row | {
            "entities": sum(len(names) for file in files for names in file.entities.values()),
            "topics": len({topic for file in files for topic in file.topics}),
            "rules": sum(len(getattr(file, section)) for file in files for section in sections),
            "description": next((file.description for file in files if file.description), ""),
        }
