"""Master lists, names, topic groups and places."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from hubbub.analysis import Analysis
from hubbub.errors import InputError, NotFoundError
from hubbub.table import Table
from hubbub.workspace.base import WorkspaceBase
from hubbub.workspace.operation import operation

if TYPE_CHECKING:
    from hubbub.resolve.refresh import Maps


class Naming(WorkspaceBase):
    def _maps(self) -> "Maps":
        from hubbub.resolve.refresh import Maps

        return Maps(self.store, self.folder, self.settings)

    def resolved(self, analyses: list[Analysis]) -> list[Analysis]:
        """Adds the names and tickers that the text gives, and those that this workspace knows if it exists."""
        from hubbub.resolve.names.directory import Directory
        from hubbub.resolve.names.keys import Key

        entities = [entity for analysis in analyses for entity in analysis.entities]
        found = {}
        if entities and self.exists:
            found = Directory(self.store, self.settings.names.exchanges).preview({entity.key for entity in entities})
        for entity in entities:
            key = Key.parse(entity.key)
            name, entity.ticker = found[entity.key][:2] if found else (key.text, key.ticker)
            listed = bool(found) and found[entity.key].listed
            if key.type == "cashtag" and not listed and name == key.text:
                entity.ticker = ""
            if entity.name or entity.ticker or listed or name.casefold() != " ".join(entity.text.casefold().split()):
                entity.name = name
        return analyses

    @operation("owner")
    def add_master(
        self,
        path: str | os.PathLike[str],
        *,
        name: str = "",
        type: str = "",
        exchange: str = "",
        name_column: str = "",
        symbol_column: str = "",
        encoding: str | None = None,
    ) -> int:
        """Loads a master list and returns its number of rows. It replaces the list of the same name."""
        from hubbub.resolve.names.lists import listings
        from hubbub.resolve.names.master import LISTS
        from hubbub.sources.tables import read_rows
        from hubbub.sources.tables.names import field_names

        file = Path(path)
        header, rows = read_rows(file, encoding)
        options = {
            "kind": type.lower(),
            "exchange": exchange,
            "name_column": name_column,
            "symbol_column": symbol_column,
        }
        try:
            found = listings(file.name, header, field_names(header), rows, **options)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        with self.create()._maps().changing() as maps:
            self.store.state.put(LISTS, name or file.stem, found)
            maps.rebuild_names()
        return len(found)

    @operation("read", "GET /api/masters")
    def masters(self) -> Table:
        """The master lists, with their exchanges and other columns."""
        from hubbub.resolve.names.master import read_lists

        return Table.of(
            {
                "name": name,
                "rows": len(rows),
                "exchanges": ", ".join(sorted({row.exchange for row in rows} - {""})),
                "columns": ", ".join(sorted({column for row in rows for column in row.attributes})),
            }
            for name, rows in read_lists(self.store).items()
        )

    @operation("admin", "DELETE /api/masters/{name}")
    def remove_master(self, name: str) -> None:
        """Removes a master list. Its names and tickers leave all history."""
        from hubbub.resolve.names.master import LISTS

        if self.store.state.get(LISTS, name, msgspec.Raw) is None:
            raise NotFoundError(f"There is no master list named {name!r}. `hubbub master list` shows them.")
        with self._maps().changing() as maps:
            self.store.state.delete(LISTS, name)
            maps.rebuild_names()

    @operation("read", "GET /api/names")
    def lookup(self, name: str) -> dict[str, Any]:
        """What a name, cashtag or ticker stands for: its name, type, ticker, master columns and spellings."""
        from hubbub.resolve.lookup import describe

        if found := describe(self.store, name):
            return found
        raise NotFoundError(f"No text mentions {name!r}, and no master list has it.")

    @operation("write", "POST /api/corrections/merge")
    def merge(self, name: str, into: str, kind: Literal["name", "topic"] = "name") -> None:
        """Counts a name or a topic as another, in all history and from now on."""
        self._correct(kind, name, into)

    @operation("write", "POST /api/corrections/split")
    def split(self, name: str, kind: Literal["name", "topic"] = "name") -> None:
        """Undoes a merge. If there is none, counts this spelling by itself, in all history and from now on."""
        self._correct(kind, name, None)

    def _correct(self, kind: Literal["name", "topic"], name: str, into: str | None) -> None:
        from hubbub.resolve.corrections import Corrections, checked

        name, into = checked(name), None if into is None else checked(into)
        with self.create()._maps().changing():
            corrections = Corrections(self.store, kind)
            if into is None:
                corrections.split(name)
            else:
                corrections.merge(name, into)
            maps = self._maps()
            (maps.names if kind == "name" else maps.topics).rebuild()

    @operation("read", "GET /api/corrections")
    def corrections(self) -> Table:
        """The merges and splits that users have made. A split has no `into`."""
        from hubbub.resolve.corrections import SUBJECTS, Corrections

        return Table.of(
            {"kind": kind, "name": one.text, "into": one.into}
            for kind in SUBJECTS
            for one in Corrections(self.store, kind).all.values()
        )

    @operation("owner")
    def add_places(self, path: str | os.PathLike[str], *, name: str = "", encoding: str | None = None) -> int:
        """Loads your own places, such as stations, and returns how many. They replace the list of the same name."""
        from hubbub.resolve.places.own import own_places, write_list
        from hubbub.sources.tables import read_rows

        header, rows = read_rows(Path(path), encoding)
        try:
            places = own_places(header, rows)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        write_list(self.create().folder, name or Path(path).stem, places)
        return len(places)

    @operation("read", "GET /api/places")
    def own_places(self) -> Table:
        """Your own places, with the list that each is in."""
        from hubbub.resolve.places.own import read_lists

        lists = read_lists(self.folder).items()
        return Table.of({"list": name, **msgspec.structs.asdict(place)} for name, places in lists for place in places)

    @operation("owner")
    def remove_places(self, name: str) -> None:
        """Removes a list of your own places."""
        from hubbub.resolve.places.own import list_path

        if not (path := list_path(self.folder, name)).exists():
            raise NotFoundError(f"There is no list of places named {name!r}. `hubbub place list` shows them.")
        path.unlink()
