"""Dashboards: named lists of panels, each of which draws one query."""

import re
import tomllib
from typing import Annotated, Any

import msgspec

from hubbub.errors import InputError, NotFoundError, UsageError
from hubbub.packs import active_packs
from hubbub.query.saved import Kind
from hubbub.query.syntax import parse
from hubbub.workspace.operation import operation
from hubbub.workspace.saving import Saving

MAX_PANELS = 40
_STATE = "dashboard"
_NAME = re.compile(r"\w[^/\\\x00-\x1f\ud800-\udfff]{0,79}")


class Panel(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    title: str
    # A kind of saved query, with its arguments; or `saved` names one.
    kind: Kind = "search"
    arguments: dict[str, Any] = {}
    saved: str = ""
    # In thirds of the page.
    width: Annotated[int, msgspec.Meta(ge=1, le=3)] = 1


class Dashboard(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    name: str = ""
    description: str = ""
    # Narrows every panel.
    q: str = ""
    panels: list[Panel] = []
    # The pack that brought it, until it is changed.
    origin: str = ""


class Dashboards(Saving):
    @operation("read", "GET /api/dashboards")
    def dashboards(self) -> list[Dashboard]:
        """Lists the dashboards: your own, then those that packs bring."""
        own = self.store.state.all(_STATE, Dashboard)
        brought = (board for name, board in self._pack_dashboards().items() if name not in own)
        return [*own.values(), *brought]

    @operation("read", "GET /api/dashboards/{name}")
    def dashboard(self, name: str) -> Dashboard:
        """One dashboard, with its panels in order."""
        if found := self._find_dashboard(name):
            return found
        raise NotFoundError(f"There is no dashboard named {name!r}.")

    @operation("write", "PUT /api/dashboards/{name}")
    def save_dashboard(self, name: str, panels: list[dict[str, Any]], description: str = "", q: str = "") -> Dashboard:
        """Creates or replaces a dashboard. A panel has `title`, `width`, and `saved` or `kind` and `arguments`."""
        self.create()
        checked = [self._checked_panel(panel) for panel in panels[: MAX_PANELS + 1]]
        return self._keep_dashboard(Dashboard(name=name, description=description, q=q, panels=checked))

    @operation("write", "POST /api/dashboards/{name}/panels")
    def pin(self, name: str, title: str, kind: Kind, arguments: dict[str, Any], width: int = 1) -> Dashboard:
        """Adds a panel to the end of a dashboard, which is created if it is new."""
        self.create()
        panel = self._checked_panel({"title": title, "kind": kind, "arguments": arguments, "width": width})
        with self.store.lock(_STATE):
            board = self._find_dashboard(name) or Dashboard(name=name)
            board.panels.append(panel)
            return self._keep_dashboard(board)

    @operation("write", "PATCH /api/dashboards/{name}/panels/{number}")
    def arrange_panel(
        self, name: str, number: int, to: int | None = None, width: int | None = None, remove: bool = False
    ) -> Dashboard:
        """Moves, resizes or removes a panel. Panels are numbered from 0."""
        if width not in (None, 1, 2, 3):
            raise UsageError("A panel's width is 1, 2 or 3.")
        with self.store.lock(_STATE):
            board = self.dashboard(name)
            if not 0 <= number < len(board.panels):
                raise NotFoundError(f"The dashboard {name!r} has no panel {number}.")
            panel = board.panels.pop(number)
            panel.width = width or panel.width
            if not remove:
                board.panels.insert(number if to is None else min(max(to, 0), MAX_PANELS), panel)
            return self._keep_dashboard(board)

    @operation("write", "DELETE /api/dashboards/{name}")
    def delete_dashboard(self, name: str) -> None:
        """Deletes a dashboard. One that came from a pack goes back to how the pack has it."""
        if origin := self.dashboard(name).origin:
            raise UsageError(f"{name!r} comes from the pack {origin!r}. Turn that off to be rid of it.")
        self.store.state.delete(_STATE, name)

    def _find_dashboard(self, name: str) -> Dashboard | None:
        own = self.store.state.get(_STATE, name, Dashboard) if _NAME.fullmatch(name) else None
        return own or self._pack_dashboards().get(name)

    def _keep_dashboard(self, board: Dashboard) -> Dashboard:
        if not _NAME.fullmatch(board.name):
            raise UsageError(
                "A dashboard's name starts with a letter or digit, and has no slash and up to 80 characters."
            )
        if len(board.panels) > MAX_PANELS:
            raise UsageError(f"A dashboard holds {MAX_PANELS} panels at most. Start another.")
        parse(board.q)
        board.origin = ""
        self.store.state.put(_STATE, board.name, board)
        return board

    def _checked_panel(self, given: dict[str, Any]) -> Panel:
        try:
            panel = msgspec.convert(given, Panel)
        except msgspec.ValidationError as error:
            raise UsageError(f"A panel is not valid: {error}") from None
        if panel.saved:
            self.saved_query(panel.saved)
        else:
            self.ask(panel.kind, panel.arguments, limit=1)
        return panel

    def _pack_dashboards(self) -> dict[str, Dashboard]:
        boards = {}
        for pack in active_packs(self.folder, self.settings):
            if (path := pack / "dashboards.toml").exists():
                try:
                    found = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), dict[str, Dashboard])
                except (ValueError, msgspec.ValidationError) as error:
                    raise InputError(f"dashboards.toml of the pack {pack.name!r}: {error}") from None
                for name, board in found.items():
                    boards[name] = msgspec.structs.replace(board, name=name, origin=pack.name)
        return boards
