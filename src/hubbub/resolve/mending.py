"""Adds, moves and drops the mentions of an analysis, keeping its facts in step."""

from bisect import bisect_left, bisect_right, insort
from functools import cached_property
from operator import attrgetter

from hubbub.analysis import TITLE, Analysis, Entity
from hubbub.text.sentences import split_sentences
from hubbub.text.words import split_words

_START = attrgetter("start")
# In characters: no mention is taken to reach further.
_LONGEST_MENTION = 200


class Passage:
    """A signal's title or its body, with the entities in it from first to last."""

    def __init__(self, text: str, is_title: bool, analysis: Analysis) -> None:
        self.text, self._is_title, self._analysis = text, is_title, analysis
        # Those that a record states in a field of its own have no span.
        own = [entity for entity in analysis.entities if entity.end and (entity.paragraph == TITLE) == is_title]
        self.entities = sorted(own, key=_START)

    def touching(self, start: int, end: int) -> list[Entity]:
        first, stop = (bisect_left(self.entities, at, key=_START) for at in (start - _LONGEST_MENTION, end))
        return [entity for entity in self.entities[first:stop] if entity.end > start]

    def move(self, entity: Entity, start: int, end: int) -> None:
        entity.start, entity.end, entity.text = start, end, self.text[start:end]

    @cached_property
    def _sentences(self) -> list[tuple[int, int]]:
        """Where each starts, and its paragraph."""
        words = split_words(self.text)
        return [(words[sentence.first][0], sentence.paragraph) for sentence in split_sentences(self.text, words)]

    def add(self, kind: str, start: int, end: int) -> Entity:
        paragraph = sentence = TITLE
        if not self._is_title:
            sentence = max(0, bisect_right(self._sentences, start, key=lambda one: one[0]) - 1)
            paragraph = self._sentences[sentence][1]
        entity = Entity(
            text=self.text[start:end],
            type=kind,
            start=start,
            end=end,
            sentiment="neutral" if self._analysis.sentiment else None,
            paragraph=paragraph,
            sentence=sentence,
        )
        self._analysis.entities.append(entity)
        insort(self.entities, entity, key=_START)
        return entity

    def drop(self, successors: dict[int, Entity | None]) -> None:
        """Takes the `id` of each entity to drop, with the one that takes its place in facts."""
        if not successors:
            return
        analysis, before = self._analysis, self._analysis.entities
        analysis.entities = [entity for entity in before if id(entity) not in successors]
        self.entities = [entity for entity in self.entities if id(entity) not in successors]
        index_of = {id(entity): index for index, entity in enumerate(analysis.entities)}
        moved = [index_of.get(id(successors.get(id(entity), entity))) for entity in before]
        for fact in analysis.facts:
            fact.mentions = {role: now for role, index in fact.mentions.items() if (now := moved[index]) is not None}
