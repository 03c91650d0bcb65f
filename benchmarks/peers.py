"""`hubbub analyze` beside the tools that people chain today, as whole processes on every core.

Sentiment and irony use RoBERTa-base with untrained heads: the architecture of the usual models, and so their speed.
"""

import json
import os
import sys
import tempfile
import textwrap
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.labellers import NER_MODEL, label_with_bert, label_with_spacy, label_with_vader, through_pipeline
from benchmarks.processes import HUBBUB, measure

_CLASSIFIER = "FacebookAI/roberta-base"
_CORES = os.cpu_count() or 1
# Characters. A transformer cannot read a whole article at once, and is faster on short parts.
_PASSAGE = 400
# Title, command, hubbub's options, and how many times the base size it reads, so that every run is long enough.
_PEERS = (
    ("Three transformers pipelines", "pipelines", (), 1),
    ("The same three as int8 ONNX", "int8", (), 3),
    ("spaCy small and VADER", "spacy", ("--fast",), 10),
)
app = typer.Typer(add_completion=False)


def _texts(file: Path) -> list[str]:
    return [json.loads(line)["text"] for line in file.read_text().splitlines()]


def _passages(file: Path) -> list[str]:
    return [passage for text in _texts(file) for passage in textwrap.wrap(text, _PASSAGE)]


def _on_every_core(work: Callable[[list[str]], None], texts: list[str]) -> None:
    with ProcessPoolExecutor(_CORES) as pool:
        list(pool.map(work, [texts[start::_CORES] for start in range(_CORES)]))


@app.command(hidden=True)
def pipelines(file: Path) -> None:
    import transformers

    transformers.logging.set_verbosity_error()
    passages = _passages(file)
    for _task in ("sentiment", "irony"):
        through_pipeline(transformers.pipeline("text-classification", _CLASSIFIER), passages)
    label_with_bert(passages)


def _three_in_int8(folder: Path, texts: list[str]) -> None:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name in ("classifier", "classifier", "names"):
        # The peer too is spared the slow kernel.
        session = onnxruntime.InferenceSession(
            folder / name / "int8.onnx", options, disabled_optimizers=["SkipLayerNormFusion"]
        )
        encoded = Tokenizer.from_file(str(folder / name / "tokenizer.json")).encode_batch(texts)
        for _, same_length in groupby(sorted((one.ids for one in encoded), key=len), len):
            ids = np.array(list(same_length))
            for start in range(0, len(ids), 16):
                session.run(None, {"ids": ids[start : start + 16]})


@app.command(hidden=True)
def int8(file: Path) -> None:
    _on_every_core(partial(_three_in_int8, file.parent), _passages(file))


def _spacy_and_vader(texts: list[str]) -> None:
    label_with_spacy(texts)
    label_with_vader(texts)


@app.command(hidden=True)
def spacy(file: Path) -> None:
    _on_every_core(_spacy_and_vader, _texts(file))


def _export_int8(folder: Path) -> None:
    """The usual way: export, then dynamic quantization. The session fuses what it can."""
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    for name, source, kind in (
        ("classifier", _CLASSIFIER, transformers.AutoModelForSequenceClassification),
        ("names", NER_MODEL, transformers.AutoModelForTokenClassification),
    ):
        transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder / name)
        model, sample = kind.from_pretrained(source, attn_implementation="eager"), (torch.full((2, 9), 5),)
        shapes = {"input_names": ["ids"], "dynamic_axes": {"ids": {0: "texts", 1: "tokens"}}}
        torch.onnx.export(model, sample, folder / name / "float.onnx", dynamo=False, **shapes)
        quantize_dynamic(folder / name / "float.onnx", folder / name / "int8.onnx")


@app.command()
def compare(
    data: Annotated[Path, typer.Option(exists=True)],
    posts: int = 2000,
    articles: int = 50,
    only: Annotated[list[str] | None, typer.Option(help="Any of: pipelines, int8, spacy.")] = None,
) -> None:
    from benchmarks.ingest import real_posts
    from benchmarks.samples import stories

    peers = [peer for peer in _PEERS if not only or peer[1] in only]
    most = max(times for *_, times in peers)
    inputs = {
        "posts": (posts, real_posts(data / "data", posts * most)),
        "articles": (articles, [story.text for story in islice(stories(data), articles * most)]),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "texts.jsonl"
        if not only or "int8" in only:
            _export_int8(folder)
        print("| Peer | Texts | Its seconds | hubbub | Its seconds | Ratio |\n|---|---|--:|---|--:|--:|")
        for title, command, options, times in peers:
            for kind, (size, texts) in inputs.items():
                if chosen := texts[: size * times]:
                    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in chosen))
                    own = measure(*HUBBUB, "-w", folder, "analyze", "--input", file, *options).seconds
                    theirs = measure(sys.executable, "-m", "benchmarks.peers", command, file).seconds
                    ours = f"`{' '.join(['analyze', *options])}` | {own:.1f} | {theirs / own:.1f}x"
                    print(f"| {title} | {len(chosen):,} {kind} | {theirs:.1f} | {ours} |", flush=True)


if __name__ == "__main__":
    app()
