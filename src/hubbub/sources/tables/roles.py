"""Finds the columns that hold the time, the text, the id and so on, by their names and samples."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from hubbub.sources.tables import names
from hubbub.sources.tables.batches import LIST_MARK
from hubbub.sources.tables.columns import Column, is_prose, mean_words

Samples = dict[str, list[str]]

URL = re.compile(r"(?:https?://|www\.)\S+")
LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_]\w{2,4})?")


def _mostly(pattern: re.Pattern[str], sample: list[str]) -> bool:
    return sum(bool(pattern.fullmatch(value)) for value in sample) * 2 > len(sample)


def _is_listed(sample: list[str]) -> bool:
    return any(LIST_MARK in value for value in sample)


def find_named(role: str, strings: Samples) -> str | None:
    """For the url, author, language and title."""
    shape = {"url": URL, "lang": LANGUAGE}.get(role)
    ranked = [
        (rank, name)
        for name, sample in strings.items()
        if (rank := names.rank(role, name)) is not None
        and (_mostly(shape, sample) if shape else not _is_listed(sample))
    ]
    return min(ranked)[1] if ranked else None


def find_text(strings: Samples) -> str | None:
    choices = []
    for name, sample in strings.items():
        rank, prose, words = names.text_rank(name), is_prose(sample), mean_words(sample)
        if rank is not None and not _mostly(URL, sample) and not _is_listed(sample):
            # `notes` or `answer` may hold no more than `ok` and `yes`.
            if prose or rank <= names.RANKS["text"]["msg"] or words >= 2:
                choices.append((0 if prose or rank < 3 else 2, rank, -words, name))
        elif prose and not names.LABEL_WORDS.search(name):
            choices.append((1, 0, -words, name))
    return min(choices)[-1] if choices else None


def find_location(numbers: list[str]) -> tuple[str, str] | None:
    for lat in sorted(numbers, key=lambda name: (len(name), name)):
        for word in filter(lat.endswith, names.RANKS["lat"]):
            for lon in (lat.removesuffix(word) + other for other in names.RANKS["lon"]):
                if lon in numbers:
                    return lat, lon
    return None


def find_times(samples: Samples, columns: Mapping[str, Column]) -> list[tuple[int, str]]:
    """With their ranks, the likeliest first."""
    ranked = sorted((names.time_rank(name), name) for name in samples if columns[name].kind == "time")
    return [(rank, name) for rank, name in ranked if rank < names.FOREIGN_TIME]


def with_clock(date: str, columns: Mapping[str, Column]) -> list[str]:
    """A date's column, and the one beside it that holds the time of day."""
    partners = (*sorted(names.CLOCK_NAMES), "time_of_day") if names.rank("time", date) is not None else ()
    for name in (date.replace("date", "time"), *partners):
        if name in columns and columns[name].kind == "clock":
            return [date, name]
    return [date]


def find_ids(values: Mapping[str, pa.Array], subject: str, is_sample_fair: bool) -> list[str]:
    """`id`; else `ticket_id` in a table of tickets; else any such column that never repeats."""
    if named := [(rank, name) for name in values if (rank := names.rank("id", name)) is not None]:
        return [min(named)[1]]
    ids = [name for name in values if name.endswith("id") and names.CODE_WORDS.search(name)]
    distinct = [name for name in ids if pc.count_distinct(values[name]).as_py() == len(values[name])]
    subjects = {word.removesuffix("s") for word in names.field_name(subject).split("_")}
    own = [name for name in distinct if name.removesuffix("id").rstrip("_") in subjects]
    if len(own) == 1 or not is_sample_fair:
        return own
    return [name for name in distinct if not names.OWNER_WORDS.search(name)]
