"""Search, facets and SQL."""

from hubbub.table import Table
from hubbub.workspace.base import WorkspaceBase
from hubbub.workspace.operation import operation


class Asking(WorkspaceBase):
    @operation("read", "POST /api/sql")
    def sql(self, sql: str) -> Table:
        """Runs read-only SQL on the views signals, entities, topics, facts and rejects."""
        return Table(self.store.sandboxed(sql))
