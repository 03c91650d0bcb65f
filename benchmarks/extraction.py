"""How well, and how fast, article text is told from the rest of a page.

    python -m benchmarks.extraction --data FOLDER

FOLDER is a copy of scrapinghub/article-extraction-benchmark: `ground-truth.json` and `html/*.html.gz`.
The score is that benchmark's: precision and recall of four-word shingles, averaged over pages.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import trafilatura

from hubbub.sources.documents.html import page_signal

EXTRACTORS = {
    "hubbub": lambda page: page_signal(page, "benchmark").text,
    "trafilatura": lambda page: trafilatura.extract_with_metadata(page, include_comments=False).raw_text,
}


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(len(words) - 3, bool(words))))


def overlap(found, truth):
    """Precision and recall on one page."""
    found, truth = shingles(found), shingles(truth)
    common = (found & truth).total()
    return common / (found.total() or 1), common / (truth.total() or 1)


def load_pages(folder, limit=None):
    truths = json.loads((folder / "ground-truth.json").read_bytes())
    return [
        (gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes()), truths[name]["articleBody"])
        for name in sorted(truths)[:limit]
    ]


def score(texts, pages):
    pairs = [overlap(text, truth) for text, (_, truth) in zip(texts, pages, strict=True)]
    precision, recall = (mean(column) for column in zip(*pairs, strict=True))
    return precision, recall, 2 * precision * recall / (precision + recall)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--pages", type=int, help="use only this many pages")
    arguments = parser.parse_args()
    pages = load_pages(arguments.data, arguments.pages)
    print("| Extractor | Pages | Precision | Recall | F1 | Pages a second |\n|---|--:|--:|--:|--:|--:|")
    for name, extract in EXTRACTORS.items():
        extract(pages[0][0])
        started = time.process_time()
        texts = [extract(page) for page, _ in pages]
        rate = len(pages) / (time.process_time() - started)
        figures = " | ".join(f"{figure:.3f}" for figure in score(texts, pages))
        print(f"| {name} | {len(pages)} | {figures} | {rate:.0f} |")


if __name__ == "__main__":
    main()
