"""Saved queries."""

from hubbub.workspace.base import WorkspaceBase


class Saving(WorkspaceBase):
    pass
