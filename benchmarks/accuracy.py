"""Scores hubbub and its peers on the same labelled texts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.labelled import Row, read_rows
from benchmarks.labellers import LABELLERS, Result, label_with_hubbub
from benchmarks.scores import accuracy, f1, macro_f1, macro_recall, span_f1

Measure = Callable[[list[Row], list[Result]], float]
_NAMES = ("person", "organization", "place")


def _label(result: Result) -> str | None:
    return result["sentiment"] and result["sentiment"]["label"]


def _labels(measure: Callable[..., float], read: Callable[[Result], Any] = _label) -> Measure:
    return lambda rows, results: measure([row["label"] for row in rows], [read(result) for result in results])


def _per_company(rows: list[Row], results: list[Result]) -> float:
    """The label of the entity or topic found at the company's place; failing that, of the whole text."""
    wanted, found = [], []
    for row, result in zip(rows, results, strict=True):
        mentions = result.get("entities", []) + result.get("topics", [])
        for mark in row["targets"]:
            there = [one["sentiment"] for one in mentions if one["start"] < mark["end"] and one["end"] > mark["start"]]
            wanted.append(mark["label"])
            found.append(there[0] if there else _label(result))
    return accuracy(wanted, found)


def _names(rows: list[Row], results: list[Result]) -> float:
    def spans(text: str, marks: list[Row]) -> set[tuple[int, int, str]]:
        return {
            (mark["start"] + (text[mark["start"]] == "#"), mark["end"], mark["type"])
            for mark in marks
            if mark["type"] in _NAMES and "@" not in text[max(0, mark["start"] - 1) : mark["start"] + 1]
        }

    found = [spans(row["text"], result["entities"]) for row, result in zip(rows, results, strict=True)]
    return span_f1([spans(row["text"], row["entities"]) for row in rows], found)


def _pairs(rows: list[Row], results: list[Result]) -> float:
    wanted = [{(mark["start"], mark["end"], mark["label"]) for mark in row["targets"]} for row in rows]
    return span_f1(wanted, [{(one["start"], one["end"], one["sentiment"]) for one in own["topics"]} for own in results])


def _language(rows: list[Row], results: list[Result]) -> float:
    return accuracy([row["lang"] for row in rows], [result["lang"] for result in results])


@dataclass(frozen=True)
class Task:
    title: str
    target: int
    # The key of a result that the task reads. A labeller without it has no score.
    needs: str
    measure: Measure
    sets: tuple[str, ...]


_IRONY = _labels(f1, lambda result: result["sarcastic"])
_COMPLAINT = _labels(macro_f1, lambda result: "complaint" in result["intents"])
TASKS = (
    Task(
        "Sentiment: TweetEval, macro recall", 72, "sentiment", _labels(macro_recall), ("sentiment/tweeteval_sentiment",)
    ),
    Task("Sentiment: UMSAB Spanish, macro F1", 65, "sentiment", _labels(macro_f1), ("sentiment/xlmt_es",)),
    Task("Sentiment: UMSAB Portuguese, macro F1", 70, "sentiment", _labels(macro_f1), ("sentiment/xlmt_pt",)),
    Task("Financial posts, macro F1", 82, "sentiment", _labels(macro_f1), ("sentiment/twitter_financial_news",)),
    Task(
        "Financial news: PhraseBank, macro F1", 75, "sentiment", _labels(macro_f1), ("sentiment/financial_phrasebank",)
    ),
    Task("Per company: SEntFiN, accuracy", 88, "sentiment", _per_company, ("aspects/sentfin",)),
    Task("Names: WNUT17, span F1", 63, "entities", _names, ("entities/wnut17",)),
    Task("Names: BTC, span F1", 68, "entities", _names, ("entities/btc",)),
    Task("Names: Bosque, span F1", 84, "entities", _names, ("entities/uner_pt_bosque",)),
    Task("Topic and sentiment: M-ABSA English, F1", 56, "topics", _pairs, ("aspects/mabsa_en",)),
    Task("Topic and sentiment: M-ABSA Spanish, F1", 56, "topics", _pairs, ("aspects/mabsa_es",)),
    Task("Topic and sentiment: M-ABSA Portuguese, F1", 56, "topics", _pairs, ("aspects/mabsa_pt",)),
    Task("Unseen: SemEval laptops, F1", 45, "topics", _pairs, ("aspects/semeval14_laptop",)),
    Task("Unseen: SemEval restaurants, F1", 67, "topics", _pairs, ("aspects/semeval14_restaurant",)),
    Task("Unseen: SemEval Spanish restaurants, F1", 50, "topics", _pairs, ("aspects/semeval16_restaurant_es",)),
    Task("Irony: TweetEval without its tags, F1", 65, "sarcastic", _IRONY, ("irony/tweeteval_irony",)),
    Task("Irony: iSarcasmEval, F1", 40, "sarcastic", _IRONY, ("irony/isarcasmeval_en",)),
    Task("Complaints, macro F1", 85, "intents", _COMPLAINT, ("intent/complaints",)),
    Task("Language, accuracy", 95, "lang", _language, ("sentiment/xlmt_en", "sentiment/xlmt_es", "sentiment/xlmt_pt")),
)


def _rows(data: Path, task: Task, split: str, limit: int | None) -> list[Row]:
    rows = []
    for name in task.sets:
        own = [row | {"text": row.get("text_no_tags", row["text"])} for row in read_rows(data, name, split)]
        rows += own[:: max(1, len(own) // limit)] if limit else own
    return rows


def print_table(data: Path, split: str, limit: int | None, systems: list[str], model: Path | None = None) -> None:
    rows = {task: found for task in TASKS if (found := _rows(data, task, split, limit))}
    cells: dict[Task, list[str]] = {task: [] for task in rows}
    for system in systems:
        labeller = LABELLERS[system]
        tasks = [task for task in rows if task.needs in labeller.gives]
        texts = list(dict.fromkeys(row["text"] for task in tasks for row in rows[task]))
        results = label_with_hubbub(texts, system == "fast", model) if model else labeller.label(texts)
        result_of = dict(zip(texts, results, strict=True))
        for task, own in rows.items():
            scored = task in tasks
            cells[task].append(f"{task.measure(own, [result_of[row['text']] for row in own]):.1f}" if scored else "")
    print("| " + " | ".join(["Task", "Target", *(LABELLERS[system].title for system in systems)]) + " |")
    print("|---" * (len(systems) + 2) + "|")
    for task, own in cells.items():
        print("| " + " | ".join([task.title, str(task.target), *own]) + " |")


def main(
    data: Annotated[Path, typer.Option(exists=True, help="Folder of labelled sets.")],
    split: str = "test",
    limit: Annotated[int | None, typer.Option(help="About this many rows of each set.")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"Any of: {', '.join(LABELLERS)}.")] = None,
) -> None:
    print_table(data, split, limit, only or list(LABELLERS))


if __name__ == "__main__":
    typer.run(main)
