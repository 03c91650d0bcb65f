"""Master lists, names, topic groups and places."""

from hubbub.analysis import Analysis
from hubbub.workspace.base import WorkspaceBase


class Naming(WorkspaceBase):
    def resolved(self, analyses: list[Analysis]) -> list[Analysis]:
        """Adds the names and tickers that this workspace knows, if it exists."""
        return analyses
