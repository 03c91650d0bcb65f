"""One command for each stage of the recipe: `python -m training --help`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from tokenizers import Tokenizer

from hubbub.text.model import BUNDLED
from training import calibration, labelling
from training.export import read_back, write_model
from training.fit import Schedule, fit, load_run
from training.gold import load_examples
from training.invented import invented_examples
from training.pretrained import cut_vocabulary, load_pretrained

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Data = Annotated[Path, typer.Option(exists=True, file_okay=False, help="Folder of labelled sets.")]
Run = Annotated[Path, typer.Argument(help="A run's folder, outside the repository. A stopped run resumes.")]
ModelFolder = Annotated[Path, typer.Argument(help="A folder with model.onnx.")]
_STUDENT_BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@app.command()
def teacher(run: Run, data: Data, base: str = "FacebookAI/roberta-base", steps: int = 1300, rate: float = 4e-5) -> None:
    """Fine-tune a base-size teacher."""
    schedule = Schedule(steps, batch_tokens=1024, rate=rate, hold=0.2, exit_weight=0.0)
    fit(*load_pretrained(base), load_examples(data, "teacher"), schedule, run)


@app.command()
def label(run: Run, data: Data, limit: Annotated[int | None, typer.Option(help="At most this many.")] = None) -> None:
    """Have a teacher label texts."""
    labelling.label(run, data, limit)


@app.command()
def distil(
    run: Run,
    data: Data,
    base: Annotated[str, typer.Option(help="A hub name, a run, a model's folder, or `bundled`.")] = _STUDENT_BASE,
    teachers: Annotated[list[Path] | None, typer.Option("--teacher", help="A teacher's run, with labels.")] = None,
    invented: Annotated[bool, typer.Option(help="Add the invented phrases.")] = True,
    steps: int = 3000,
    batch_tokens: int = 2048,
    rate: float = 2e-4,
    hold: Annotated[float, typer.Option(help="Share of the steps before the rate falls.")] = 0.3,
    final_rate: Annotated[float, typer.Option(help="Share of the rate left at the end.")] = 0.0,
    vocabulary: int = 31_000,
    seed: int = 1,
) -> None:
    """Train the student, on gold labels and any teachers' labels."""
    examples, unlabelled = load_examples(data, "student"), labelling.unlabelled_examples(data)
    start = BUNDLED if base == "bundled" else Path(base)
    if (start / "model.onnx").exists():
        weights, tokenizer = read_back(start / "model.onnx"), Tokenizer.from_file(str(start / "tokenizer.json"))
    elif (start / "weights.safetensors").exists():
        weights, tokenizer = load_run(start)
    else:
        # Spanish and Portuguese are a small part of the texts, and would otherwise lose their pieces.
        texts = examples + unlabelled
        forms = (form for text in texts for form in text.forms * (1 if text.lang == "en" else 4))
        weights, tokenizer = cut_vocabulary(*load_pretrained(base), forms, vocabulary)
    examples = labelling.with_soft_labels(examples, unlabelled, teachers or []) + labelling.ordinary_posts(unlabelled)
    examples += invented_examples() if invented else []
    fit(weights, tokenizer, examples, Schedule(steps, batch_tokens, rate, hold, final_rate, seed=seed), run)


@app.command()
def export(run: Run, model: ModelFolder, name: Annotated[str, typer.Option(help="Recorded on each row.")]) -> None:
    """Write a run's weights as an int8 model."""
    write_model(*load_run(run), model, name)


@app.command()
def calibrate(
    model: ModelFolder, data: Data, limit: Annotated[int, typer.Option(help="Rows of a set.")] = 1000
) -> None:
    """Fit the int8 model's temperatures and thresholds on dev splits."""
    calibration.calibrate(model, data, limit)


@app.command()
def score(model: ModelFolder, data: Data, split: str = "dev", limit: int | None = None) -> None:
    """Score a model through `hubbub analyze`."""
    from benchmarks.accuracy import print_table

    print_table(data, split, limit, ["hubbub", "fast"], model)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    app()
