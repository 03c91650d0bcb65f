"""What each column of a table is for, and whether anything about the table is still in doubt."""

import logging
import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from hubbub.errors import InputError
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables import names, roles
from hubbub.sources.tables.batches import Batch
from hubbub.sources.tables.columns import Column, is_time, judge, sample_of
from hubbub.sources.tables.numbers import MISSING, decimal_evidence, numeric_unit
from hubbub.sources.tables.roles import Samples
from hubbub.sources.time_columns import date_order_evidence
from hubbub.sources.times import DateOrder

log = logging.getLogger(__name__)
Choice = TypeVar("Choice", bound=str)

# Starts the names of the columns that a mapping makes, such as `=time` and `=tag:station`.
MAPPED = "="
FIELDS = ("title", "text", "url", "author", "lang")
SYMBOLS = {"symbol", "ticker", "cashtag", "code", "sym", "stock", "name", "company"}
BARE_CLOCK = re.compile(r"(?:[01]\d|2[0-3])[0-5]\d[0-5]\d")
DATE_PARTS = ("year", "month", "day")
ORDERS: tuple[DateOrder, DateOrder] = ("dmy", "mdy")
# Fewer rows than this from a live source say little about which columns never repeat.
FAIR_SAMPLE = 50


class Memory(msgspec.Struct):
    """What has been learnt of a table. A live source keeps it, so that one row is read as many were."""

    columns: dict[str, Column] = {}
    roles: dict[str, list[str]] = {}
    # The time that ids start with. No option changes it, so a second load with `--time` finds its rows.
    found_time: list[str] = []
    # Whether only the file's name says what its numbers are about.
    is_bare: bool | None = None
    # Of the options and the mapping that it was learnt under.
    fingerprint: str = ""


