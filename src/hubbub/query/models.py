"""Checks a formula and writes out the models it names, leaving aggregates, arithmetic and windows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from hubbub.errors import UsageError
from hubbub.query.formulas import Call, Formula, fault, parse_formula
from hubbub.query.syntax import all_of

MAX_PARTS = 300
MAX_WINDOW = 100_000

# The arguments of each: a field, a percentage or a query. A query to filter by may follow.
AGGREGATES = {
    "count": "",
    "sentiment": "",
    "price": "",
    "share": "q",
    "distinct": "f",
    **dict.fromkeys(("sum", "avg", "min", "max", "first", "last", "median", "stddev"), "f"),
    "percentile": "fp",
    "wavg": "ff",
}
ARITHMETIC = {"+": 2, "-": 2, "*": 2, "/": 2, "^": 2, "abs": 1, "log": 1, "sqrt": 1, "exp": 1}
# Each takes a series and a number of steps. This is the number when it is left out; None if it must be given.
WINDOWS = {
    **dict.fromkeys(("lag", "change", "returns"), 1),
    **dict.fromkeys(("zscore", "cumulative", "fill"), 0),
    **dict.fromkeys(("rolling", "rolling_sum", "rolling_min", "rolling_max", "smooth")),
}
_OTHER_NAMES = {"average": "avg", "mean": "avg", "net_sentiment": "sentiment", "rolling_avg": "rolling"}
_ARGUMENT_NAMES = {"f": "FIELD", "p": "PERCENT", "q": '"QUERY"'}
FUNCTIONS = [name for name in (*AGGREGATES, *ARITHMETIC, *WINDOWS, *_OTHER_NAMES) if name[0].isalpha()]


@dataclass(frozen=True)
class Aggregate:
    function: str
    fields: tuple[str, ...] = ()
    query: str = ""
    # The query of `share`, and the fraction of `percentile`.
    part: str = ""
    fraction: float = 0.5


@dataclass(frozen=True)
class Operation:
    function: str
    operands: tuple["Expression", ...]
    steps: int = 0


Expression = Aggregate | Operation | float


@dataclass(frozen=True)
class Model:
    formula: str
    query: str = ""


def read_expression(text: str, models: Mapping[str, Model]) -> Expression:
    return _Reader(models).read(parse_formula(text), "", ())


def parts(expression: Expression) -> Iterator[Expression]:
    yield expression
    for operand in expression.operands if isinstance(expression, Operation) else ():
        yield from parts(operand)


def aggregates(expression: Expression) -> list[Aggregate]:
    return list(dict.fromkeys(part for part in parts(expression) if isinstance(part, Aggregate)))


class _Reader:
    def __init__(self, models: Mapping[str, Model]) -> None:
        self._models = {name.lower(): model for name, model in models.items()}
        self._parts = 0

    def read(self, formula: Formula, query: str, trail: tuple[str, ...]) -> Expression:
        """`query` filters every aggregate within; `trail` is the models that led here."""
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise UsageError(f"With its models written out, a formula may have {MAX_PARTS} parts at most.")
        if isinstance(formula, float):
            return formula
        if isinstance(formula, str):
            raise UsageError(f'A query goes inside an aggregate, as in count("{formula}").')
        name, arguments = _OTHER_NAMES.get(formula.name, formula.name), formula.arguments
        if percentile := re.fullmatch(r"p(\d\d)", name):
            name, arguments = "percentile", (*arguments[:1], float(percentile[1]), *arguments[1:])
        if name in AGGREGATES:
            return _aggregate(name, arguments, query, formula.position)
        if name == "returns" and all(isinstance(one, str) for one in arguments):
            arguments = (Call("price", arguments, formula.position),)
        if name in WINDOWS:
            steps = _steps(name, arguments, formula.position)
            return Operation(name, (self.read(arguments[0], query, trail),), steps)
        if name in ARITHMETIC:
            if len(arguments) != ARITHMETIC[name]:
                raise fault(f"{name} takes one value.", formula.position)
            return Operation(name, tuple(self.read(one, query, trail) for one in arguments))
        return self._model(formula, query, trail)

    def _model(self, call: Call, query: str, trail: tuple[str, ...]) -> Expression:
        name = call.name
        if name in trail:
            circle = " -> ".join([*trail[trail.index(name) :], name])
            raise UsageError(f"These models depend on each other in a circle: {circle}.")
        if name not in self._models:
            close = get_close_matches(name, [*FUNCTIONS, *self._models], 1, 0.7)
            advice = f"Did you mean {close[0]}?" if close else "`hubbub measure --help` lists the functions."
            if call.bare and not close:
                advice = f"If it is a field, put it in an aggregate, such as avg({name})."
            raise fault(f"there is no function or saved measure {name!r}. {advice}", call.position)
        filters = [one for one in call.arguments if isinstance(one, str)]
        if len(call.arguments) > min(len(filters), 1):
            raise fault(f"the model {name} takes a query, or nothing.", call.position)
        model = self._models[name]
        try:
            return self.read(parse_formula(model.formula), all_of(query, model.query, *filters), (*trail, name))
        except UsageError as error:
            raise error if not str(error).startswith("At ") else UsageError(f"In {name}: {error}") from None


def _aggregate(name: str, arguments: tuple[Formula, ...], query: str, position: int) -> Aggregate:
    shape = AGGREGATES[name]
    needed, filters = arguments[: len(shape)], arguments[len(shape) :]
    kinds = "".join(
        "p" if isinstance(one, float) else "q" if isinstance(one, str) else "f" if one.bare else "?"
        for one in arguments
    )
    if kinds not in (shape, shape + "q"):
        usage = ", ".join(_ARGUMENT_NAMES[kind] for kind in shape)
        raise fault(f'write {name}({usage}), or {name}({usage}{", " * bool(usage)}"QUERY") to filter.', position)
    percent = next((one for one in needed if isinstance(one, float)), 50.0)
    if not 0 <= percent <= 100:
        raise fault("a percentile is from 0 to 100.", position)
    return Aggregate(
        name,
        tuple(one.name for one in needed if isinstance(one, Call)),
        all_of(query, *map(str, filters)),
        next((one for one in needed if isinstance(one, str)), ""),
        percent / 100,
    )


def _steps(name: str, arguments: tuple[Formula, ...], position: int) -> int:
    steps = WINDOWS[name]
    if len(arguments) == 1 and steps is not None:
        return steps
    if name in ("cumulative", "fill"):
        raise fault(f"write {name}(SERIES).", position)
    given = arguments[1] if len(arguments) == 2 else None
    if not isinstance(given, float) or not given.is_integer() or not 1 <= given <= MAX_WINDOW:
        raise fault(f"write {name}(SERIES, STEPS), with a whole number from 1 to {MAX_WINDOW:,}.", position)
    return int(given)
