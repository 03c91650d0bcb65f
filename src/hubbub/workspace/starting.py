"""Starting a workspace from a pack."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hubbub.errors import HubbubError, InputError, UsageError
from hubbub.packs import BUILT_IN, active_packs
from hubbub.settings import Settings, describe_faults, edit_settings
from hubbub.table import Table
from hubbub.workspace.operation import operation
from hubbub.workspace.rules import Rules
from hubbub.workspace.sourcing import Sourcing

# A built-in pack is on in every workspace, so what must be asked for, such as alerts, waits in this folder of it.
_STARTER = "starter"


class Starting(Rules, Sourcing):
    @operation("owner")
    def init(self, pack: str | os.PathLike[str] | None = None, *, timezone: str | None = None) -> Path | None:
        """Makes the folder a workspace, and installs a built-in pack or a folder. Returns the folder to edit.

        A built-in pack's alerts, dictionary and sources are copied to packs/my-NAME, unless that is there already.
        """
        from pydantic import ValidationError

        try:
            Settings(timezone=timezone or "UTC")
        except ValidationError as error:
            raise UsageError(describe_faults(error)) from None
        folder = None if pack is None else self._install(pack)
        if timezone:
            with edit_settings(self.create().folder) as settings:
                settings["timezone"] = timezone
            self.close()
        self.create().reload_settings()
        return folder

    def _install(self, pack: str | os.PathLike[str]) -> Path:
        if not (built_in := BUILT_IN.get(os.fspath(pack))):
            if not Path(pack).expanduser().is_dir():
                raise UsageError(f"{pack} is neither a folder nor one of the packs {', '.join(BUILT_IN)}.")
            return self.folder / "packs" / str(self.add_pack(pack)[0]["name"])
        own = self.create().folder / "packs" / f"my-{built_in.name}"
        self._switch(built_in.name, is_on=True)
        self.add_pack(own if own.exists() else built_in / _STARTER, own.name)
        return own

    @operation("owner")
    def pack_sources(self, *, add: bool = False) -> Table:
        """The sources that packs propose in their sources.toml. `add` adds those whose target is filled in."""
        rows = []
        for path, name, given in self._proposed_sources():
            kind, target, about = (str(given.pop(key, "")) for key in ("kind", "target", "description"))
            if add and target:
                try:
                    self.add_source(kind, target, name, **given)
                except HubbubError as error:
                    raise type(error)(f"{path}, [{name}]: {error}") from None
            state = "to fill in" if not target else "added" if add else "ready to add"
            rows.append({"name": name, "kind": kind, "state": state, "description": about, "file": str(path)})
        return Table.of(rows)

    def _proposed_sources(self) -> Iterator[tuple[Path, str, dict[str, Any]]]:
        for path in (pack / "sources.toml" for pack in active_packs(self.folder, self.settings)):
            try:
                tables = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
            except ValueError as error:
                raise InputError(f"{path} is not valid TOML: {error}") from None
            for name, given in tables.items():
                if not isinstance(given, dict) or "kind" not in given or "name" in given:
                    raise InputError(
                        f"{path}: write each source as a table with its name, such as [{name}], and a kind."
                    )
                yield path, name, given
