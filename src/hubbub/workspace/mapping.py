"""Inspecting records and applying mappings."""

from hubbub.workspace.base import WorkspaceBase


class Mapping(WorkspaceBase):
    pass
