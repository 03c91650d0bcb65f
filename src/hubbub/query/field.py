"""Something that can be searched, ranked or grouped by, as SQL over `signal_rows`."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

Kind = Literal["text", "value", "mention", "number", "time", "place"]

# In a field's SQL, `entity_key` is one element of `entities.key`, and so on; `entity_code` is one of `entity_codes`.
_PARTS = "key|code|type|text|category|sentiment|salience|status|roles|mentions|start|sentence|sentence_text"
_ELEMENT = re.compile(rf"\b(?:(entity|topic|fact)_({_PARTS})|item|item_tone)\b")
NESTED = {"entity": "entities", "topic": "topics", "fact": "facts"}


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    # One value as a row keeps it.
    key: str
    # For a list that is not part of the analysis: the arrays that `item` and `item_tone` are elements of.
    items: dict[str, str] = field(default_factory=dict)
    # Which elements count.
    keep: str = "1"
    tone: str = "sentiment"
    # A table of what each `key` stands for, as `value`; and what a key that it lacks stands for.
    lookup: str = ""
    own: str = "key"
    # The lookup has every key, so filters need not try `own`.
    complete: bool = False
    # Naming it brings signals that have no text into a search.
    admits_numbers: bool = False
    # Where each key is a value of its own, with no need to fold it: how `key` is spelt.
    spelt: str = ""
    # Another way to the same values, by numbers that stand for the keys. It is several times quicker.
    coded: "Field | None" = None

    def arrays(self, *sql: str) -> dict[str, str]:
        """The elements that the SQL uses, each with its array."""
        return {
            found[0]: _array_of(*found.groups()) if found[1] else self.items[found[0]]
            for found in _ELEMENT.finditer(" ".join([self.key, *sql]))
        }

    @property
    def element(self) -> str:
        """`entity`, `topic` or `fact`, if its values are found at places in the text."""
        element = self.key.split("_")[0]
        return element if element in NESTED else ""

    @property
    def quickest(self) -> "Field":
        return self.coded or self

    @property
    def toneless(self) -> "Field":
        """For when only counts are wanted, which is quicker."""
        return replace(self, tone="''")

    @property
    def has_values(self) -> bool:
        """Whether signals can be grouped by it."""
        return self.kind not in ("text", "time", "place")

    @property
    def many(self) -> bool:
        return bool(self.arrays())

    def over_elements(self, function: str, test: str, first: str = "") -> str:
        """Applies a higher-order function to the elements that count. `first` is an array that leads."""
        arrays = ({"element": first} if first else {}) | self.arrays(self.keep, test)
        return f"{function}(({', '.join(arrays)}) -> {self.keep} AND {test}, {', '.join(arrays.values())})"

    def array_join(self, *sql: str) -> str:
        arrays = self.arrays(self.keep, self.tone, *sql)
        return "ARRAY JOIN " + ", ".join(f"{array} AS {name}" for name, array in arrays.items()) if arrays else ""

    def values_of(self, rows: str) -> str:
        """Adds `value` to rows that have a `key`, and leaves out those for which it is empty."""
        if not self.lookup:
            return f"SELECT *, {self.spelt or 'toString(key)'} AS value FROM ({rows}) WHERE value != ''"
        return (
            f"SELECT keyed.*, if(found != '', found, {self.own}) AS value FROM ({rows}) AS keyed "
            f"LEFT ANY JOIN (SELECT key AS known, value AS found FROM ({self.lookup})) AS names "
            "ON known = key WHERE value != ''"
        )


def _array_of(element: str, part: str) -> str:
    return f"{element}_codes" if part == "code" else f"`{NESTED[element]}.{part}`"
