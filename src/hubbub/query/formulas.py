"""Reads the formulas of measures and models. They are parsed into a tree, and never run as code."""

import re
from dataclasses import dataclass

from hubbub.errors import UsageError

MAX_LENGTH = 10_000
MAX_DEPTH = 60

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))|(?P<name>[\w.]+)"""
    r"""|(?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?P<sign>\*\*|\S)|(?P<end>$))""",
    re.DOTALL,
)
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4, "**": 4}
_NEGATION = 3


@dataclass(frozen=True)
class Call:
    """A function, an operator, or a bare name, which has no arguments."""

    name: str
    arguments: tuple["Formula", ...]
    position: int
    bare: bool = False


# A string is a query.
Formula = Call | float | str


def fault(cause: str, position: int) -> UsageError:
    return UsageError(f"At position {position} of the formula: {cause}")


def parse_formula(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise UsageError(f"A formula may have {MAX_LENGTH:,} characters at most.")
    parser = _Parser(text.encode(errors="replace").decode())
    formula = parser.expression(0, 0)
    if parser.kind != "end":
        raise parser.unexpected("an operator")
    return formula


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.finditer(text)
        self.kind = self.token = ""
        self.position = 0
        self._advance()

    def _advance(self) -> None:
        found = next(self._tokens)
        self.kind = str(found.lastgroup)
        self.token, self.position = found[self.kind], found.start(self.kind) + 1

    def _takes(self, sign: str) -> bool:
        taken = self.kind == "sign" and self.token == sign
        if taken:
            self._advance()
        return taken

    def unexpected(self, wanted: str) -> UsageError:
        if self.token in ('"', "'"):
            return fault("this quotation mark is never closed.", self.position)
        found = "the formula ends" if self.kind == "end" else f"there is {self.token}"
        advice = ' Put a query in quotation marks: count("topic:wifi").' * (self.token == ":")
        return fault(f"{wanted} should be here, but {found}.{advice}", self.position)

    def expression(self, floor: int, depth: int) -> Formula:
        left = self._operand(depth)
        while self.kind == "sign" and _PRECEDENCE.get(self.token, 0) > floor:
            sign, position = self.token.replace("**", "^"), self.position
            self._advance()
            depth += 1
            right = self.expression(_PRECEDENCE[sign] - (sign == "^"), depth)
            left = Call(sign, (left, right), position)
        return left

    def _operand(self, depth: int) -> Formula:
        kind, token, position = self.kind, self.token, self.position
        if depth > MAX_DEPTH:
            raise fault(f"a formula may nest or chain {MAX_DEPTH} deep at most.", position)
        if self._takes("-"):
            return Call("-", (0.0, self.expression(_NEGATION, depth + 1)), position)
        if self._takes("("):
            inner = self.expression(0, depth + 1)
            if not self._takes(")"):
                raise self.unexpected("a )")
            return inner
        if kind in ("sign", "end"):
            raise self.unexpected("a number, a name or a (")
        self._advance()
        if kind == "number":
            return float(token)
        if kind == "text":
            return token[1:-1].replace("\\" + token[0], token[0])
        if not self._takes("("):
            return Call(token.lower(), (), position, bare=True)
        return Call(token.lower(), self._arguments(depth), position)

    def _arguments(self, depth: int) -> tuple[Formula, ...]:
        arguments: list[Formula] = []
        if self._takes("*") and self.token != ")":  # count(*)
            raise self.unexpected("a )")
        while not self._takes(")"):
            if arguments and not self._takes(","):
                raise self.unexpected("a comma or a )")
            arguments.append(self.expression(0, depth + 1))
        return tuple(arguments)
