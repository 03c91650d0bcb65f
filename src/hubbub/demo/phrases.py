"""Seeded choices over the phrases in this package's TOML files."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from random import Random
from typing import Any

_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<(\w+)>")
_FIRST_NAMES = {
    "en": "amy ben cleo dan ellie finn grace hugh isla jack kate liam nora owen pip rosie sam tess",
    "es": "alba bruno carmen diego elena fran gema hugo irene javi lola mario nuria pablo rocio",
    "pt": "ana bia carlos duarte filipa goncalo ines joana luis mafalda nuno rita rui sofia tomas",
}
_HANDLE_ENDS = "onrails travels daily notes abroad rides writes maps sketches cooks runs reads".split()


def read_phrases(name: str) -> dict[str, Any]:
    return tomllib.loads((files("hubbub.demo") / f"{name}.toml").read_text("utf-8"))


def fill(random: Random, phrase: str, slots: Mapping[str, object]) -> str:
    """Picks one of each `{a|b}`, and fills in each `<name>`."""
    chosen = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), phrase)
    return _SLOT.sub(lambda slot: str(slots[slot[1]]), chosen)


def author(random: Random, lang: str) -> dict[str, Any]:
    """A handle and its followers, which are the same wherever the handle appears."""
    handle = f"{random.choice(_FIRST_NAMES[lang].split())}_{random.choice(_HANDLE_ENDS)}"
    return {"author": handle, "followers": int(Random(handle).lognormvariate(5.8, 1.7))}
