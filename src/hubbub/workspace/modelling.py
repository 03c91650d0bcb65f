"""Scoring and tuning the model on a user's labels."""

from hubbub.workspace.base import WorkspaceBase


class Modelling(WorkspaceBase):
    pass
