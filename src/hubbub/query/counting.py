"""Counts the signals that have each value of a field."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from hubbub.query.field import Field
from hubbub.query.fields import NAMED_TYPES, TONES
from hubbub.query.matches import Matches
from hubbub.query.request import Request
from hubbub.query.words import fold_sql
from hubbub.table import Row


def value_counts(matches: Matches, field: Field, windows: dict[str, str] | None = None) -> str:
    """SQL for each `value`, with its `count` and sentiment counts. Spellings that fold alike are one value.

    Each of `windows` is a further count, with its condition on rows; `count` can be one of them.
    """
    windows = {"count": "1"} | (windows or {})
    if field.spelt:
        counts = ", ".join(f"toInt64({matches.counted(test)}) AS {name}" for name, test in _tests(windows, field.tone))
        keyed = f"SELECT {field.key} AS key, {counts} FROM {matches.rows} WHERE {field.keep} GROUP BY key"
        return f"SELECT *, {field.spelt} AS value, value AS folded FROM ({keyed})"
    keyed, counts = (_by_sets if field.many or matches.by_story else _by_sums)(matches, field, windows)
    return (
        f"SELECT {fold_sql('spelling')} AS folded, argMin(spelling, (-weight, spelling)) AS value, {counts} "
        f"FROM (SELECT * EXCEPT value, assumeNotNull(value) AS spelling FROM ({field.values_of(keyed)})) "
        "GROUP BY folded"
    )


def _tests(windows: dict[str, str], tone: str) -> list[tuple[str, str]]:
    return [*windows.items(), *((name, f"{windows['count']} AND {tone} = '{name}'") for name in TONES)]


def _by_sums(matches: Matches, field: Field, windows: dict[str, str]) -> tuple[str, str]:
    """The SQL that groups by key, and the aggregates that then join the keys of one value."""
    tests = _tests(windows, field.tone)
    keyed = (
        f"SELECT {field.key} AS key, count() AS weight, {', '.join(f'countIf({sql}) AS n_{n}' for n, sql in tests)} "
        f"FROM {matches.rows} WHERE {field.keep} AND isNotNull(key) GROUP BY key"
    )
    return keyed, ", ".join(f"toInt64(sum(n_{name})) AS {name}" for name, _ in tests)


def _by_sets(matches: Matches, field: Field, windows: dict[str, str]) -> tuple[str, str]:
    """A signal or story counts once for a value, however often and under however many keys it has it."""
    rows, sets = matches.rows, "countIf(unit = 0) AS alone, groupArrayIf(unit, unit != 0) AS units"
    if field.many:
        one = "if(unit = 0, rowNumberInAllBlocks(), unit)" if matches.by_story else "toUInt32(rowNumberInAllBlocks())"
        rows, sets = f"(SELECT *, {one} AS one FROM {rows})", "0 AS alone, groupArray(one) AS units"
    flags = {name: f"in_{name}" for name, condition in windows.items() if condition != "1"}
    keyed = (
        f"SELECT {field.key} AS key, {field.tone} AS tone, count() AS weight, {sets}"
        + "".join(f", {windows[name]} AS {flag}" for name, flag in flags.items())
        + f" FROM {rows} {field.array_join()} WHERE {field.keep} AND isNotNull(key)"
        + f" GROUP BY {', '.join(['key', 'tone', *flags.values()])}"
    )
    tests = _tests(windows | flags, "tone")
    return keyed, ", ".join(f"toInt64(sumIf(alone, {sql}) + uniqExactArrayIf(units, {sql})) AS {n}" for n, sql in tests)


def only_values(request: Request, field: Field, folded: Sequence[str]) -> Field:
    """The field, rid of most other values where that saves work."""
    if not field.lookup or field.own != "''":
        return field
    lookup = f"SELECT * FROM ({field.lookup}) WHERE {fold_sql('value')} IN {request.bind(folded)}"
    return replace(field, lookup=lookup, keep=f"{field.key} IN (SELECT key FROM ({lookup})) AND {field.keep}")


@dataclass(frozen=True)
class Together:
    """Fields that one pass can count. If they are several, each value starts with its field's digit."""

    fields: Sequence[Field]

    @classmethod
    def groups(cls, fields: Iterable[Field]) -> list["Together"]:
        """The types of name go together, since they share an array and no key."""
        groups: dict[str, list[Field]] = {}
        for field in {field.name: field for field in fields}.values():
            is_name = field.name in NAMED_TYPES and field.coded
            groups.setdefault("" if is_name else field.name, []).append(field)
        return list(map(cls, groups.values()))

    @property
    def field(self) -> Field:
        if len(self.fields) == 1:
            return self.fields[0].quickest
        lookups = (
            f"SELECT key, concat('{digit}', own) AS value FROM (SELECT key, value AS own FROM ({one.quickest.lookup})) "
            "WHERE own != ''"
            for digit, one in enumerate(self.fields)
        )
        return replace(self.fields[0].quickest, lookup=" UNION ALL ".join(lookups))

    @property
    def part(self) -> str:
        """SQL for the place among `fields` of the one that `folded` is a value of."""
        return "toUInt8(0)" if len(self.fields) == 1 else "toUInt8(left(folded, 1))"

    def value(self, row: Row) -> str:
        return str(row["value"][len(self.fields) > 1 :])
