"""One command for each stage of the recipe: `python -m training --help`."""

import logging
from pathlib import Path
from typing import Annotated

import torch
import typer
from safetensors.torch import load_file

from hubbub.text.heads import LANGUAGES
from training import calibration, filling, labelling, preparing
from training.batches import DEVICE, Corpus, encode_shards
from training.export import write_model
from training.fit import Schedule, fit
from training.goals import Goals
from training.network import Network, exit_depths
from training.pretrained import cut_vocabulary, is_finished, load_weights, save_run
from training.shards import find_shards, read_shard

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Data = Annotated[Path, typer.Option(exists=True, file_okay=False, help="Folder of labelled sets.")]
Work = Annotated[Path, typer.Option(file_okay=False, help="Folder of prepared texts, outside the repository.")]
Run = Annotated[Path, typer.Argument(help="A run's folder, outside the repository. A stopped run resumes.")]
Base = Annotated[str, typer.Option(help="A hub name, a run, a model's folder, or `bundled`.")]
Languages = Annotated[list[str] | None, typer.Option("--language", help="Only texts in this language.")]
ModelFolder = Annotated[Path, typer.Argument(help="A folder with model.onnx.")]
_ON_GPU = DEVICE.type == "cuda"
_READ_TOGETHER = 32_768 if _ON_GPU else 1024


@app.command()
def prepare(data: Data, work: Work, invented: Annotated[bool, typer.Option(help="Add ours.")] = True) -> None:
    """Write the labelled texts under one set of conventions, and the texts and variants for teachers to label."""
    preparing.prepare(data, work, invented)


@app.command()
def cut(run: Run, work: Work, base: Base, vocabulary: int = 31_000) -> None:
    """Keep only the most useful pieces of a multilingual model's vocabulary."""
    # Spanish and Portuguese are a small part of the texts, and would otherwise lose their pieces.
    shards = find_shards(work / "pool", ["en", *["es", "pt"] * 4])
    forms = (form for shard in shards for text in read_shard(shard) for form in text)
    save_run(run, *cut_vocabulary(*load_weights(base), forms, vocabulary))


@app.command()
def fill(work: Work, base: Base, languages: Languages = None) -> None:
    """Have a pretrained RoBERTa or XLM-R fill the gaps in the variants."""
    filling.fill(base, find_shards(work / "gapped", languages or LANGUAGES), work / "pool", _READ_TOGETHER)


@app.command()
def teacher(
    run: Run,
    work: Work,
    base: Base,
    languages: Languages = None,
    steps: int = 3000,
    batch_tokens: int = 6144 if _ON_GPU else 1024,
    rate: float = 3e-5,
    seed: int = 1,
) -> None:
    """Fine-tune a teacher on the labelled texts."""
    if not is_finished(run):
        shards = find_shards(work / "gold", languages or LANGUAGES)
        _train(run, base, shards, [], Schedule(steps, batch_tokens, rate, on_grid=False, seed=seed), [], dropout=0.1)


@app.command()
def label(run: Run, work: Work, languages: Languages = None) -> None:
    """Have a teacher label the pool."""
    labelling.label(run, find_shards(work / "pool", languages or LANGUAGES), _READ_TOGETHER)


@app.command()
def distil(
    run: Run,
    work: Work,
    base: Base,
    teachers: Annotated[list[Path] | None, typer.Option("--teacher", help="A teacher's run, with labels.")] = None,
    exits: Annotated[list[int] | None, typer.Option("--exit", help="A layer for an early exit; 4 if none.")] = None,
    steps: int = 3000,
    batch_tokens: int = 24_576 if _ON_GPU else 2048,
    rate: float = 2e-4,
    grid: Annotated[bool, typer.Option(help="Round as the int8 model will; slow on a CPU.")] = _ON_GPU,
    seed: int = 1,
) -> None:
    """Train the student on the teachers' labels or, with no teacher, on the labelled texts."""
    if not is_finished(run):
        pool = labelling.labelled_shards(teachers or [], find_shards(work / "pool", LANGUAGES))
        shards = pool if teachers else find_shards(work / "gold", LANGUAGES)
        _train(run, base, shards, teachers or [], Schedule(steps, batch_tokens, rate, grid, seed), exits or [4])


def _train(
    run: Path,
    base: str,
    shards: list[Path],
    teachers: list[Path],
    schedule: Schedule,
    exits: list[int],
    dropout: float = 0.0,
) -> None:
    torch.manual_seed(schedule.seed)
    weights, tokenizer = load_weights(base)
    corpus = Corpus.joined(list(encode_shards(shards, tokenizer)))
    goals = labelling.soft_goals(teachers, shards) if teachers else _gold_goals(shards)
    network = Network(weights, exits, dropout)
    fit(network, corpus, goals, schedule, run)
    save_run(run, network.state_dict(), tokenizer)


def _gold_goals(shards: list[Path]) -> Goals:
    parts = [load_file(shard.with_suffix(".safetensors"), str(DEVICE)) for shard in shards]
    return Goals(
        *(torch.cat([part[name] for part in parts]) for name in ("messages", "words", "repeats", "log_priors"))
    )


@app.command()
def blend(run: Run, first: str, second: str, share: Annotated[float, typer.Option(help="Of the first.")] = 0.5) -> None:
    """Average the weights of two runs, one of which grew from the other. The blend is often better than either."""
    (weights, tokenizer), (others, _) = load_weights(first), load_weights(second)
    save_run(run, {name: share * value + (1 - share) * others[name] for name, value in weights.items()}, tokenizer)


@app.command()
def export(
    run: Run,
    model: ModelFolder,
    name: Annotated[str, typer.Option(help="Recorded on each row.")],
    early_exit: Annotated[int | None, typer.Option("--exit", help="The layer for --fast; the first if none.")] = None,
) -> None:
    """Write a run's weights as an int8 model."""
    weights, tokenizer = load_weights(str(run))
    write_model(weights, tokenizer, model, name, early_exit or exit_depths(weights)[0])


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
