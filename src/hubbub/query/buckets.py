"""Cuts time into buckets."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from hubbub.query.periods import Step


@dataclass(frozen=True)
class Buckets:
    name: str
    # In Unix microseconds: where each bucket starts, then where the last one ends.
    edges: list[int]
    # The time that each bucket is shown under.
    labels: list[int]
    # The time by which a row is placed.
    moment: str = "time"

    @classmethod
    def over(cls, span: tuple[datetime, datetime] | None, every: str, zone: str, earlier: int = 0) -> "Buckets":
        """`earlier` adds that many buckets before the span."""
        if span is None:
            return cls(Step.of("1d" if every == "auto" else every).name, [0], [])
        step = Step.fitting(span[1] - span[0]) if every == "auto" else Step.of(every)
        first = step.before(span[0], zone, earlier)
        edges = [edge * 1_000_000 for edge in step.edges(first, span[1], zone)]
        return cls(step.name, edges, edges[:-1])

    @property
    def start_sql(self) -> str:
        """The start of a row's bucket, for rows that `inside_sql` lets through."""
        micros, first = f"toUnixTimestamp64Micro({self.moment})", self.edges[0]
        widths = {end - start for start, end in pairwise(self.edges)} or {1}
        if len(widths) == 1:
            return f"toInt64(intDiv({micros} - {first}, {min(widths)}) * {min(widths)} + {first})"
        return f"roundDown({micros}, CAST({self.edges[:-1]}, 'Array(Int64)'))"

    @property
    def inside_sql(self) -> str:
        return f"toUnixTimestamp64Micro({self.moment}) BETWEEN {self.edges[0]} AND {self.edges[-1] - 1}"
