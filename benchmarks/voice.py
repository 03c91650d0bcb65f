"""Precision and recall of intents and of noise, on model-labelled samples of real posts.

    python -m benchmarks.voice --data FOLDER [--size ROWS]

FOLDER holds `data/intent` and `corpora/posts`. docs/opinions.md describes the samples.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.labelled import rows
from benchmarks.samples import LABELS, Score, print_scores, signals, text_hash
from hubbub import Workspace

_POSTS = ("cashtag-tweets", "twitter-v1.1/sample-stream", "twitter-v1.1/filter-stream")
_NOISE_SETS = {"cashtags": "Cashtag tweets", "stream": "Tweet streams"}


def with_texts(name, texts):
    by_hash = {text_hash(text): text for text in texts}
    return [row | {"text": by_hash[row["hash"]]} for row in rows(LABELS / f"{name}.test.jsonl")]


def score_all(data, size, workspace):
    def analysed(sample):
        return zip(sample[:size], workspace.analyze_many(row["text"] for row in sample[:size]), strict=True)

    scores = defaultdict(Score)
    complaints = {split: rows(data / f"data/intent/complaints.{split}.jsonl.gz") for split in ("dev", "test")}
    for row, analysis in analysed(complaints["test"]):
        scores["Complaints test split", "complaint"].add(
            [True] * ("complaint" in analysis.intents), [True] * row["label"]
        )
        if row["label"]:
            scores["Complaints test split", "complaint kept in view"].add([True] * (not analysis.noise), [True])
    tweets = [row["text"] for split in complaints.values() for row in split]
    for row, analysis in analysed(with_texts("posts-intents", tweets)):
        for intent in ("question", "request", "praise", "threat_to_leave"):
            found, wanted = intent in analysis.intents, intent in row["intents"]
            scores["Tweets to companies", intent].add([intent] * found, [intent] * wanted)
    posts = signals(*(data / "corpora/posts" / name for name in _POSTS))
    for row, analysis in analysed(with_texts("posts-noise", (post.text for post in posts))):
        for name in (_NOISE_SETS[row["from"]], "Both"):
            scores[name, "noise"].add([True] * bool(analysis.noise), [True] * row["spam"])
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--size", type=int, help="rows of each sample; default: all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        print_scores(score_all(options.data, options.size, workspace))


if __name__ == "__main__":
    main()