class Layout:
    def __init__(self, name: str, options: ReadOptions, memory: Memory, keeps_rest: bool = True) -> None:
        self.name, self.options, self.memory, self.keeps_rest = name, options, memory, keeps_rest
        self.columns, self.roles = memory.columns, memory.roles
        self.forced_tags: set[str] = set()
        self._mapped: set[str] = set()
        self.point_is_decimal = True
        self._has_applied_options = False

    def learn(self, batch: Batch) -> None:
        is_first = not self.columns
        self.point_is_decimal = batch.point_is_decimal
        self._mapped |= batch.mapped
        samples = self._judge_new_columns(batch)
        if not self._has_applied_options:
            self._apply_options(batch, samples)
        own = {name: sample for name, sample in samples.items() if not name.startswith(MAPPED)}
        if not self.memory.found_time:
            self._find_time(own, is_first)
        if is_first:
            strings = (sample for name, sample in own.items() if self.columns[name].kind == "string")
            is_one_stock = "close" in own and SYMBOLS.isdisjoint(own)
            self.memory.is_bare = is_one_stock or all(v.isdigit() for sample in strings for v in sample)
            self._find_id(own, batch)
        if self.keeps_rest:
            self._find_fields({name: own[name] for name in own if name not in self._mapped})
        for name, column in self.columns.items():
            if name in batch.columns and column.evidence.keys() <= {"either"}:
                if column.kind == "number":
                    column.evidence = decimal_evidence(batch.columns[name]) | column.evidence
                elif column.kind == "time" or name in self.roles.get("time", [])[:1]:
                    column.evidence = date_order_evidence(batch.columns[name]) | column.evidence

    def _judge_new_columns(self, batch: Batch) -> Samples:
        samples = {}
        for name, values in batch.columns.items():
            if name in self.columns or not (sample := sample_of(values)):
                continue
            if name.startswith("=metric:") or name in ("=lat", "=lon"):
                self.columns[name] = Column("number", numeric_unit(sample) or "")
            elif name.startswith(MAPPED):
                self.columns[name] = Column("time" if name == "=time" else "string")
            elif name in names.CLOCK_NAMES and "date" in batch.columns and all(map(BARE_CLOCK.fullmatch, sample)):
                self.columns[name] = Column("clock")
            elif all(map(MISSING.fullmatch, sample)):
                continue
            else:
                self.columns[name] = judge(name, sample)
            samples[name] = sample
        return samples

    def _apply_options(self, batch: Batch, samples: Samples) -> None:
        for role in ("id", "time", "text"):
            if (wanted := getattr(self.options, role)) and role not in self.roles:
                self.roles[role] = self._named(wanted, role, batch)
        for tag in self.options.tags:
            if "=" not in tag:
                self.forced_tags.update(self._named(tag, "tag", batch))
        for name in batch.columns:
            if name.startswith(MAPPED) and ":" not in name:
                self.roles.setdefault(name[1:], [name])
        if "id" in self.roles and not self.options.dataset and "id" not in batch.given:
            if self.options.id:
                raise InputError(f"{self.name}: --id needs --dataset NAME, to say where those ids hold.")
            log.warning("%s: rows are known by their content, since no dataset is named.", self.name)
        if len(time := self.roles.get("time", [])) == 1 and (sample := samples.get(time[0])):
            if not any(map(is_time, sample)):
                raise InputError(
                    f"{self.name}: column {label(time[0])!r} holds {sample[0][:60]!r}, which is not a date. "
                    "Name another with --time, or a date and a time of day with --time DATE,TIME."
                )
            self.roles["time"] = roles.with_clock(time[0], self.columns)
        self._has_applied_options = True

    def _named(self, wanted: str, option: str, batch: Batch) -> list[str]:
        known = batch.columns.keys() | self.columns.keys()
        whole = names.find_column(wanted, known)
        found = [whole] if whole else [names.find_column(part, known) for part in wanted.split(",")]
        if None in found:
            shown = ", ".join(name for name in list(batch.columns)[:40] if not name.startswith(MAPPED))
            raise InputError(f"{self.name} has no column {wanted!r} for --{option}. It has: {shown}.")
        return [name for name in found if name]

    def _find_time(self, samples: Samples, is_first: bool) -> None:
        ranked = roles.find_times(samples, self.columns)
        if len(ranked) == 1 or (ranked and ranked[0][0] < ranked[1][0]):
            self.memory.found_time = roles.with_clock(ranked[0][1], self.columns)
        elif not ranked and all(part in samples for part in DATE_PARTS):
            self.memory.found_time = list(DATE_PARTS)
        if "time" in self.roles:
            return
        free = [(rank, name) for rank, name in ranked if name not in self.forced_tags]
        if len(free) > 1 and free[0][0] == free[1][0]:
            one, other = (f"{name!r} ({samples[name][0]})" for _, name in free[:2])
            raise InputError(f"{self.name}: {one} or {other} could be the time. Choose one with --time.")
        if free:
            self.roles["time"] = roles.with_clock(free[0][1], self.columns)
        elif self.memory.found_time and not ranked:
            self.roles["time"] = self.memory.found_time
        elif is_first and self.keeps_rest:
            self._refuse_unreadable_time(samples)

    def _refuse_unreadable_time(self, samples: Samples) -> None:
        """Otherwise every row would quietly get the time at which it was loaded."""
        for name, (value, *_) in samples.items():
            is_figures = self.columns[name].kind != "number" and any(map(str.isdigit, value))
            if names.always_names_a_time(name) and is_figures and name not in self.forced_tags:
                raise InputError(
                    f"{self.name}: column {name!r} holds {value[:60]!r}, which is not a whole date. Write it "
                    f"as 2026-03-25 08:15, name another with --time, or keep it as a tag with --tag {name}."
                )

    def _find_id(self, samples: Samples, batch: Batch) -> None:
        if not self.options.dataset or "id" in self.roles:
            return
        is_implied = bool(self.memory.fingerprint or self.options.numbering)
        is_fair = not is_implied or (len(batch) >= FAIR_SAMPLE and not self.options.numbering)
        values = {name: batch.columns[name] for name in samples}
        found = roles.find_ids(values, f"{self.name} {self.options.dataset}", is_fair)
        if len(found) > 1 and not is_implied:
            raise InputError(f"{self.name}: {found[0]!r} or {found[1]!r} could be the id. Choose with --id.")
        if len(found) == 1:
            self.roles["id"] = found

    def _find_fields(self, samples: Samples) -> None:
        taken = {name for chosen in self.roles.values() for name in chosen} | self.forced_tags
        kinds = {name: self.columns[name].kind for name in samples if name not in taken}
        strings = {name: samples[name] for name, kind in kinds.items() if kind == "string"}
        for role in ("url", "author", "lang", "title"):
            if role not in self.roles and (name := roles.find_named(role, strings)):
                self.roles[role] = [name]
                del strings[name]
        if "text" not in self.roles:
            if name := roles.find_text(strings):
                self.roles["text"] = [name]
            elif self.roles.get("title") == ["headline"]:
                self.roles["text"] = self.roles.pop("title")
        numbers = [name for name, kind in kinds.items() if kind == "number"]
        if "lat" not in self.roles and (location := roles.find_location(numbers)):
            self.roles["lat"], self.roles["lon"] = [location[0]], [location[1]]

    def is_used(self, name: str) -> bool:
        is_chosen = name in self.forced_tags or any(name in used for used in self.roles.values())
        return (self.keeps_rest and name not in self._mapped) or name.startswith(MAPPED) or is_chosen

    def _settled(self, name: str, choices: tuple[Choice, Choice]) -> Choice | None:
        """What the column's own values show, or else what the other columns agree on."""
        own = [choice for choice in choices if choice in self.columns[name].evidence]
        shown = own or [c for c in choices if any(c in column.evidence for column in self.columns.values())]
        return shown[0] if len(shown) == 1 else None

    def date_order(self, name: str) -> DateOrder | None:
        return self.options.date_order or (self._settled(name, ORDERS) if name in self.columns else None)

    def decimal(self, name: str) -> str | None:
        if self.point_is_decimal and not any("," in value for value in self.columns[name].evidence.values()):
            return "."
        return self.options.decimal or self._settled(name, (".", ","))

    def doubts(self) -> Iterator[str]:
        """Why the rows so far cannot be read yet. Later rows may settle it."""
        for name, column in self.columns.items():
            if "either" not in column.evidence:
                continue
            where = f"{self.name}: in column {label(name)!r}, {column.evidence['either']!r} can have"
            is_metric = column.kind == "number" and self.is_used(name) and name not in self.forced_tags
            if name in self.roles.get("time", ()) and self.date_order(name) is None:
                yield f"{where} the day or the month first. Say which with --date-order dmy or mdy."
            elif is_metric and self.decimal(name) is None:
                yield f"{where} decimals or thousands. Name the decimal mark: --decimal . or --decimal ,"


def label(name: str) -> str:
    """The name that users know a column by."""
    return name.rpartition(":")[2].lstrip(MAPPED)
