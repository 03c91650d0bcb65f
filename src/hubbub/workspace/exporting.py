"""Exports and custom analytics."""

from hubbub.workspace.base import WorkspaceBase


class Exporting(WorkspaceBase):
    pass
