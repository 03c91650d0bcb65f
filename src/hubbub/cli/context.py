"""The workspace that this command works on."""

from typing import TYPE_CHECKING

from hubbub.start_up import keep_arrow_from_pandas

if TYPE_CHECKING:
    from hubbub.workspace import Workspace

_folder: str | None = None
_cluster: str | None = None
_workspace: "Workspace | None" = None


def choose_workspace(folder: str | None) -> None:
    global _folder
    _folder = folder or _folder


def choose_cluster(address: str | None) -> None:
    global _cluster
    _cluster = address


def workspace() -> "Workspace":
    global _workspace
    if _workspace is None:
        keep_arrow_from_pandas()
        from hubbub.workspace import Workspace

        _workspace = Workspace(_folder, cluster=_cluster)
    return _workspace


def close_workspace() -> None:
    global _folder, _workspace
    if _workspace:
        _workspace.close()
    _folder = _workspace = None
