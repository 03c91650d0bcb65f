"""Live sources."""

from hubbub.workspace.base import WorkspaceBase


class Sourcing(WorkspaceBase):
    pass
