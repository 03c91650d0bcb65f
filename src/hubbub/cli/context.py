"""The workspace that this command works on."""

import sys
from typing import TYPE_CHECKING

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


class _NoPandas:
    def find_spec(self, fullname: str, path: object, target: object = None, /) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(name=fullname)


def _keep_arrow_from_pandas() -> None:
    """Arrow's first array imports pandas, only to check types, which takes a third of a small command's time.

    Arrow does not look again unless it is asked to convert a frame.
    """
    import pyarrow

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pyarrow.array([0])
    finally:
        sys.meta_path.remove(finder)


def workspace() -> "Workspace":
    global _workspace
    if _workspace is None:
        _keep_arrow_from_pandas()
        from hubbub.workspace import Workspace

        _workspace = Workspace(_folder, cluster=_cluster)
    return _workspace


def close_workspace() -> None:
    global _folder, _workspace
    if _workspace:
        _workspace.close()
    _folder = _workspace = None
