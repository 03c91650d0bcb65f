"""The model's outputs: which columns belong to which head, and what each column means."""

from itertools import accumulate

Heads = dict[str, slice]
SENTIMENTS = ("negative", "neutral", "positive")
LANGUAGES = ("en", "es", "pt")
ENTITY_TYPES = ("person", "organization", "place", "product", "event")
WORD_CLASSES = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)


def _columns(**widths: int) -> Heads:
    ends = accumulate(widths.values())
    return {name: slice(end - size, end) for (name, size), end in zip(widths.items(), ends, strict=True)}


def width(heads: Heads) -> int:
    return max(int(columns.stop) for columns in heads.values())


# Span heads have one "outside" column, then a "begins" and a "continues" column for each type.
MESSAGE_HEADS = _columns(sentiment=3, irony=2, complaint=2, language=len(LANGUAGES))
WORD_HEADS = _columns(entity=1 + 2 * len(ENTITY_TYPES), aspect=3, opinion=3, polarity=3, word_class=len(WORD_CLASSES))
HEADS = MESSAGE_HEADS | WORD_HEADS

_SPELLINGS = (
    "negative neg bad bearish negativo negativa",
    "neutral neu none neutro neutra",
    "positive pos good bullish positivo positiva",
)


def sentiment_index(label: str) -> int | None:
    """Reads other people's spellings, such as `NEG` or `very positive`."""
    words = set(label.lower().replace("_", " ").split())
    found = [index for index, spellings in enumerate(_SPELLINGS) if words & set(spellings.split())]
    return found[0] if len(found) == 1 else None
