"""Marks Workspace methods as work that `hubbub collect` and `hubbub serve` do from time to time."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from hubbub.pipeline.job import Job

__all__ = ["PROVIDERS", "Job", "periodic", "periodic_jobs"]

Method = TypeVar("Method", bound=Callable[..., Any])


# Each takes the workspace, and gives the jobs that it has now.
PROVIDERS: dict[str, Callable[[Any], Iterable[Job]]] = {}


def periodic(name: str, every: float) -> Callable[[Method], Method]:
    """The method, which needs no arguments, runs every so many seconds."""

    def register(method: Method) -> Method:
        PROVIDERS[name] = lambda workspace: [Job(name, every, getattr(workspace, method.__name__))]
        return method

    return register


def periodic_jobs(method: Method) -> Method:
    """The method returns Jobs, such as one for each scheduled export. It is asked again every few seconds."""
    PROVIDERS[method.__name__] = lambda workspace: getattr(workspace, method.__name__)()
    return method
