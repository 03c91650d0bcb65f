"""Scores companies' mentions against the four master lists, and the consolidation of pairs of names.

labels/names.*.jsonl are model-labelled; docs/names.md says how the sample was made.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.labelled import rows
from benchmarks.samples import LABELS, Score, print_scores, stories, text_hash
from hubbub import Workspace
from hubbub.resolve.names.consolidating import block_of, consolidate
from hubbub.resolve.names.keys import Key

# A mention has a master record if it has that record's other columns.
_LISTED = """
SELECT s.text AS story, char_start, char_end, e.text AS text, splitByChar(':', ticker)[-1] AS code
FROM entities AS e JOIN signals AS s ON s.id = e.signal_id WHERE paragraph >= 0 AND length(attributes) > 0
"""


def master_score(data: Path, split: str, limit: int | None = None, verbose: bool = False) -> Score:
    """Loads the sampled stories as a user would, so the model's misses count too."""
    labels = defaultdict(list)
    for label in rows(LABELS / f"names.{split}.jsonl")[:limit]:
        labels[label["story"]].append(label)
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        for path in (data / "corpora/markets").glob("*.?sv"):
            workspace.add_master(path)
        sample = {key: story for story in stories(data) if (key := text_hash(story.text)) in labels}
        workspace.put(sample.values())
        found = defaultdict(list)
        for mention in workspace.store.query(_LISTED).to_pylist():
            found[text_hash(mention["story"])].append(mention)
    score = Score()
    for story, own in labels.items():
        for label in own:
            start, end = label["span"]
            codes = [one["code"] for one in found[story] if one["char_start"] < end and one["char_end"] > start][:1]
            score.add(codes, [label["codes"]] if label["codes"] else [], lambda code, right: code in right)
            if verbose and (codes[0] not in label["codes"] if codes else label["codes"]):
                print(f"{sample[story].text[start:end]!r}: {codes}, not {label['codes']}")
    return score


def pair_score(path: Path) -> Score:
    """Whether two spellings get one name, with no master list and no text around them."""
    score = Score()
    for pair in rows(path):
        keys = {Key("organization", pair["a"]), Key("organization", pair["b"])}
        same = len(set(map(block_of, keys))) == 1 and len({found.name for _, found in consolidate(keys)}) == 1
        score.add([True] * same, [True] * pair["label"])
    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with `data` and `corpora`")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--size", type=int, help="score only this many of the labelled mentions")
    parser.add_argument("--errors", action="store_true", help="print each mention that is resolved wrongly")
    options = parser.parse_args()
    scores = {
        ("Reuters and BBC, model-labelled", "master record"): master_score(
            options.data, options.split, options.size, options.errors
        )
    }
    for name in ("sentfin_aliases", "patstat_nl"):
        scores[name, "same name"] = pair_score(options.data / f"data/names/{name}.{options.split}.jsonl.gz")
    print_scores(scores)


if __name__ == "__main__":
    main()
