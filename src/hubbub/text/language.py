"""Tells the languages that the model cannot judge from those that it can."""

import re

import pycld2

from hubbub.text.heads import LANGUAGES
from hubbub.text.words import CASHTAG, HANDLE, URL

# The detector refuses control characters and unassigned code points, so it sees letters alone.
_NOT_PROSE = re.compile(rf"{URL}|{HANDLE}|{CASHTAG}|#\w+|^RT\b|[^\w'\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff]+|\d+")
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff ']+")
_SAMPLE = 2_000
_ENOUGH_WORDS = 5
# On short texts the detector hears these in English, Spanish or Portuguese more often than they occur.
_SOUND_ALIKES = frozenset("un xx sco gl ia ie la oc co gn qu ay eo vo zzp tlh".split())
_CODES = {"iw": "he", "in": "id", "jw": "jv"}


def foreign_language(text: str, stated: str = "") -> str | None:
    """The text's language if it surely is none of the model's. `stated` is what its platform says."""
    prose = _NOT_PROSE.sub(" ", text[:_SAMPLE])
    stated = _code(stated)
    guess = _code(pycld2.detect(prose, bestEffort=True, isPlainText=True)[2][0][1])
    other_script = len(_LATIN.sub("", prose))
    if other_script > 1 and other_script * 3 > len(prose.replace(" ", "")):
        if guess in LANGUAGES or guess in _SOUND_ALIKES:
            guess = _code(pycld2.detect(_LATIN.sub(" ", prose), bestEffort=True, isPlainText=True)[2][0][1])
        if guess not in _SOUND_ALIKES:
            return guess
    if guess in LANGUAGES or guess in _SOUND_ALIKES:
        return None
    if guess == stated:
        return guess
    sure = _code(pycld2.detect(prose, isPlainText=True)[2][0][1]) == guess
    return guess if sure and stated not in LANGUAGES and len(prose.split()) >= _ENOUGH_WORDS else None


def _code(language: str) -> str:
    code = language.lower().partition("-")[0]
    return _CODES.get(code, code)
