"""What occurs with a name or a topic, and the sentences that show it."""

import math
from bisect import bisect_right
from dataclasses import replace

import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query.copying import from_a_copy
from hubbub.query.counting import Together, only_values, value_counts
from hubbub.query.field import NESTED, Field
from hubbub.query.fields import NAMED_TYPES, mentions_only
from hubbub.query.hits import rows_at
from hubbub.query.matches import Matches, net_sentiment
from hubbub.query.request import between, one_of
from hubbub.query.results import NUMBER, TEXT, WHOLE, table_of, time_type
from hubbub.query.subjects import Subject
from hubbub.query.syntax import clause
from hubbub.query.words import fold_sql
from hubbub.table import Row, Table
from hubbub.text.sentences import split_sentences
from hubbub.text.words import split_words

KINDS = ("group", *NAMED_TYPES, "fact")
SCOPES = ("sentence", "paragraph", "document")
_LONGEST_SENTENCE = 600


def related(matches: Matches, name: str, kind: str | None, within: str, by: str, limit: int, evidence: int) -> Table:
    one_of("within", within, SCOPES)
    one_of("by", by, ("count", "strength"))
    between("limit", limit, 1, 1000)
    between("evidence", evidence, 0, 20)
    request = matches.request
    subject = Subject.of(request, name)
    naming = matches.where(subject.condition)
    wanted = kind.replace(",", " ").split() if kind else KINDS
    groups = Together.groups(mentions_only(request, "group" if one in ("topic", "topics") else one) for one in wanted)
    beside = [_beside(together.field, subject, within) for together in groups]

    def work(naming: Matches) -> list[Row]:
        rows = [
            row | {"group": number}
            for number, together in enumerate(groups)
            for row in _ranked(naming, together, beside[number], limit if by == "count" else None)
        ]
        rows = _best(rows, "count", limit) if by == "count" else rows
        for number, together in enumerate(groups):
            _add_strength(matches, naming, together.field, [row for row in rows if row["group"] == number])
        rows = _best(rows, by, limit)
        for number, field in enumerate(beside):
            _add_evidence(naming, field, [row for row in rows if row["group"] == number], evidence)
        return rows

    uses = [f"{one.key} {one.keep} {one.array_join(*_spots(one))}" for one in beside]
    rows = from_a_copy(naming, " ".join(["id type", *uses]), work) if naming.totals.total else []
    sentences = pa.list_(pa.struct({"id": TEXT, "time": time_type(request.zone), "sentence": TEXT}))
    columns = {"kind": TEXT, "value": TEXT, "count": WHOLE, "strength": NUMBER, "sentiment": NUMBER}
    return table_of(rows, columns | {"clause": TEXT, "evidence": sentences}, naming.about(within=within))


def _element(field: Field) -> str:
    if not field.element:
        raise UsageError(f"{field.name} is not something that a text mentions. Use `top` to rank it.")
    return field.element


def _beside(field: Field, subject: Subject, within: str) -> Field:
    """The field, cut down to its elements near a mention of the subject."""
    element = _element(field)
    keep = f"{field.keep} AND NOT {subject.is_it(field)}"
    if within == "document":
        return replace(field, keep=keep)
    near = f"arrayMap(place -> has({subject.places(within)}, place), `{NESTED[element]}.{within}`)"
    return replace(field, items={"item": near}, keep=f"{keep} AND item")


def _ranked(naming: Matches, together: Together, beside: Field, limit: int | None) -> list[Row]:
    first = f"ORDER BY count DESC, folded LIMIT {limit} BY part" if limit else ""
    rows = naming.request.rows(f"SELECT *, {together.part} AS part FROM ({value_counts(naming, beside)}) {first}")
    for row in rows:
        name, value = together.fields[row["part"]].name, together.value(row)
        row |= {"kind": "topic" if name == "group" else name, "value": value}
        row |= {"sentiment": net_sentiment(row), "clause": clause(name, value)}
    return rows


def _best(rows: list[Row], by: str, limit: int) -> list[Row]:
    return sorted(rows, key=lambda row: (-row[by], -row["count"], row["kind"], row["folded"]))[:limit]


def _add_strength(matches: Matches, naming: Matches, field: Field, rows: list[Row]) -> None:
    """Normalised pointwise mutual information, from -1 to 1, shrunk where the count is small."""
    if not rows:
        return
    request, total = matches.request, matches.totals.total
    counts = value_counts(matches, only_values(request, field.toneless, [row["folded"] for row in rows]))
    anywhere = dict(zip(*request.ask(f"SELECT folded, count FROM ({counts})").to_pydict().values(), strict=True))
    for row in rows:
        count = row["count"]
        information = math.log(count * total / naming.totals.total / max(anywhere.get(row["folded"], 0), count))
        row["strength"] = information / math.log(total / count) * count / (count + 1) if count < total else 0.0


def _spots(field: Field) -> tuple[str, str]:
    """An element's sentence, and its offset or, for a fact, that sentence's text."""
    element = _element(field)
    return f"{element}_sentence", "fact_sentence_text" if element == "fact" else f"{element}_start"


def _add_evidence(naming: Matches, field: Field, rows: list[Row], most: int) -> None:
    if not rows:
        return
    request, folded, (sentence, spot) = naming.request, [row["folded"] for row in rows], _spots(field)
    field = only_values(request, field, folded)
    keyed = (
        f"SELECT {field.key} AS key, id, type, time, unit, {sentence} AS sentence, {spot} AS spot "
        f"FROM {naming.rows} {field.array_join(sentence, spot)} WHERE {field.keep}"
    )
    wanted = request.bind(folded)
    found = request.rows(
        "SELECT * REPLACE toUnixTimestamp64Micro(time) AS time FROM "
        f"(SELECT *, {fold_sql('value')} AS folded FROM ({field.values_of(keyed)}) WHERE folded IN {wanted} "
        "ORDER BY time DESC, id, sentence LIMIT 1 BY folded, if(unit = 0, id, toString(unit))) "
        f"ORDER BY time DESC, id LIMIT {most} BY folded"
    )
    texts = {row["id"]: row for row in request.rows(f"SELECT id, title, text FROM {rows_at(request, found)}")}
    for row in rows:
        row["evidence"] = [
            {"id": one["id"], "time": one["time"], "sentence": _sentence(texts[one["id"]], one)}
            for one in found
            if one["folded"] == row["folded"] and one["id"] in texts
        ]


def _sentence(signal: dict[str, str], mention: Row) -> str:
    text, spot = signal["text"], mention["spot"]
    if isinstance(spot, str):
        return spot
    if mention["sentence"] < 0 or not text.strip():
        return signal["title"] or text[:_LONGEST_SENTENCE]
    words = split_words(text)
    spans = [(words[one.first][0], words[one.stop - 1][1]) for one in split_sentences(text, words)]
    start, end = spans[max(0, bisect_right(spans, (spot, len(text))) - 1)]
    start = max(start, spot - _LONGEST_SENTENCE // 2)
    return text[start : min(end, start + _LONGEST_SENTENCE)]
