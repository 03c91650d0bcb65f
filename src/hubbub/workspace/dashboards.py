"""Dashboards."""

from hubbub.workspace.base import WorkspaceBase


class Dashboards(WorkspaceBase):
    pass
