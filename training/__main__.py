"""One command for each stage of the recipe: `python -m training --help`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from training.examples import Example, read_rows
from training.fit import Schedule, fit
from training.gold import load_examples
from training.pretrained import cut_vocabulary, load_pretrained
from training.sets import UNLABELLED

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Data = Annotated[Path, typer.Option(exists=True, file_okay=False, help="Folder of labelled sets.")]
Run = Annotated[Path, typer.Argument(help="Folder for this stage's output, outside the repository.")]


@app.command()
def teacher(
    run: Run, data: Data, base: str = "FacebookAI/roberta-base", steps: int = 1300, rate: float = 4e-5
) -> None:
    """Fine-tune a base-size teacher."""
    schedule = Schedule(steps, batch_tokens=1024, rate=rate, hold=0.2, exit_weight=0.0)
    fit(*load_pretrained(base), load_examples(data, "teacher"), schedule, run)


@app.command()
def distil(
    run: Run,
    data: Data,
    base: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    steps: int = 3000,
    rate: float = 2e-4,
    hold: float = 0.3,
    final_rate: float = 0.0,
    vocabulary: int = 31_000,
) -> None:
    """Train the student."""
    examples = load_examples(data, "student")
    unlabelled = [
        Example.of(row["text"], row["lang"], UNLABELLED) for row in read_rows(data, UNLABELLED, "train")
    ]
    # Spanish and Portuguese are a small part of the texts, and would otherwise lose their pieces.
    forms = (f for e in examples + unlabelled for f in e.forms * (1 if e.lang == "en" else 4))
    weights, tokenizer = cut_vocabulary(*load_pretrained(base), forms, vocabulary)
    fit(weights, tokenizer, examples, Schedule(steps, 2048, rate, hold, final_rate), run)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    app()
