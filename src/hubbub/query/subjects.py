"""A name, ticker or topic whose mentions a question is about."""

from dataclasses import dataclass

from hubbub.errors import UsageError
from hubbub.query.field import NESTED, Field
from hubbub.query.fields import find_field, mentions_only
from hubbub.query.request import Request
from hubbub.query.syntax import QueryError, Term, parse
from hubbub.query.values import quickest_test

_MARKED = {"#": "hashtag", "@": "handle"}


@dataclass(frozen=True)
class Subject:
    # Each field that may mention it, with the test that a mention passes.
    tests: list[tuple[Field, str]]

    @classmethod
    def of(cls, request: Request, name: str) -> "Subject":
        name = name.strip()
        if not name:
            raise UsageError("Give a name, a ticker or a topic.")
        term = _single_clause(request, name)
        kinds = [_MARKED[name[0]]] if name[0] in _MARKED else ["entity", "ticker", "group"]
        tests = []
        for kind in [term.field] if term else kinds:
            field = mentions_only(request, kind)
            if field.element not in ("entity", "topic"):
                raise UsageError(f"{kind} is not something that a text mentions. Put it in the query instead.")
            tests.append(quickest_test(request, field, term or Term(kind, name, 0, quoted=True)))
        return cls(tests)

    @property
    def condition(self) -> str:
        return " OR ".join(field.over_elements("arrayExists", test) for field, test in self.tests if test != "0") or "0"

    def places(self, column: str) -> str:
        """The array of the `sentence` or `paragraph` of each of its mentions."""
        arrays = [
            field.over_elements("arrayFilter", test, f"`{NESTED[field.element]}.{column}`")
            for field, test in self.tests
        ]
        return f"arrayConcat({', '.join(arrays)})"

    def is_it(self, other: Field) -> str:
        """Whether an element of another field is one of its mentions."""
        tests = [f"({field.keep} AND {test})" for field, test in self.tests if field.element == other.element]
        return f"({' OR '.join(tests) or '0'})"

    @property
    def entity_indexes(self) -> str:
        """Its mentions, as a fact refers to them."""
        every = "arrayMap(n -> toInt32(n - 1), arrayEnumerate(`entities.key`))"
        arrays = [
            field.over_elements("arrayFilter", test, every) for field, test in self.tests if field.element == "entity"
        ]
        return f"arrayConcat({', '.join(arrays) or 'emptyArrayInt32()'})"


def _single_clause(request: Request, name: str) -> Term | None:
    try:
        term = parse(name)
        if isinstance(term, Term) and term.field:
            find_field(request, term.field)
            return term
    except QueryError:
        pass  # it is a name with a colon or a bracket in it, such as ASX:QAN
    return None
