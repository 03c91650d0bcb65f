"""What a column holds, judged from its name and a sample, and how its values are written."""

import re
from typing import Literal

import msgspec
import numpy as np
import pyarrow as pa

from hubbub.sources.tables import names
from hubbub.sources.tables.batches import LIST_MARK
from hubbub.sources.tables.numbers import MISSING, numeric_unit
from hubbub.sources.times import NUMBER, is_time_of_day, optional_time

SAMPLE_VALUES = 200
UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")

Kind = Literal["number", "time", "clock", "string"]


class Column(msgspec.Struct, omit_defaults=True):
    kind: Kind
    unit: str = ""
    # Values that show which decimal mark or date order is used, as in `decimal_evidence`.
    evidence: dict[str, str] = {}


def sample_of(values: pa.Array) -> list[str]:
    present = values.drop_null()
    if len(present) > SAMPLE_VALUES:
        # Evenly spaced rows could fall in step with a pattern in the file.
        present = present.take(np.sort(np.random.default_rng(0).choice(len(present), SAMPLE_VALUES, replace=False)))
    sample: list[str] = present.to_pylist()
    return sample


def is_time(value: str) -> bool:
    return not is_time_of_day(value) and any(optional_time(value, "UTC", order) for order in ("dmy", "mdy"))


def judge(name: str, sample: list[str]) -> Column:
    values = [value for value in sample if not MISSING.fullmatch(value)]
    if not values or names.rank("text", name) in range(3) or any(LIST_MARK in value for value in values):
        return Column("string")
    if sum(map(is_time_of_day, values[:20])) * 2 > len(values[:20]):
        return Column("clock")
    if _holds_times(name, values):
        return Column("time")
    unit = None if names.CODE_WORDS.search(name) else numeric_unit(values)
    return Column("string") if unit is None else Column("number", unit)


def _holds_times(name: str, values: list[str]) -> bool:
    some = values[:: len(values) // 40 + 1]
    is_named = names.rank("time", name) is not None
    times = [value for value in some if is_time(value)]
    written = [value for value in times if not NUMBER.fullmatch(value)]
    if names.CODE_WORDS.search(name):
        return False
    if is_named and written:
        return True
    if len(written) * 2 > len(some):
        # Codes such as 10-11-12 and 2020-11 can pass for dates.
        return names.names_a_time(name) or all(
            re.search(r"\d{4}.*\d\D+\d|\d\D+\d.*\d{4}|[:/A-Za-z]", value) for value in written
        )
    if len(times) * 2 <= len(some):
        return False
    # A number is a time only under a name that says so. `response_time` may well be 45000.
    if all(len(re.split("[.,]", value)[0]) >= 10 for value in times):
        return names.names_a_time(name) or (name == "column_1" and all("1" <= value < "2" for value in times))
    is_plain = is_named and names.squeezed(name) not in names.WEAK_TIME_NAMES | {"epoch"}
    if names.squeezed(name) in names.CLOCK_NAMES:
        return len(times) == len(some) and all(
            "3" <= value < "5" and len(re.split("[.,]", value)[0]) == 5 for value in times
        )
    return is_plain or re.search(r"(?:^|_)(?:date|at|fecha)(?:$|_)", name) is not None


def mean_words(sample: list[str]) -> float:
    counts = [len(value.split()) + len(UNSPACED_SCRIPT.findall(value)) / 2 for value in sample]
    return sum(counts) / max(len(counts), 1)


def is_prose(sample: list[str]) -> bool:
    """Sentences, as opposed to names and categories."""
    words = [word for value in sample for word in value[:300].split() if word[0].isalpha()]
    capitalised = sum(word[0].isupper() for word in words)
    length = mean_words(sample)
    is_varied = len(set(sample)) * 5 > len(sample) or length >= 6
    is_listed = any(LIST_MARK in value for value in sample)
    return (
        length >= 3.5
        and is_varied
        and not is_listed
        and (capitalised < 0.6 * len(words) or (length >= 8 and bool(words)))
    )
