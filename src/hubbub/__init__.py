"""Self-hosted social listening and news intelligence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hubbub.analysis import Analysis
    from hubbub.errors import HubbubError
    from hubbub.signal import Deletion, Location, Signal
    from hubbub.table import Table
    from hubbub.workspace import Workspace

__all__ = ["Analysis", "Deletion", "HubbubError", "Location", "Signal", "Table", "Workspace"]

_MODULES = {"Analysis": "analysis", "HubbubError": "errors", "Table": "table", "Workspace": "workspace"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line and the workers start quickly.
    if name not in __all__:
        raise AttributeError(f"module 'hubbub' has no attribute {name!r}")
    return getattr(import_module(f"hubbub.{_MODULES.get(name, 'signal')}"), name)
