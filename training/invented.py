"""Examples drawn from the invented phrases in phrases.toml."""

import random
import re
import tomllib
from pathlib import Path

from hubbub.text.heads import LANGUAGES
from training.examples import Example, message_target
from training.gold import NO, YES, one_hot, polarity_target, span_target

_DRAWS = {"en": 450, "es": 170, "pt": 110}
_SLOT, _TOPIC = re.compile(r"\{(\w+)\}"), re.compile(r"\[([^\]]+)\]")


def invented_examples(seed: int = 1) -> list[Example]:
    book = tomllib.loads((Path(__file__).parent / "phrases.toml").read_text("utf-8"))
    rng = random.Random(seed)
    examples = []
    for lang in LANGUAGES:
        for kind, labels in book["kinds"].items():
            draws = _DRAWS[lang] // (3 if kind == "question" else 1)
            for marked in sorted({_fill(f"{{{kind}}}", book[lang], rng) for _ in range(draws)}):
                example = Example.of(_TOPIC.sub(r"\1", marked[0].upper() + marked[1:]), lang, "invented")
                example.repeats = 0.8
                example.targets = [
                    message_target("sentiment", one_hot(labels["sentiment"]), 0.7),
                    message_target("complaint", YES if labels["complaint"] else NO, 0.4),
                    message_target("irony", YES if labels["irony"] else NO, 0.6),
                    message_target("language", [lang == other for other in LANGUAGES], 0.1),
                ]
                _mark_topics(example, marked, labels["sentiment"])
                examples.append(example)
    return examples


def _fill(pattern: str, lists: dict[str, list[str]], rng: random.Random) -> str:
    return _SLOT.sub(lambda slot: _fill(rng.choice(lists[slot[1]]), lists, rng), pattern)


def _mark_topics(example: Example, marked: str, sentiment: str) -> None:
    # Each earlier topic has two brackets that the text lacks.
    topics = [
        example.covered(match.start() - 2 * number, match.end() - 2 * number - 2)
        for number, match in enumerate(_TOPIC.finditer(marked))
    ]
    if topics:
        example.targets.append(span_target("aspect", example, topics, 0.2))
        example.targets += [polarity_target(sentiment, words, 0.4) for words in topics]
