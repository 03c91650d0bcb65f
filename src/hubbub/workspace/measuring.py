"""Measures, models and correlation."""

from hubbub.workspace.base import WorkspaceBase


class Measuring(WorkspaceBase):
    pass
