"""Finds facts with the packs' patterns, gives each a status, and links its arguments to entities."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from hubbub.analysis import Entity, Fact
from hubbub.text.literals import LITERAL_TYPES
from hubbub.text.mentions import Mention, Wording
from hubbub.text.rules.alphabet import CONTINUED, FACT
from hubbub.text.rules.grammar import FactPatterns, any_occurs
from hubbub.text.rules.matching import Match
from hubbub.text.rules.patterns import KEY_WORDS
from hubbub.text.rules.rulebook import Rules
from hubbub.text.spelling import Spelt, without_asides

# In words: how far back a pronoun can reach.
_REACH = 90
_LONGEST_SENTENCE = 1_000


class FactFinder:
    """For one wording. `offset` is the index in the analysis of its first entity."""

    def __init__(self, wording: Wording, rules: Rules, offset: int) -> None:
        self._wording, self._rules, self._offset = wording, rules, offset
        self._grammar = rules.grammar

    @cached_property
    def _mention_at(self) -> dict[int, int]:
        mentions = self._wording.mentions
        return {word: index for index, (first, stop, _) in enumerate(mentions) for word in range(first, stop)}

    def facts(self, sentences: list[Spelt]) -> Iterator[Fact]:
        for whole in sentences:
            sentence = without_asides(whole, self._wording)
            present = set(sentence.text)
            claimed: set[tuple[str, int]] = set()
            found: list[Fact] = []
            for number in self._grammar.fact_index.candidates(present):
                patterns = self._grammar.facts[number]
                kind, is_fallback = patterns.rule.type, patterns.rule.fallback
                for match in self._grammar.fact_index.patterns[number].matches(sentence.text):
                    key_words = range(*match.roles.pop(KEY_WORDS, match[:2]))
                    if any(word in key_words and (is_fallback or other == kind) for other, word in claimed):
                        continue
                    if fact := self._fact(patterns, match, key_words, sentence):
                        claimed.update((kind, word) for word in key_words)
                        _add(found, fact)
            yield from found

    def _fact(self, patterns: FactPatterns, match: Match, key_words: range, sentence: Spelt) -> Fact | None:
        codes = list(sentence.text)
        codes[2 * key_words.start + 1 : 2 * key_words.stop : 2] = FACT + CONTINUED * (len(key_words) - 1)
        marked, present = "".join(codes), set(codes)
        if any_occurs(patterns.unless, marked, present):
            return None
        spans = match.roles
        for detail in patterns.details:
            if detail.can_match(present) and (found := next(detail.matches(marked), None)):
                spans = spans | {role: span for role, span in found.roles.items() if _is_new(role, span, spans)}
        roles, mentions = self._arguments(spans, sentence)
        if not roles or not all(any(role in roles for role in need.split("|")) for need in patterns.rule.needs):
            return None
        reading = self._wording.reading
        word = sentence.words[key_words.start]
        paragraph, number = reading.position(word)
        first, stop, _ = reading.sentences[reading.sentence_index(word)]
        cue = next(self._grammar.statuses.found(marked, present), None) if patterns.rule.statuses else None
        return Fact(
            type=patterns.rule.type,
            roles=roles,
            status=cue.name if cue else patterns.rule.status,
            sentence_text=self._wording.written(first, stop)[:_LONGEST_SENTENCE],
            paragraph=paragraph,
            sentence=number,
            mentions=mentions,
        )

    def _arguments(self, spans: dict[str, tuple[int, int]], sentence: Spelt) -> tuple[dict[str, str], dict[str, int]]:
        roles, mentions = {}, {}
        for role, (start, end) in spans.items():
            first, stop = sentence.words[start], sentence.words[end - 1] + 1
            if kind := self._rules.pronouns.get(" ".join(self._wording.words[first:stop])):
                index = self._antecedent(kind, first, spans, sentence)
                if index is None:
                    continue
                roles[role] = self._entity(index).text
            else:
                index = self._named(first, stop)
                roles[role] = self._written(sentence.words[start:end])
            if index is not None:
                mentions[role] = self._offset + index
        return roles, mentions

    def _written(self, words: Sequence[int]) -> str:
        """Without the asides between them."""
        cuts = [0, *(at for at in range(1, len(words)) if words[at] != words[at - 1] + 1), len(words)]
        pieces = (self._wording.written(words[start], words[end - 1] + 1) for start, end in pairwise(cuts))
        return " ".join(" ".join(pieces).split())

    def _entity(self, index: int) -> Entity:
        return self._wording.mentions[index].entity

    def _named(self, first: int, stop: int) -> int | None:
        """The mention that makes up at least half of these words."""
        inside = [self._mention_at[word] for word in range(first, stop) if word in self._mention_at]
        best = max(inside, key=inside.count, default=None)
        return best if best is not None and 2 * inside.count(best) >= stop - first else None

    def _antecedent(self, kind: str, word: int, spans: dict[str, tuple[int, int]], sentence: Spelt) -> int | None:
        """In the nearest sentence that has one: the last person, or the first other name, which is its subject."""
        arguments = {self._mention_at.get(sentence.words[start]) for start, _ in spans.values()}
        earlier = {self._mention_at.get(before) for before in range(max(0, word - _REACH), word)} - arguments
        names = [index for index in earlier if index is not None and self._can_be(kind, self._wording.mentions[index])]
        if kind == "person":
            return max(names, default=None)
        return min(names, key=lambda index: (-self._entity(index).sentence, index), default=None)

    def _can_be(self, kind: str, mention: Mention) -> bool:
        """A name in brackets is a ticker or a news agency."""
        in_brackets = mention.first > 0 and self._wording.words[mention.first - 1] == "("
        return mention.entity.type == kind and kind not in LITERAL_TYPES and not in_brackets


def without_repeats(facts: list[Fact]) -> list[Fact]:
    """A story tells of one event many times. The fullest telling stays, and of equals the first."""
    words = [{(role, word) for role, text in fact.roles.items() for word in text.lower().split()} for fact in facts]
    kept: list[int] = []
    kept_with: dict[tuple[str, str, str], list[int]] = {}
    for index in sorted(range(len(facts)), key=lambda index: -len(words[index])):
        fact = facts[index]
        others = min((kept_with.get((fact.type, *word), []) for word in words[index]), key=len)
        if not any(words[index] <= words[at] and fact.status in (facts[at].status, "background") for at in others):
            kept.append(index)
            for word in words[index]:
                kept_with.setdefault((fact.type, *word), []).append(index)
    return [facts[index] for index in sorted(kept)]


def _add(facts: list[Fact], new: Fact) -> None:
    """Two phrases of one sentence often tell of one event: "replacing Ada, who resigned"."""
    for fact in facts:
        shared = fact.roles.keys() & new.roles.keys()
        if fact.type == new.type and shared and all(fact.roles[role] == new.roles[role] for role in shared):
            fact.roles, fact.mentions = fact.roles | new.roles, new.mentions | fact.mentions
            return
    facts.append(new)


def _is_new(role: str, span: tuple[int, int], spans: dict[str, tuple[int, int]]) -> bool:
    return (
        role not in spans and role != KEY_WORDS and all(span[0] >= end or span[1] <= at for at, end in spans.values())
    )
