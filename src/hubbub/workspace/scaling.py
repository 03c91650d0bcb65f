"""Moving to more machines."""

from hubbub.workspace.base import WorkspaceBase


class Scaling(WorkspaceBase):
    pass
