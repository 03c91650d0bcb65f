"""API keys."""

from hubbub.workspace.base import WorkspaceBase


class Access(WorkspaceBase):
    pass
