"""Builds the word lists from SCOWL's English dictionaries and pyspellchecker's word counts.

apt-get install wamerican wbritish && pip install pyspellchecker && python -m recipes.words
"""

import argparse
import gzip
import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from hubbub.resolve.spelling import DATA, folded

KEPT = {"es": 90_000, "pt": 50_000}


def counts(language: str) -> dict[str, int]:
    return json.loads(gzip.decompress((files("spellchecker") / f"resources/{language}.json.gz").read_bytes()))


def write(name: str, words: Iterable[str], count: dict[str, int], limit: int | None = None) -> None:
    ranked = sorted(words, key=lambda word: (-count.get(word, 0), word))[:limit]
    lines = dict.fromkeys(folded(word) for word in ranked if word.isalpha())
    (DATA / f"words-{name}.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dictionaries", type=Path, default=Path("/usr/share/dict"))
    folder = parser.parse_args().dictionaries
    english = {
        word for name in ("american-english", "british-english") for word in (folder / name).read_text("utf-8").split()
    }
    write("en", (word for word in english if word.islower()), counts("en"))
    write("names", (word for word in english if not word.islower()), {})
    for language, limit in KEPT.items():
        count = counts(language)
        write(language, count, count, limit)


if __name__ == "__main__":
    main()
