"""Alerts."""

from hubbub.workspace.base import WorkspaceBase


class Alerting(WorkspaceBase):
    pass
