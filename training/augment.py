"""Rewrites examples the way that people type: in one case, or with emoji."""

import random
from collections.abc import Callable
from dataclasses import replace

from training.examples import Example, message_target

_GLAD = [
    *"😀😃😄😁😊☺😍🥰😘🤩🥳😎🤗👍👏🙌💪👌🎉🎊❤💓💕💖💗💙💚💛💜♥✨🌟😻💯🏆",
    ":)",
    ":-)",
    ":D",
    "<3",
    "=)",
]
_UPSET = [*"😞😔😟😕🙁☹😣😖😫😩😢😭😤😠😡🤬😒🙄😑🤮🤢😨😰😥😓💔👎🖕💩🤦😾😿", ":(", ":-(", ":'(", ":/", "</3"]


def augment(example: Example, rng: random.Random) -> Example:
    draw = rng.random()
    if draw < (0.12 if example.has("entity") else 0.05):
        return replace(example, forms=[_recase(form, str.lower) for form in example.forms])
    if draw > 0.98:
        return replace(example, forms=[_recase(form, str.upper) for form in example.forms])
    if 0.5 < draw < 0.57:
        return _with_emoji(example, rng)
    return example


def _recase(form: str, change: Callable[[str], str]) -> str:
    return form if form in (" http", " @user", " $X") else change(form)


def _with_emoji(example: Example, rng: random.Random) -> Example:
    """Emoji that agree with a polar text keep its label, and tip a neutral one their way."""
    gold = next((t for t in example.targets if t.head == "sentiment" and t.values.max() == t.values.sum()), None)
    if gold is None or example.has("entity"):
        return example
    label = int(gold.values.argmax())
    glad = label == 2 or (label == 1 and rng.random() < 0.5)
    added = [" " + rng.choice(_GLAD if glad else _UPSET)] * rng.choice((1, 1, 2, 3))
    targets = example.targets
    if label == 1:
        tipped = message_target("sentiment", (0.0, 0.2, 0.8) if glad else (0.8, 0.2, 0.0))
        targets = [tipped, *(target for target in targets if target.head == "language")]
    return replace(example, forms=example.forms + added, targets=targets)
