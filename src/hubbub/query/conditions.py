"""Turns a query into an SQL condition on `signal_rows`."""

import re
from dataclasses import replace

from hubbub.query.fields import CURRENT_FACT, find_field
from hubbub.query.request import Request
from hubbub.query.syntax import And, Node, Not, Or, QueryError, Range, Term, leaves, parse
from hubbub.query.values import MARKED, quickest_test
from hubbub.query.words import Wording

_MARKED_WORD = re.compile(r"[#@]\w[\w.@*-]*|\$[A-Za-z][\w.*-]*")


class Condition:
    def __init__(self, request: Request, query: str) -> None:
        self._request = request
        self.query = query
        # The words that the query asks for, to highlight and to rank by.
        self.wordings: list[Wording] = []
        self.admits_numbers = self.admits_noise = False
        # The field of each term, or "" for words.
        self.fields: set[str] = set()
        self._tests: dict[Node, dict[str, list[str]]] = {}
        tree = parse(query)
        self._any_status = any(leaf.field.lower() == "fact.status" for leaf, _ in leaves(tree))
        self.sql = self._node(tree, True)
        # For each field with many values of which every match has one that the query names: the tests of those.
        self.named = self._named(tree)

    def _named(self, node: Node) -> dict[str, list[str]]:
        if not isinstance(node, And | Or):
            return self._tests.get(node, {})
        parts = [self._named(part) for part in node.parts]
        names = {name for part in parts for name in part if isinstance(node, And) or all(name in one for one in parts)}
        return {name: [test for part in parts for test in part.get(name, ())] for name in names}

    def _node(self, node: Node, wanted: bool) -> str:
        if isinstance(node, Not):
            return f"NOT ({self._node(node.part, not wanted)})"
        if isinstance(node, And | Or):
            parts = [f"({self._node(part, wanted)})" for part in node.parts]
            return (" AND " if isinstance(node, And) else " OR ").join(parts) or "1"
        written = node
        if isinstance(node, Term) and not node.field and not node.quoted and _MARKED_WORD.fullmatch(node.text):
            if wanted and not node.pattern:
                self.wordings.append(Wording.of(self._request, node))
            node = replace(node, field=MARKED[node.text[0]], text=node.text.rstrip("."))
        if isinstance(node, Term) and node.field.lower() == "has":
            node = self._presence(node)
            self.admits_numbers |= wanted
        field = find_field(self._request, node.field, node.position) if node.field else None
        self.fields.add(field.name if field else "")
        if field is None or field.kind == "text":
            if isinstance(node, Range):
                raise QueryError(f"{node.field} holds words, so it has no ranges.", node.position)
            wording = Wording.of(self._request, replace(node, field=field.name if field else ""))
            self.wordings += [wording] * wanted
            return wording.condition(self._request)
        self.admits_numbers |= wanted and field.admits_numbers
        self.admits_noise |= field.name == "noise" or (wanted and field.name == "id")
        if self._any_status:
            field = replace(field, keep=field.keep.replace(CURRENT_FACT, "1"))
        field, test = quickest_test(self._request, field, node)
        if not field.many:
            return f"{field.keep} AND {test}"
        self._tests[written] = {field.name: [test]}
        return field.over_elements("arrayExists", test)

    @staticmethod
    def _presence(term: Term) -> Term:
        name = {"location": "lat", "text": ""}.get(term.text.lower(), term.text)
        return Term(name, "*", term.position, pattern="%")
