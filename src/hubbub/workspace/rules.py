"""Packs, and applying them to stored signals."""

from hubbub.workspace.base import WorkspaceBase


class Rules(WorkspaceBase):
    pass
