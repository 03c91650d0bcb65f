"""`hubbub analyze` beside the tools that people chain today, as whole processes on every core.

Sentiment and irony use RoBERTa-base with untrained heads: the architecture of the usual models, and so their speed.
"""

import json
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.labellers import NER_MODEL, label_with_bert, label_with_spacy, label_with_vader, through_pipeline
from benchmarks.processes import HUBBUB, measure

_CLASSIFIER = "FacebookAI/roberta-base"
_CORES = os.cpu_count() or 1
app = typer.Typer(add_completion=False)


def _texts(file: Path) -> list[str]:
    return [json.loads(line)["text"] for line in file.read_text().splitlines()]


@app.command(hidden=True)
def pipelines(file: Path) -> None:
    import transformers

    transformers.logging.set_verbosity_error()
    for _task in ("sentiment", "irony"):
        through_pipeline(transformers.pipeline("text-classification", _CLASSIFIER, truncation=True), _texts(file))
    label_with_bert(_texts(file))


@app.command(hidden=True)
def int8(file: Path) -> None:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    for name in ("classifier", "classifier", "names"):
        session = onnxruntime.InferenceSession(file.parent / name / "model.onnx")
        tokenizer = Tokenizer.from_file(str(file.parent / name / "tokenizer.json"))
        tokenizer.enable_truncation(128)
        for _, same_length in groupby(sorted((one.ids for one in tokenizer.encode_batch(_texts(file))), key=len), len):
            ids = np.array(list(same_length))
            for start in range(0, len(ids), 32):
                session.run(None, {"ids": ids[start : start + 32], "fast": np.array(False)})


def _spacy_and_vader(texts: list[str]) -> int:
    return len(label_with_spacy(texts) + label_with_vader(texts))


@app.command(hidden=True)
def spacy(file: Path) -> None:
    texts = _texts(file)
    with ProcessPoolExecutor(_CORES) as pool:
        sum(pool.map(_spacy_and_vader, [texts[start::_CORES] for start in range(_CORES)]))


@app.command()
def compare(data: Annotated[Path, typer.Option(exists=True)], posts: int = 3000) -> None:
    from benchmarks.ingest import real_posts, write_posts
    from training.export import write_model
    from training.network import Network
    from training.pretrained import load_pretrained

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, model in (("classifier", _CLASSIFIER), ("names", NER_MODEL)):
            weights, tokenizer = load_pretrained(model)
            write_model(Network.shaped_like(weights).state_dict(), tokenizer, folder / part, part)
        file = write_posts(folder / "posts.jsonl", real_posts(data / "data", posts))
        analyze = (*HUBBUB, "-w", folder, "analyze", "--input", file)
        ours = {"`analyze`": measure(*analyze).seconds, "`analyze --fast`": measure(*analyze, "--fast").seconds}
        print(f"| Peer, on {posts:,} posts | Its seconds | hubbub | Its seconds | Ratio |\n|---|---|---|---|---|")
        for title, command, against in (
            ("Three transformers pipelines", "pipelines", "`analyze`"),
            ("The same three as int8 ONNX", "int8", "`analyze`"),
            ("spaCy small and VADER", "spacy", "`analyze --fast`"),
        ):
            theirs = measure(sys.executable, "-m", "benchmarks.peers", command, file).seconds
            own = ours[against]
            print(f"| {title} | {theirs:.1f} | {against} | {own:.1f} | {theirs / own:.1f}x |", flush=True)


if __name__ == "__main__":
    app()
