"""Which column is the time, the text or the id, and whether anything about a table is still in doubt."""

import re
from collections.abc import Iterator

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.errors import InputError
from hubbub.sources.options import ReadOptions
from hubbub.sources.tables import names
from hubbub.sources.tables.batches import LIST_MARK, Batch
from hubbub.sources.tables.columns import Column, is_prose, is_time, judge, mean_words, sample_of
from hubbub.sources.tables.numbers import MISSING, decimal_evidence, numeric_unit
from hubbub.sources.time_columns import date_order_evidence
from hubbub.sources.times import DateOrder

# Starts the names of the columns that a mapping makes, such as `=time` and `=tag:station`.
MAPPED = "="
FIELDS = ("title", "text", "url", "author", "lang")
LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_]\w{2,4})?")
DATE_PARTS = ("year", "month", "day")


class Memory(msgspec.Struct):
    """What has been learnt of a table. A live source keeps it, so that one row is read as a thousand were."""

    columns: dict[str, Column] = {}
    roles: dict[str, list[str]] = {}
    # The time that ids start with. No option changes it, so a second load with `--time` finds its rows.
    found_time: list[str] = []
    is_bare: bool | None = None


class Layout:
    def __init__(self, name: str, options: ReadOptions, memory: Memory, keeps_rest: bool = True) -> None:
        self.name, self.options, self.memory, self.keeps_rest = name, options, memory, keeps_rest
        self.columns, self.roles = memory.columns, memory.roles
        self.forced_tags: set[str] = set()
        self.has_started = False
        self.point_is_decimal = True

    def learn(self, batch: Batch) -> None:
        self.point_is_decimal = batch.point_is_decimal
        samples = {}
        for name, values in batch.columns.items():
            if name not in self.columns and values.null_count < len(values):
                sample = sample_of(values)
                if not all(map(MISSING.fullmatch, sample)) or name.startswith(MAPPED):
                    samples[name] = sample
                    self.columns[name] = _mapped_column(name, sample) or judge(name, sample)
        if not self.has_started:
            self._apply_options(batch, samples)
        self._find_roles(samples, batch)
        self.has_started = True
        for name, column in self.columns.items():
            if name in batch.columns and column.evidence.keys() <= {"either"}:
                if column.kind == "number":
                    column.evidence = decimal_evidence(batch.columns[name]) | column.evidence
                elif column.kind == "time" or name in self.roles.get("time", ())[:1]:
                    column.evidence = date_order_evidence(batch.columns[name]) | column.evidence

    def _apply_options(self, batch: Batch, samples: dict[str, list[str]]) -> None:
        for role in ("id", "time", "text"):
            if wanted := getattr(self.options, role):
                self.roles[role] = self._named(wanted, role, batch)
        for tag in self.options.tags:
            if "=" not in tag:
                self.forced_tags.update(self._named(tag, "tag", batch))
        for name in batch.columns:
            if name.startswith(MAPPED) and ":" not in name:
                self.roles.setdefault(name[1:], [name])
        if self.roles.get("id") and not self.options.dataset:
            if self.options.id:
                raise InputError(
                    f"{self.name}: --id {self.options.id} needs --dataset NAME, which says where those ids hold."
                )
            del self.roles["id"]
        if len(time := self.roles.get("time", [])) == 1 and (sample := samples.get(time[0])):
            if not any(map(is_time, sample)):
                raise InputError(
                    f"{self.name}: column {time[0].lstrip(MAPPED)!r} holds {sample[0][:60]!r}, which is not a date. "
                    "Name another with --time, or a date and a time of day with --time DATE,TIME."
                )
            self.roles["time"] = self._with_clock(time[0])

    def _named(self, wanted: str, option: str, batch: Batch) -> list[str]:
        def find(heading: str) -> str | None:
            spellings = (".".join(map(names.field_name, heading.split("."))), names.field_name(heading))
            return next((name for name in spellings if name in batch.columns or name in self.columns), None)

        found = [find(wanted)] if find(wanted) else [find(part) for part in wanted.split(",")]
        if None in found:
            known = ", ".join(name for name in list(batch.columns)[:40] if not name.startswith(MAPPED))
            raise InputError(f"{self.name} has no column {wanted!r} for --{option}. It has: {known}.")
        return [name for name in found if name]

    def _find_roles(self, samples: dict[str, list[str]], batch: Batch) -> None:
        own = {name: sample for name, sample in samples.items() if not name.startswith(MAPPED)}
        if not self.memory.found_time:
            self._find_time(own)
        if self.memory.is_bare is None:
            words = (
                name
                for name, sample in own.items()
                if self.columns[name].kind == "string" and _has_words(sample)
            )
            self.memory.is_bare = next(words, None) is None
        taken = {name for chosen in self.roles.values() for name in chosen} | self.forced_tags
        free = {name: sample for name, sample in own.items() if name not in taken}
        if self.options.dataset and "id" not in self.roles and (found := self._find_id(own, batch)):
            self.roles["id"] = [found]
        if not self.keeps_rest:
            return
        strings = {name: sample for name, sample in free.items() if self.columns[name].kind == "string"}
        for role in ("url", "author", "lang", "title"):
            ranked = [
                (names.rank(role, name), name) for name, sample in strings.items() if _suits(role, sample)
            ]
            if role not in self.roles and (
                best := min(((r, n) for r, n in ranked if r is not None), default=None)
            ):
                self.roles[role] = [best[1]]
                del strings[best[1]]
        if "text" not in self.roles:
            self._find_text(strings)
        if "lat" not in self.roles:
            self._find_location([name for name in free if self.columns[name].kind == "number"])

    def _find_time(self, samples: dict[str, list[str]]) -> None:
        ranked = sorted(
            (names.time_rank(name), name) for name in samples if self.columns[name].kind == "time"
        )
        ranked = [(rank, name) for rank, name in ranked if rank < 500]
        is_tied = len(ranked) > 1 and ranked[0][0] == ranked[1][0]
        if ranked and not is_tied:
            self.memory.found_time = self._with_clock(ranked[0][1])
        elif not ranked and all(part in samples for part in DATE_PARTS):
            self.memory.found_time = list(DATE_PARTS)
        if "time" in self.roles:
            return
        free = [name for _, name in ranked if name not in self.forced_tags]
        if is_tied and free[:2] == [ranked[0][1], ranked[1][1]]:
            raise InputError(
                f"{self.name}: both {free[0]!r} ({samples[free[0]][0]}) and {free[1]!r} ({samples[free[1]][0]}) "
                "could be the time. Choose one with --time."
            )
        if chosen := (self._with_clock(free[0]) if free else [] if ranked else self.memory.found_time):
            self.roles["time"] = chosen
            return
        for name, sample in samples.items():
            is_named = (
                names.rank("time", name) is not None and names.squeezed(name) not in names.WEAK_TIME_NAMES
            )
            is_figures = self.columns[name].kind != "number" and any(letter.isdigit() for letter in sample[0])
            if is_named and is_figures and name not in self.forced_tags and not self.has_started:
                raise InputError(
                    f"{self.name}: column {name!r} holds {sample[0][:60]!r}, which is not a whole date. Write it "
                    f"as 2026-03-25 08:15, name another column with --time, or keep it as a tag with --tag {name}."
                )

    def _with_clock(self, date: str) -> list[str]:
        """A date's column, and the one beside it that holds the time of day."""
        partners = (*sorted(names.CLOCK_NAMES), "time_of_day") if names.rank("time", date) is not None else ()
        for name in (date.replace("date", "time"), *partners):
            if name in self.columns and self.columns[name].kind == "clock":
                return [date, name]
        return [date]

    def _find_text(self, samples: dict[str, list[str]]) -> None:
        choices = []
        for name, sample in samples.items():
            rank, prose = names.text_rank(name), is_prose(sample)
            if (
                rank is not None
                and not _suits("url", sample)
                and not any(LIST_MARK in value for value in sample)
            ):
                # `notes` or `answer` may hold no more than `ok` and `yes`.
                if prose or rank <= names.RANKS["text"]["msg"] or mean_words(sample) >= 2:
                    choices.append((0 if prose or rank < 3 else 2, rank, -mean_words(sample), name))
            elif prose and not names.LABEL_WORDS.search(name):
                choices.append((1, 0, -mean_words(sample), name))
        if choices:
            self.roles["text"] = [min(choices)[-1]]
        elif "title" in self.roles and self.roles["title"][0] == "headline":
            self.roles["text"] = self.roles.pop("title")

    def _find_location(self, numbers: list[str]) -> None:
        for lat in sorted(numbers, key=len):
            for word in names.RANKS["lat"]:
                partners = (lat.removesuffix(word) + other for other in names.RANKS["lon"])
                if lat.endswith(word) and (lon := next((name for name in partners if name in numbers), None)):
                    self.roles["lat"], self.roles["lon"] = [lat], [lon]
                    return

    def _find_id(self, samples: dict[str, list[str]], batch: Batch) -> str | None:
        if self.has_started:
            return None
        if named := [(rank, name) for name in samples if (rank := names.rank("id", name)) is not None]:
            return min(named)[1]
        subject = names.field_name(f"{self.name} {self.options.dataset}")
        choices = [
            name
            for name in samples
            if name.endswith("id")
            and names.CODE_WORDS.search(name)
            and (not names.OWNER_WORDS.search(name) or f"{name[:-2].rstrip('_')}s" in subject.split("_"))
            and _is_distinct(batch.columns[name])
        ]
        if len(choices) > 1:
            raise InputError(
                f"{self.name}: {' or '.join(map(repr, choices))} could be the id. Choose with --id."
            )
        return choices[0] if choices else None

    def is_used(self, name: str) -> bool:
        return self.keeps_rest or name.startswith(MAPPED) or any(name in used for used in self.roles.values())

    def _settled(self, name: str, choices: tuple[str, str]) -> str | None:
        """What the column's own values show, or else what the other columns agree on."""
        own = [choice for choice in choices if choice in self.columns[name].evidence]
        shown = own or [c for c in choices if any(c in column.evidence for column in self.columns.values())]
        return shown[0] if len(shown) == 1 else None

    def date_order(self, name: str) -> DateOrder | None:
        if self.options.date_order or name not in self.columns:
            return self.options.date_order
        return {"dmy": "dmy", "mdy": "mdy", None: None}[self._settled(name, ("dmy", "mdy"))]  # type: ignore[return-value]

    def decimal(self, name: str) -> str | None:
        evidence = self.columns[name].evidence
        if (
            self.point_is_decimal
            and not any("," in value for value in evidence.values())
            and "," not in evidence
        ):
            return "."
        return self.options.decimal or self._settled(name, (".", ","))

    def doubts(self) -> Iterator[str]:
        """Why the rows so far cannot be read yet. Later rows may settle it."""
        for name, column in self.columns.items():
            label, evidence = name.rpartition(":")[2].lstrip(MAPPED), column.evidence
            if name in self.roles.get("time", ()) and evidence and self.date_order(name) is None:
                if "either" in evidence:
                    yield (
                        f"{self.name}: in column {label!r}, {evidence['either']!r} can have the day or the month "
                        "first. Say which with --date-order dmy or --date-order mdy."
                    )
            elif column.kind == "number" and "either" in evidence and self.decimal(name) is None:
                if self.is_used(name) and name not in self.forced_tags:
                    yield (
                        f"{self.name}: in column {label!r}, {evidence['either']!r} can have decimals or thousands. "
                        "Name the decimal mark with --decimal . or --decimal ,"
                    )


def _mapped_column(name: str, sample: list[str]) -> Column | None:
    if not name.startswith(MAPPED):
        return None
    if name.startswith(("=metric:", "=lat", "=lon")):
        return Column("number", numeric_unit(sample) or "")
    return Column("time" if name == "=time" else "string")


def _has_words(sample: list[str]) -> bool:
    return not all(value.isdigit() or MISSING.fullmatch(value) for value in sample)


def _is_distinct(values: pa.Array) -> bool:
    return bool(pc.count_distinct(values).as_py() == len(values))


def _suits(role: str, sample: list[str]) -> bool:
    if role == "url":
        return sum(bool(re.fullmatch(r"(?:https?://|www\.)\S+", value)) for value in sample) * 2 > len(sample)
    if role == "lang":
        return sum(bool(LANGUAGE.fullmatch(value)) for value in sample) * 2 > len(sample)
    return not any(LIST_MARK in value for value in sample)
