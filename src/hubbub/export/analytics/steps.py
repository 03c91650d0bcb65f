"""What runs in a worker. Users' objects leave it only as bytes or Arrow, so that none can break the pool."""

import linecache
import pickle
import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from functools import lru_cache, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pyarrow as pa

from hubbub.errors import HubbubError
from hubbub.export.analytics.programs import Program
from hubbub.table import Table

T = TypeVar("T")
# For each key, its pickled values from each batch.
Groups = list[tuple[Any, list[bytes]]]
_OUR_FOLDER = str(Path(__file__).parent)


class AnalyticError(HubbubError):
    """The user's code failed. The message holds its traceback."""


@lru_cache(maxsize=16)
def _module(program: Program) -> ModuleType:
    module = ModuleType(f"hubbub_analytic_{program.name}")
    module.__package__, module.__file__ = program.package, program.file
    sys.modules[module.__name__] = module  # pickle and dataclasses look for it here
    exec(compile(program.source, program.file, "exec"), vars(module))
    return module


def _step(work: Callable[..., T]) -> Callable[..., T]:
    @wraps(work)
    def run(program: Program, *arguments: Any) -> T:
        linecache.cache[program.file] = (len(program.source), None, program.source.splitlines(True), program.file)
        try:
            with redirect_stdout(sys.stderr):
                module = _module(program)
                sys.modules[module.__name__] = module
                return work(module, *arguments)
        except (Exception, SystemExit) as error:
            frames = [one for one in traceback.extract_tb(error.__traceback__) if _OUR_FOLDER not in one.filename]
            lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
            raise AnalyticError(f"{program.name} failed:\n{''.join(lines).rstrip()}") from None

    return run


@_step
def first_pass(module: ModuleType, rows: pa.Table) -> pa.Table | bytes:
    """Gives the table from `batch`, or the pickled groups from `map`."""
    if hasattr(module, "batch"):
        return _as_table(module.batch(rows))
    if not hasattr(module, "reduce"):
        raise TypeError("`map` needs a function `reduce(key, values)` beside it")
    groups = defaultdict(list)
    for row in Table(rows):
        for pair in module.map(row) or ():
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise TypeError(f"`map` must yield pairs of a key and a value, not {pair!r:.80}")
            groups[pair[0]].append(pair[1])
    return pickle.dumps({_plain_key(key): pickle.dumps(values) for key, values in groups.items()})


def _plain_key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_plain_key, key))
    if type(key).__module__.startswith("hubbub_analytic_"):
        raise TypeError(f"a key must be text, a number, a time or a tuple of those, not a {type(key).__name__}")
    return key


@_step
def reduce_groups(module: ModuleType, groups: Groups) -> pa.Table:
    rows: list[Mapping[str, Any]] = []
    for key, parts in groups:
        given = module.reduce(key, [value for part in parts for value in pickle.loads(part)])
        if isinstance(given, Mapping):
            rows.append(given)
        elif isinstance(given, Iterable) and not isinstance(given, str):
            rows.extend(one if isinstance(one, Mapping) else _keyed(key, one) for one in given)
        elif given is not None:
            rows.append(_keyed(key, given))
    return _as_table(rows)


def _keyed(key: Any, value: Any) -> dict[str, Any]:
    keys = {f"key_{at}": part for at, part in enumerate(key, 1)} if isinstance(key, tuple) else {"key": key}
    return keys | {"value": value}


@_step
def combine(module: ModuleType, rows: pa.Table) -> pa.Table:
    return _as_table(module.combine(rows)) if hasattr(module, "combine") else rows


def _as_table(given: Any) -> pa.Table:
    if given is None:
        return pa.table({})
    if isinstance(given, Mapping) or hasattr(given, "__arrow_c_stream__"):
        return pa.table(given)
    rows = list(given)
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [row.get(name) for row in rows] for name in names})
