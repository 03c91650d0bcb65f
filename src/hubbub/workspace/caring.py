"""Backups, retention and erasure."""

from hubbub.workspace.base import WorkspaceBase


class Caring(WorkspaceBase):
    pass
