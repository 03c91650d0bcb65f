"""A text's language: first whether the model can judge it, and then which of the model's it is."""

import re

import pycld2

from hubbub.text.heads import LANGUAGES
from hubbub.text.words import CASHTAG, HANDLE, URL

# The detector refuses control characters and unassigned code points, so it sees letters alone.
# The lookahead only saves time: it passes over letters, and the single spaces between words.
_NOT_PROSE = re.compile(
    r"(?=[^A-Za-z ]| (?![A-Za-z])|http|www|RT)"
    rf"(?:{URL}|{HANDLE}|{CASHTAG}|#\w+|^RT\b|[^\w'\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff]+|\d+)"
)
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff ']+")
_SAMPLE = 2_000
_ENOUGH_WORDS = 5
# The detector scores English about 1,000. The Spanish and Portuguese that it takes for English score about 500.
_PLAINLY_ENGLISH = 750
# On short texts the detector hears these in English, Spanish or Portuguese more often than they occur.
_SOUND_ALIKES = frozenset("un xx sco gl ia ie la oc co gn qu ay eo vo zzp tlh".split())
_CODES = {"iw": "he", "in": "id", "jw": "jv"}


def foreign_language(text: str, stated: str = "") -> str | None:
    """The text's language if it surely is none of the model's. `stated` is what its platform says."""
    prose = _prose(text)
    stated = _code(stated)
    guess = _detected(prose)
    other_script = 0 if prose.isascii() and "_" not in prose else len(_LATIN.sub("", prose))
    if other_script > 1 and other_script * 3 > len(prose.replace(" ", "")):
        if guess in LANGUAGES or guess in _SOUND_ALIKES:
            guess = _detected(_LATIN.sub(" ", prose))
        if guess not in _SOUND_ALIKES:
            return guess
    if guess in LANGUAGES or guess in _SOUND_ALIKES:
        return None
    if guess == stated:
        return guess
    sure = _detected(prose, best_effort=False) == guess
    return guess if sure and stated not in LANGUAGES and len(prose.split()) >= _ENOUGH_WORDS else None


def judged_language(text: str, probabilities: list[float]) -> str:
    """Takes the model's guess. It can take formal English for Portuguese, where the detector is the surer."""
    language = LANGUAGES[probabilities.index(max(probabilities))]
    if language != "en" and len((prose := _prose(text)).split()) >= _ENOUGH_WORDS:
        _, code, percent, score = pycld2.detect(prose, isPlainText=True)[2][0]
        if code == "en" and percent > 90 and score > _PLAINLY_ENGLISH:
            return "en"
    return language


def _prose(text: str) -> str:
    return _NOT_PROSE.sub(" ", text[:_SAMPLE])


def _detected(prose: str, best_effort: bool = True) -> str:
    return _code(pycld2.detect(prose, bestEffort=best_effort, isPlainText=True)[2][0][1])


def _code(language: str) -> str:
    code = language.lower().partition("-")[0]
    return _CODES.get(code, code)
