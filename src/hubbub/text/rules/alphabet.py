"""Spells a sentence with two characters a word, so that patterns over words can run as regular expressions.

The first character says which of the patterns' words it is, and the second its word class or entity type.
"""

from hubbub.text.heads import WORD_CLASSES

CLASS_CODES = {name: chr(ord("A") + index) for index, name in enumerate((*WORD_CLASSES, "YEAR"))}
# The second and later words of an entity.
CONTINUED = "c"
FACT = "f"
ANY_CLASS = "[A-\xff]"
OTHER_WORD, _OTHER_ENTITY = "\u0100", "e"
_FIRST_TYPE, _MOST_TYPES = 0x80, 0x80


class Alphabet:
    def __init__(self) -> None:
        self.words: dict[str, str] = {}
        self._types = {"fact": FACT}
        # A guess at how often each character occurs, for picking the rarest as a pattern's trigger.
        self.frequency: dict[str, float] = {}

    def add_word(self, word: str) -> str:
        if word not in self.words:
            self.words[word] = chr(ord(OTHER_WORD) + 1 + len(self.words))
            self.frequency[self.words[word]] = 3.0 ** -min(len(word), 7)
        return self.words[word]

    def add_type(self, name: str) -> str:
        if name not in self._types and len(self._types) >= _MOST_TYPES:
            raise ValueError(f"patterns can name at most {_MOST_TYPES} entity types")
        return self._types.setdefault(name, chr(_FIRST_TYPE + len(self._types)))

    def frequency_of(self, codes: frozenset[str]) -> float:
        return sum(self.frequency.get(code, 1.0) for code in codes)

    def type_code(self, name: str) -> str:
        return self._types.get(name, _OTHER_ENTITY)
