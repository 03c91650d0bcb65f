"""A mention's key: `type:Text`, then `|` and whatever else its own text settles."""

from typing import NamedTuple

# Spelt one way only, and too many to keep a list of.
UNMAPPED_TYPES = ("money", "percent", "date", "url", "hashtag", "handle")
_FIXED = "="


class Key(NamedTuple):
    type: str
    text: str
    # As the text gives it: `Acme Inc (ACM.N)`.
    ticker: str = ""
    # The name comes from a pack's dictionary or the gazetteer.
    fixed: bool = False

    @classmethod
    def parse(cls, key: str) -> "Key":
        kind, _, rest = key.partition(":")
        text, _, hint = rest.partition("|")
        return cls(kind, text, hint.removeprefix(_FIXED), hint.startswith(_FIXED))

    def __str__(self) -> str:
        hint = _FIXED * self.fixed + self.ticker
        return f"{self.type}:{' '.join(self.text.replace('|', ' ').split())}{'|' * bool(hint)}{hint}"


class Identity(NamedTuple):
    """What a key resolves to."""

    name: str
    ticker: str = ""
    attributes: tuple[tuple[str, str], ...] = ()
    listed: bool = False
