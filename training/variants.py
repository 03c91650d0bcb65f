"""Rewrites texts: the way that people type, which keeps the labels, and more freely, for teachers to label."""

import random
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

from training.examples import STAND_INS, Example, Forms, message_target

GAP = "<mask>"
_GLAD = [*"😀😃😄😁😊☺😍🥰😘🤩🥳😎🤗👍👏🙌💪👌🎉🎊❤💓💕💖💗💙💚💛💜♥✨🌟😻💯🏆", *":) :-) :D <3 =)".split()]
_UPSET = [*"😞😔😟😕🙁☹😣😖😫😩😢😭😤😠😡🤬😒🙄😑🤮🤢😨😰😥😓💔👎🖕💩🤦😾😿", *":( :-( :'( :/ </3".split()]
_LONGEST = 90


def retyped(example: Example, rng: random.Random) -> Example:
    """The example in one case, or with emoji."""
    draw = rng.random()
    if draw < 0.15:
        return replace(example, forms=_recased(example.forms, str.upper))
    if draw < 0.5 and not example.has("entity"):
        return _with_emoji(example, rng)
    return replace(example, forms=_recased(example.forms, str.lower))


def _recased(forms: Forms, change: Callable[[str], str]) -> Forms:
    return [form if form in STAND_INS else change(form) for form in forms]


def _emoji(rng: random.Random, glad: bool) -> Forms:
    return [" " + rng.choice(_GLAD if glad else _UPSET)] * rng.choice((1, 1, 2, 3))


def _with_emoji(example: Example, rng: random.Random) -> Example:
    """Emoji that agree with a polar text keep its label, and tip a neutral one their way."""
    gold = next((t for t in example.targets if t.head == "sentiment" and t.values.max() == t.values.sum()), None)
    if gold is None:
        return example
    label = int(gold.values.argmax())
    glad = label == 2 or (label == 1 and rng.random() < 0.5)
    targets = example.targets
    if label == 1:
        tipped = message_target("sentiment", (0.0, 0.3, 0.7) if glad else (0.7, 0.3, 0.0))
        targets = [tipped, *(target for target in targets if target.head == "language")]
    return replace(example, forms=example.forms + _emoji(rng, glad), targets=targets)


def _is_capitalised(form: str) -> bool:
    return len(form) > 2 and form[1].isupper() and form[2:].islower()


def names_in(forms: Forms) -> list[tuple[int, int]]:
    """Runs of capitalised words in the middle of a sentence."""
    runs = [list(run) for is_name, run in groupby(range(len(forms)), lambda at: _is_capitalised(forms[at])) if is_name]
    return [(run[0], run[-1] + 1) for run in runs if run[0] and forms[run[0] - 1][-1].islower() and len(run) < 4]


def variants(texts: list[Forms], count: int, names: list[Forms], seed: str) -> Iterator[Forms]:
    """New texts in the style of these, with gaps for a language model to fill."""
    rng = random.Random(seed)
    for forms in texts * count:
        draw, share_of_gaps = rng.random(), 0.25
        if draw < 0.3:
            forms, share_of_gaps = _spliced(forms, rng.choice(texts), rng), 0.12
        elif draw < 0.36:
            forms, share_of_gaps = forms + rng.choice(texts), 0.12
        elif draw < 0.42:
            start = rng.choice((0, rng.randrange(len(forms))))
            forms = forms[start : start + rng.randint(1, 8)]
            forms = [" " + forms[0].lstrip(), *forms[1:]]
        if names and rng.random() < 0.35:
            for first, stop in reversed(names_in(forms)):
                forms = forms[:first] + rng.choice(names) + forms[stop:]
        yield [
            GAP if rng.random() < share_of_gaps and form[1:].isalpha() and form not in STAND_INS else form
            for form in forms[:_LONGEST]
        ]


def _spliced(head: Forms, tail: Forms, rng: random.Random) -> Forms:
    """One text up to a word that both have, and the other from there on."""
    shared = [at for at, form in enumerate(head) if at > 1 and form in tail[:-2]]
    if not shared:
        return head
    at = rng.choice(shared)
    return head[:at] + tail[tail.index(head[at]) :]


def carelessly_typed(forms: Forms, rng: random.Random) -> Forms:
    draw = rng.random()
    if draw < 0.1:
        return _recased(forms, str.lower)
    if draw < 0.13:
        return _recased(forms, rng.choice((str.upper, str.title)))
    if draw < 0.17:
        return forms + _emoji(rng, rng.random() < 0.5)
    if draw < 0.22:
        return [_unaccented(form) if form[1:].isalpha() else form for form in forms]
    return forms


def _unaccented(form: str) -> str:
    return "".join(mark for mark in unicodedata.normalize("NFD", form) if not unicodedata.combining(mark))
