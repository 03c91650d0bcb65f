"""Which posts to keep, since Jetstream has no filter for words."""

import re
from collections.abc import Sequence

EVERYTHING = "*"
# Thai, Lao, Burmese, Khmer, Chinese and Japanese put no space between words, and Korean none before particles.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"


def keywords(target: str) -> list[str]:
    return [word for part in re.split(r",| OR ", target) if (word := part.strip().strip("\"'").strip())]


class Wanted:
    """Whole words in any letter case. `acme` also finds `#acme` and `@acme`, and `#acme` only the hashtag."""

    def __init__(self, words: Sequence[str], languages: Sequence[str]) -> None:
        self._languages = {_language(code) for code in languages}
        self._everything = EVERYTHING in words
        folded = [word.casefold() for word in words]
        # Looking for plain text is far quicker than the pattern, and rules out nearly every post.
        self._hints = list({max(word.split(), key=len) for word in folded})
        self._pattern = re.compile("|".join(map(_whole, folded)))

    def __call__(self, text: str, languages: Sequence[str] | None) -> bool:
        """A post that names no language is kept."""
        if not self._everything:
            text = text.casefold()
            if not (any(map(text.__contains__, self._hints)) and self._pattern.search(text)):
                return False
        return not (self._languages and languages) or not self._languages.isdisjoint(map(_language, languages or ()))


def _language(code: str) -> str:
    return code.lower().partition("-")[0]


def _whole(word: str) -> str:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, word[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
    return before + r"\s+".join(map(re.escape, word.split())) + after
