"""Finds users' analytics, and reads their settings without running them."""

import ast
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import entry_points
from importlib.util import decode_source, find_spec
from pathlib import Path

import msgspec

from hubbub.errors import HubbubError
from hubbub.query.periods import Step

FOLDER, ENTRY_POINTS = "analytics", "hubbub.analytics"


class Options(msgspec.Struct, frozen=True, rename=str.upper):
    """Each is a constant at the top of the file, in capitals."""

    query: str = ""
    since: str | None = None
    until: str | None = None
    noise: bool = False
    # In place of the search: a saved query, or SQL.
    saved: str = ""
    sql: str = ""
    columns: tuple[str, ...] = ()
    every: str = ""


class Program(msgspec.Struct, frozen=True):
    """All that a worker needs, since it may not have the workspace's folder."""

    name: str
    file: str
    source: str
    package: str = ""
    description: str = ""
    options: Options = Options()


def find_programs(workspace: Path) -> dict[str, Callable[[], Program]]:
    """By name. Each is read when it is called, so that a faulty one does not hide the others."""
    found = {name: partial(_read_installed, name, module) for name, module in _installed().items()}
    for path in sorted((workspace / FOLDER).glob("[!._]*.py")):
        found[path.stem] = partial(_read, path.stem, path, f"{FOLDER}/{path.name}")
    return dict(sorted(found.items()))


@cache
def _installed() -> dict[str, str]:
    return {point.name: point.module for point in entry_points(group=ENTRY_POINTS)}


def _read_installed(name: str, module: str) -> Program:
    try:
        spec = find_spec(module)
    except Exception as error:  # this imports the module's package, which may fail in any way
        raise HubbubError(f"The module {module} of the analytic {name} cannot be found: {error}") from None
    if spec is None or not spec.origin:
        raise HubbubError(f"The module {module} of the analytic {name} is not installed.")
    return _read(name, Path(spec.origin), spec.origin, spec.parent or "")


def _read(name: str, path: Path, file: str, package: str = "") -> Program:
    try:
        source = decode_source(path.read_bytes())
        tree = ast.parse(source, file)
    except (SyntaxError, ValueError) as error:
        raise HubbubError(
            f"{file} line {getattr(error, 'lineno', None) or 1}: {getattr(error, 'msg', error)}"
        ) from None
    if not {"map", "batch"} & _names(tree):
        raise HubbubError(f"{file} needs a function `map` or `batch`. Start the name of a helper's file with _.")
    description = (ast.get_docstring(tree) or "").partition("\n")[0]
    return Program(name, file, source, package, description, _options(tree, file))


def _names(tree: ast.Module) -> set[str]:
    """Those that its top level defines or imports."""
    functions = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    imported = {one.asname or one.name for node in tree.body if isinstance(node, ast.ImportFrom) for one in node.names}
    return functions | imported | _assigned(tree).keys()


def _assigned(tree: ast.Module) -> dict[str, ast.expr]:
    return {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }


def _options(tree: ast.Module, file: str) -> Options:
    values = {}
    for name, value in _assigned(tree).items():
        if name in Options.__struct_encode_fields__:
            try:
                values[name] = ast.literal_eval(value)
            except ValueError:
                raise HubbubError(f"{file} line {value.lineno}: {name} must be written out, not computed.") from None
    try:
        options = msgspec.convert(values, Options)
        if options.every:
            Step.of(options.every)
    except (msgspec.ValidationError, HubbubError) as error:
        raise HubbubError(f"{file}: {error}".replace("`$.", "`")) from None
    if options.sql and (options.saved or options.query or options.since or options.until):
        raise HubbubError(f"{file}: SQL cannot be narrowed. Put the query and the period in the SQL.")
    return options
