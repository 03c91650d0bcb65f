"""What occurs with a name or a topic, and the sentences that show it."""

import math
from bisect import bisect_right
from dataclasses import replace
from typing import Any

import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query.facets import value_counts
from hubbub.query.fields import NAMED_TYPES, NESTED, Field, mentions_only
from hubbub.query.hits import rows_at
from hubbub.query.matches import Matches, net_sentiment
from hubbub.query.request import between, one_of
from hubbub.query.results import NUMBER, TEXT, WHOLE, table_of, time_type
from hubbub.query.subjects import Subject
from hubbub.query.syntax import clause
from hubbub.query.words import fold_sql
from hubbub.table import Table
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
    rows: list[dict[str, Any]] = []
    fields = {}
    for wanted in dict.fromkeys(kind.replace(",", " ").split() if kind else KINDS):
        field = mentions_only(request, "group" if wanted in ("topic", "topics") else wanted)
        label = {"group": "topic"}.get(field.name, field.name)
        fields[label] = _beside(field, subject, within)
        if naming.totals.total:
            rows += [row | {"kind": label} for row in _ranked(matches, naming, field, fields[label], by, limit)]
    rows = sorted(rows, key=lambda row: (-row[by], -row["count"], row["kind"], row["folded"]))[:limit]
    for label, field in fields.items():
        if of_kind := [row for row in rows if row["kind"] == label]:
            _add_evidence(naming, field, of_kind, evidence)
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


def _ranked(
    matches: Matches, naming: Matches, field: Field, beside: Field, by: str, limit: int
) -> list[dict[str, Any]]:
    """Strength is normalised pointwise mutual information, from -1 to 1, shrunk where the count is small."""
    total, with_subject = matches.totals.total, naming.totals.total
    information = f"log(count * {total / with_subject!r} / greatest(anywhere, count))"
    strength = f"if(count >= {total}, 0, {information} / ({math.log(total)!r} - log(count)) * count / (count + 1))"
    anywhere = value_counts(matches, field.coded or field)
    rows = matches.request.rows(
        f"SELECT *, {strength} AS strength FROM ({value_counts(naming, beside)}) AS here LEFT ANY JOIN "
        f"(SELECT folded, count AS anywhere FROM ({anywhere})) AS there USING folded "
        f"ORDER BY {by} DESC, count DESC, folded LIMIT {limit}"
    )
    return [row | {"sentiment": net_sentiment(row), "clause": clause(field.name, row["value"])} for row in rows]


def _add_evidence(naming: Matches, field: Field, rows: list[dict[str, Any]], most: int) -> None:
    request, element = naming.request, _element(field)
    spot = "fact_sentence_text" if element == "fact" else f"{element}_start"
    keyed = (
        f"SELECT {field.key} AS key, id, type, time, unit, {element}_sentence AS sentence, {spot} AS spot "
        f"FROM {naming.rows} {field.array_join(f'{element}_sentence', spot)} WHERE {field.keep}"
    )
    wanted = request.bind([row["folded"] for row in rows])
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


def _sentence(signal: dict[str, str], mention: dict[str, Any]) -> str:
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
