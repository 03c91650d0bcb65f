"""The signals that a question is about, and how they are counted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from hubbub.query.conditions import Condition
from hubbub.query.fields import STORY, TONES
from hubbub.query.periods import INSTANT, Period, from_micros
from hubbub.query.request import Request, one_of
from hubbub.query.words import Wording

ALL_ROWS = "signal_rows FINAL"
COPY = "matching_rows"
_COMPUTED = "has_text, entity_codes, topic_codes"
COUNTS = ("auto", "signals", "stories")


@dataclass(frozen=True)
class Totals:
    total: int
    hidden_noise: int
    first: datetime | None
    last: datetime | None


@dataclass(frozen=True)
class Matches:
    request: Request
    period: Period
    conditions: tuple[str, ...]
    # Whether signals without text, and noise, are among them.
    numbers: bool
    noise: bool
    count: str
    wordings: tuple[Wording, ...] = ()
    # While the rows come from a copy: what stands there for each condition that it was made with.
    copied: Mapping[str, str] | None = None

    @classmethod
    def of(
        cls,
        request: Request,
        queries: Sequence[str | Condition],
        period: Period,
        count: str = "auto",
        noise: bool = False,
        numbers: bool = False,
    ) -> "Matches":
        parts = [Condition(request, query) if isinstance(query, str) else query for query in queries]
        return cls(
            request,
            period,
            tuple(part.sql for part in parts if part.sql != "1"),
            numbers or any(part.admits_numbers for part in parts) or not request.catalog.types_with_text,
            noise or any(part.admits_noise for part in parts),
            one_of("count", count, COUNTS),
            tuple(wording for part in parts for wording in part.wordings),
        )

    def where(self, *conditions: str) -> "Matches":
        return replace(self, conditions=(*self.conditions, *conditions))

    def without(self, conditions: Sequence[str]) -> "Matches":
        kept = tuple(one for one in self.conditions if one not in conditions)
        return self if kept == self.conditions else replace(self, conditions=kept)

    @property
    def condition(self) -> str:
        parts = [self.period.condition(), *((self.copied or {}).get(one, one) for one in self.conditions)]
        if not self.numbers and self.copied is None:
            types = self.request.bind(sorted(self.request.catalog.types_with_text))
            parts.append(f"type IN {types} AND has_text")  # the type leads the table's key
        if not self.noise:
            parts.append("noise = ''")
        return " AND ".join(f"({part})" for part in parts if part != "1") or "1"

    @property
    def by_story(self) -> str:
        """The condition on rows that count once for their story; empty if there are none."""
        if self.count == "stories":
            return "fingerprint != 0"
        has_articles = self.count == "auto" and "article" in self.request.catalog.types
        return "type = 'article' AND fingerprint != 0" if has_articles else ""

    @property
    def rows(self) -> str:
        """Every column, and `unit`: the number of the story that a row counts for, or 0 if it counts alone."""
        if self.copied is not None:
            return f"(SELECT * FROM {COPY} WHERE {self.condition})"
        rows = f"{ALL_ROWS} WHERE {self.condition}"
        if not self.by_story:
            return f"(SELECT *, {_COMPUTED}, toUInt64(0) AS unit FROM {rows})"
        return f"(SELECT *, {_COMPUTED}, if({self.by_story}, {STORY}, toUInt64(0)) AS unit FROM {rows})"

    def counted(self, condition: str = "1") -> str:
        """The aggregate that counts the rows of a group."""
        if not self.by_story:
            return f"countIf({condition})"
        return f"(countIf(unit = 0 AND {condition}) + uniqExactIf(unit, unit != 0 AND {condition}))"

    def sentiment_counts(self) -> str:
        counts = [f"{self.counted(f'sentiment = {tone!r}')} AS {tone}" for tone in TONES]
        return ", ".join([f"{self.counted()} AS count", *counts])

    @property
    def totals(self) -> Totals:
        key, counted = (self.period, self.conditions, self.numbers, self.noise, self.count), self.request.counted
        if key not in counted:
            counted[key] = self._count()
        totals: Totals = counted[key]
        return totals

    def _count(self) -> Totals:
        shown = "1" if self.noise else "noise = ''"
        row = self.request.rows(
            f"SELECT {self.counted(shown)} AS total, {self.counted(f'NOT ({shown})')} AS hidden, "
            f"toUnixTimestamp64Micro(minIf(time, {shown})) AS first, "
            f"toUnixTimestamp64Micro(maxIf(time, {shown})) AS last FROM {replace(self, noise=True).rows}"
        )[0]
        first, last = (from_micros(row[end]) if row["total"] else None for end in ("first", "last"))
        return Totals(row["total"], row["hidden"], first, last)

    def span(self) -> tuple[datetime, datetime] | None:
        """The first and last instant to chart: the period, with its open ends closed by the matches."""
        period = self.period
        first = period.since or self.totals.first
        last = period.until - INSTANT if period.until else self.totals.last
        if period.relative and not period.until:
            last = max(last or self.request.now, self.request.now)
        return (first, max(first, last)) if first and last else None

    def about(self, **more: Any) -> dict[str, Any]:
        local, totals = self.request.local, self.totals
        return {
            "total": totals.total,
            "hidden_noise": totals.hidden_noise,
            "since": local(self.period.since),
            "until": local(self.period.until),
            "first": local(totals.first),
            "last": local(totals.last),
            **more,
        }


def net_sentiment(row: dict[str, Any]) -> float | None:
    judged = sum(row[tone] for tone in TONES)
    return (row["positive"] - row["negative"]) / judged if judged else None
