"""The patterns of all active packs for one language, ready to match."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from hubbub.text.rules.alphabet import Alphabet
from hubbub.text.rules.format import Content, Cue, FactRule, Patterns, RuleFile, lines, spelt_out
from hubbub.text.rules.matching import Pattern, PatternIndex
from hubbub.text.rules.patterns import NEVER, Part, any_of, any_phrase, parse

C = TypeVar("C", bound=Cue)


def applies(file: RuleFile, language: str) -> bool:
    return file.content.language in ("", language)


def any_occurs(patterns: list[Pattern], spelt: str, present: set[str]) -> bool:
    return any(pattern.can_match(present) and pattern.occurs(spelt) for pattern in patterns)


class _PackPatterns:
    """Parses patterns with the word lists and parts of their own pack."""

    def __init__(self, files: list[RuleFile], language: str, alphabet: Alphabet) -> None:
        self._files, self._language, self._alphabet = files, language, alphabet
        self._named: dict[str, Part | None] = {}

    def patterns(self, file: RuleFile, patterns: Patterns) -> list[Pattern]:
        return [Pattern(self._parse(file, line), self._alphabet) for line in lines(patterns)]

    def _parse(self, file: RuleFile, pattern: str) -> Part:
        try:
            return parse(pattern, self._alphabet, self.named)
        except (ValueError, RecursionError) as error:
            written = pattern if pattern in file.text else pattern.replace('"', '\\"')
            file.fail(f"in the pattern `{pattern}`: {error}.", written)

    def named(self, name: str) -> Part:
        if name not in self._named:
            self._named[name] = None
            files = [file for file in self._files if name in file.content.words or name in file.content.parts]
            if not files:
                raise ValueError(f"@{name} is in neither [words] nor [parts] of this pack")
            choices = []
            for file in filter(lambda file: applies(file, self._language), files):
                choices += [self._parse(file, line) for line in lines(file.content.parts.get(name, ""))]
                if name in file.content.words:
                    choices.append(any_phrase(spelt_out(file.content.words[name]), self._alphabet))
            self._named[name] = any_of(choices, self._alphabet) if choices else NEVER
        if (part := self._named[name]) is None:
            raise ValueError(f"@{name} contains itself")
        return part


_Sources = list[tuple[RuleFile, _PackPatterns]]


class Cues(Generic[C]):
    def __init__(self, sources: _Sources, section: Callable[[Content], Sequence[C]]) -> None:
        self._cues: list[tuple[C, list[Pattern], list[Pattern]]] = []
        patterns = []
        for file, pack in sources:
            for cue in section(file.content):
                own = pack.patterns(file, cue.patterns)
                patterns += own
                self._cues += [(cue, pack.patterns(file, cue.also), pack.patterns(file, cue.unless))] * len(own)
        self._index = PatternIndex(patterns)

    def found(self, spelt: str, present: set[str], sentiment: str | None = None) -> Iterator[C]:
        """Each cue that holds, once, in the order written."""
        settled = None
        for number in self._index.candidates(present):
            cue, also, unless = self._cues[number]
            if cue is settled or (cue.sentiment and sentiment not in cue.sentiment):
                continue
            if self._index.patterns[number].occurs(spelt):
                settled = cue
                if (not also or any_occurs(also, spelt, present)) and not any_occurs(unless, spelt, present):
                    yield cue


class FactPatterns(NamedTuple):
    rule: FactRule
    details: list[Pattern]
    unless: list[Pattern]


class Grammar:
    def __init__(self, packs: list[list[RuleFile]], language: str) -> None:
        self.alphabet = Alphabet()
        sources: _Sources = []
        # A later pack's rules are tried first.
        for files in reversed(packs):
            pack = _PackPatterns(files, language, self.alphabet)
            sources += [(file, pack) for file in files if applies(file, language)]
        for file, pack in sources:
            for name in file.content.parts:
                pack.named(name)
        self.intents = Cues(sources, lambda content: content.intents)
        self.noise = Cues(sources, lambda content: content.noise)
        self.sarcasm = Cues(sources, lambda content: content.sarcasm)
        self.statuses = Cues(sources, lambda content: content.statuses)
        # One for each pattern in `fact_index`.
        self.facts: list[FactPatterns] = []
        patterns = []
        rules = [(rule, file, pack) for file, pack in sources for rule in file.content.facts]
        for rule, file, pack in sorted(rules, key=lambda entry: entry[0].fallback):
            own = pack.patterns(file, rule.patterns)
            patterns += own
            extras = pack.patterns(file, rule.details), pack.patterns(file, rule.unless)
            self.facts += [FactPatterns(rule, *extras)] * len(own)
        self.fact_index = PatternIndex(patterns)
