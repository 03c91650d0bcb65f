"""Precision and recall of facts, on public sets and on a model-labelled sample of news sentences.

    python -m benchmarks.facts --data FOLDER [--split dev] [--size ROWS]

FOLDER holds `data/events` and `corpora/articles`. docs/facts.md says what counts as right on each set.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.labelled import rows
from benchmarks.samples import LABELS, Score, print_scores, sentences, stories, text_hash
from hubbub import Workspace

_UNNAMED = re.compile(r"(?i)(it|its|they|we|our|(the|this) (company|firm|group|bank|business))$")
_COMMON = frozenset("the of and a inc corp co ltd plc group company mr ms".split())
_DEAL_PAIRS = {"ActionBuy": ("buyer", "target"), "ActionSell": ("seller", "target"), "ActionMerge": ("buyer", "target")}


def same(one, other):
    """Whether two spans name one thing: they share a word that is more than "Inc" or "the"."""
    first, second = (set(re.findall(r"\w\w+|^\w", text.lower())) for text in (one, other))
    return bool((first - _COMMON or first) & second)


def links(fact, roles, names):
    """A party that the text leaves as "it" or "the company" need not be named."""
    found = [fact.roles.get(role, "") for role in roles]
    if roles[1] == "target" and same(fact.roles.get("seller", ""), names[1]):
        found[1] = names[1]  # "bought Borel's cocoa unit" is labelled as buying Borel
    return all(_UNNAMED.match(name) or same(text, name) for text, name in zip(found, names, strict=True))


def of_type(analysis, *types):
    return [fact for fact in analysis.facts if fact.type in types]


def score_core(row, analysis, score):
    """One pair of each text is labelled, so facts about other pairs cannot be judged."""
    (relation,) = row["relations"]
    pair = relation["tail"]["text"], relation["head"]["text"]
    facts = of_type(analysis, "acquisition")
    forward, backward = (any(links(fact, ("buyer", "target"), names) for fact in facts) for names in (pair, pair[::-1]))
    is_right = {"acquired_by": forward, "merged_with": forward or backward}.get(relation["type"])
    named = not any(map(_UNNAMED.match, pair))
    score.add(
        [bool(is_right)] if is_right or (named and (forward or backward)) else [], [True] * (is_right is not None)
    )


def score_fire(row, analysis, score):
    def agree(fact, relation):
        names = relation["head"]["text"], relation["tail"]["text"]
        roles = _DEAL_PAIRS[relation["type"]]
        return links(fact, roles, names) or (relation["type"] == "ActionMerge" and links(fact, roles, names[::-1]))

    facts = [fact for fact in of_type(analysis, "acquisition") if "target" in fact.roles]
    facts = [fact for fact in facts if fact.roles.keys() & {"buyer", "seller"}]
    score.add(facts, [relation for relation in row["relations"] if relation["type"] in _DEAL_PAIRS], agree)


def score_employment(row, analysis, score):
    facts = of_type(analysis, "affiliation", "appointment", "departure")
    score.add(
        [fact for fact in facts if "organization" in fact.roles],
        [
            (one["head"]["text"], one["tail"]["text"])
            for one in row["relations"]
            if one["type"] in ("Employeeof", "Work_For")
        ],
        lambda fact, names: links(fact, ("person", "organization"), names),
    )


def score_sentence(row, analysis, score):
    is_deal = any(label.startswith("Merger") for label in row["labels"])
    score.add([True] * bool(of_type(analysis, "acquisition")), [True] * is_deal)


PUBLIC_SETS = [
    ("core", "acquisition", score_core),
    ("fire", "acquisition", score_fire),
    ("sentivent", "acquisition", score_sentence),
    ("sentifm", "acquisition", score_sentence),
    ("fire", "affiliation", score_employment),
    ("conll04", "affiliation", score_employment),
]


def agrees(fact, label):
    """Every party that both name is the same, and there is at least one."""
    options = [label["roles"]]
    if label.get("merger"):
        options.append(dict(zip(label["roles"], reversed(label["roles"].values()), strict=True)))
    return any(
        (shared := roles.keys() & fact.roles.keys()) and all(same(fact.roles[role], roles[role]) for role in shared)
        for roles in options
    )


def labelled_sentences(data):
    texts = {text_hash(text): text for story in stories(data) for text in sentences(story)}
    sample = rows(LABELS / "facts.test.jsonl")
    for row in sample:
        row["text"] = " ".join(texts[row["hash"]].split())
        for label in row["facts"]:
            label["roles"] = {role: row["text"][start:end] for role, (start, end) in label["roles"].items()}
    return sample


def score_sample(row, analysis, scores):
    for kind in ("acquisition", "appointment", "departure"):
        wanted = [label for label in row["facts"] if label["type"] == kind]
        scores["Reuters and BBC", kind].add(of_type(analysis, kind), wanted, agrees)
    for label in row["facts"]:
        fact = next((fact for fact in of_type(analysis, label["type"]) if agrees(fact, label)), None)
        if fact:
            scores["Reuters and BBC", "status of those found"].add([fact.status], [label["status"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--size", type=int, help="rows of each set; default: all")
    options = parser.parse_args()
    scores = defaultdict(Score)
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:

        def analysed(sample):
            sample = sample[: options.size]
            return zip(sample, workspace.analyze_many(row["text"] for row in sample), strict=True)

        for row, analysis in analysed(labelled_sentences(options.data) if options.split == "test" else []):
            score_sample(row, analysis, scores)
        for name, label, scorer in PUBLIC_SETS:
            for row, analysis in analysed(rows(options.data / f"data/events/{name}.{options.split}.jsonl.gz")):
                scorer(row, analysis, scores[name, label])
    print_scores(scores)


if __name__ == "__main__":
    main()
