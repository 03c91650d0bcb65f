"""What copies of a text have in common: a fingerprint if they are exact, and most of a sketch if they are edited."""

import re
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from hubbub.resolve.credits import without_credits
from hubbub.resolve.spelling import folded_words, is_word
from hubbub.signal import Signal
from hubbub.text.words import URL, Span

Hashes = np.ndarray[Any, Any]

_WRAPPING = re.compile(rf"{URL}|^(?:RT @\w+:? ?)+")
_TRAILING_TAGS = re.compile(r"(?: #[^\W\d]\w*){1,12}$")
# In bytes. Strangers write the same few words without copying, and a shorter body needs its title.
_SHORTEST_COPY, _SHORTEST_BODY = 18, 30
# A sketch samples runs of three words, and then the names and numbers.
_RUNS, _NAMES = 96, 32
_BAND, _BANDS = 3, 24
_ALIKE = 0.5
_MIXERS = np.array([xxh3_64_intdigest(bytes([seed])) | 1 for seed in range(_RUNS)], np.uint64)


def content_words(title: str, text: str, credits: list[Span]) -> list[str]:
    body = _WRAPPING.sub(" ", without_credits(text, credits))
    words = folded_words(_TRAILING_TAGS.sub("", " ".join(body.split())) if "#" in body else body)
    if len(" ".join(words).encode()) < _SHORTEST_BODY:
        return folded_words(f"{title} {body}")
    return words


def fingerprint(signal: Signal, credits: list[Span]) -> int:
    content = " ".join(content_words(signal.title, signal.text, credits)).encode()
    if len(content) < _SHORTEST_COPY and not (signal.title and content):
        content = b"\0" + signal.tags.get("repost_of", [signal.id])[0].encode()
    return xxh3_64_intdigest(content) or 1


def sketch(words: list[str]) -> Hashes:
    """MinHash: the share of places where two sketches agree estimates how much their texts overlap."""
    hashes = np.array([xxh3_64_intdigest(word.encode()) for word in words], np.uint64)
    runs = hashes[:-2] * _MIXERS[0] ^ hashes[1:-1] * _MIXERS[1] ^ hashes[2:]
    names = np.append(hashes[[not is_word(word) for word in words]], _MIXERS[0])
    least = [(runs * mixer).min() for mixer in _MIXERS] if len(runs) > 5000 else np.outer(_MIXERS, runs).min(1)
    sampled = np.append(least, np.outer(_MIXERS[:_NAMES], names).min(1))
    return np.asarray(sampled >> np.uint64(16), np.uint16)


def bands(sketched: Hashes) -> list[int]:
    """Texts that are alike almost surely share one of these, and others almost never do."""
    rows = sketched[: _BAND * _BANDS].reshape(_BANDS, _BAND).tolist()
    return [number << 48 | a << 32 | b << 16 | c for number, (a, b, c) in enumerate(rows)]


def alike(sketched: Hashes, others: Hashes) -> Hashes:
    """For each of `others`. Two notices from one template share their runs, but not their names and numbers."""
    same = others == sketched
    return np.asarray((same[:, :_RUNS].mean(1) >= _ALIKE) & (same[:, _RUNS:].mean(1) >= _ALIKE))
