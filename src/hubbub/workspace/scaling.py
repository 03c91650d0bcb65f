"""Moving to more machines."""

from collections.abc import Callable
from contextlib import closing

from hubbub.errors import UsageError
from hubbub.settings import describe_faults, edit_settings
from hubbub.table import Table
from hubbub.workspace.base import WorkspaceBase
from hubbub.workspace.operation import operation


class Scaling(WorkspaceBase):
    @operation("owner")
    def migrate(self, url: str, on_table: Callable[[str], None] = lambda name: None, **store: str) -> Table:
        """Copies the embedded store to a ClickHouse server, verifies the copy, and switches the settings to it.

        `store` holds further settings of [store], such as `password_env`. The embedded data stays as it was.
        """
        from pydantic import ValidationError

        from hubbub.settings.store import StoreSettings
        from hubbub.store import Store
        from hubbub.store.moving import move

        if self.settings.store.url:
            raise UsageError(f"This workspace is already on {self.settings.store.url}.")
        changes = {name: value for name, value in (store | {"url": url}).items() if value}
        try:
            wanted = StoreSettings.model_validate(self.settings.store.model_dump() | changes)
        except ValidationError as error:
            raise UsageError(describe_faults(error)) from None
        if not wanted.url:
            raise UsageError("Give the server's address.")
        if not self.store.is_owned_here:
            raise UsageError("Another command has this workspace open, and would go on writing to it. Stop that first.")

        def switch() -> None:
            with edit_settings(self.folder) as settings:
                settings.setdefault("store", {}).update(changes)

        with closing(Store(self.store.folder, self.settings.model_copy(update={"store": wanted}))) as target:
            counts = move(self.store, target, switch, on_table)
        self.close()
        self.reload_settings()
        return Table.of({"table": name, "rows": rows} for name, rows in counts.items())
