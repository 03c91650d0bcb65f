"""How many given place names are put within 161 km of where people placed them."""

import argparse
import gzip
import json
from pathlib import Path

from hubbub.resolve.places.namesakes import Mention, candidates, choose

SETS = {"lgl": "LGL", "geowebnews": "GeoWebNews", "trnews": "TR-News"}
NEAR_KM = 161


def score(data: Path, name: str, splits: list[str]) -> tuple[int, float, float]:
    """The number of names with known coordinates, and the shares right with and without context."""
    total = right = right_alone = 0
    for split in splits:
        for line in gzip.decompress((data / f"data/places/{name}.{split}.jsonl.gz").read_bytes()).splitlines():
            row = json.loads(line)
            given = row["places"]
            chosen = choose([Mention(one["text"], row["text"][one["end"] :][:40]) for one in given])
            for one, place in zip(given, chosen, strict=True):
                if one["lat"] is not None:
                    alone = candidates(one["text"])
                    total += 1
                    right += bool(place and place.km_to(one["lat"], one["lon"]) <= NEAR_KM)
                    right_alone += bool(alone and alone[0].place.km_to(one["lat"], one["lon"]) <= NEAR_KM)
    return total, right / total, right_alone / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with `data` and `corpora`")
    parser.add_argument("--splits", nargs="+", default=["test", "train+dev+test"])
    options = parser.parse_args()
    print("| Set | Split | Names | Within 161 km | Without context |\n|---|---|---|---|---|")
    for name, title in SETS.items():
        for split in options.splits:
            total, right, alone = score(options.data, name, split.split("+"))
            print(f"| {title} | {split} | {total:,} | {right:.1%} | {alone:.1%} |")


if __name__ == "__main__":
    main()
