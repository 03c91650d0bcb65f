"""The rules of a workspace's active packs, merged."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from hubbub.analysis import Label
from hubbub.packs import BUILT_IN
from hubbub.text.heads import LANGUAGES
from hubbub.text.rules.fields import Extractor, extractor
from hubbub.text.rules.files import read_pack
from hubbub.text.rules.format import Level, RuleFile, Words, listed, spelt_out
from hubbub.text.rules.grammar import Grammar, applies
from hubbub.text.rules.phrases import Phrases, phrase_words

_built_in_pack = lru_cache(read_pack)


class Alias(NamedTuple):
    type: str
    name: str
    written: str


class Term(NamedTuple):
    """What a phrase means for topics. Only the first three kinds have a topic."""

    kind: Literal["synonyms", "always", "problems", "vague", "ignore"]
    topic: str = ""
    category: str = ""


class Rules:
    """For the texts of one language."""

    def __init__(self, packs: list[list[RuleFile]], language: str) -> None:
        self.grammar = Grammar(packs, language)
        self.terms: Phrases[Term] = Phrases()
        self.overrides: Phrases[Level] = Phrases()
        self.filler: Phrases[Label] = Phrases()
        self.negations: set[str] = set()
        self.contrasts: set[str] = set()
        # The entity type that each stands for.
        self.pronouns: dict[str, str] = {}
        topics = [entry for files in packs for file in files for entry in file.content.topics.items()]
        self._categories = {name.lower(): topic.category for name, topic in topics if topic.category}
        for files in packs:
            own = [file for file in files if applies(file, language)]
            for file in own:
                self._add_word_lists(file)
            for file in own:
                self._add_topics(file)

    def _add_terms(self, words: Words, term: Term) -> None:
        for phrase in spelt_out(words):
            self.terms.add(phrase, term)

    def _add_word_lists(self, file: RuleFile) -> None:
        content = file.content
        self._add_terms(content.vague, Term("vague"))
        self._add_terms(content.ignore, Term("ignore"))
        for label, words in content.filler.items():
            self._add_terms(words, Term("ignore"))
            for phrase in spelt_out(words):
                self.filler.add(phrase, label)
        for level, words in content.sentiment.items():
            for phrase in spelt_out(words):
                self.overrides.add(phrase, level)
        for kind, words in content.pronouns.items():
            self.pronouns |= dict.fromkeys(_folded(words), kind)
        self.negations.update(_folded(content.negations))
        self.contrasts.update(_folded(content.contrasts))

    def _add_topics(self, file: RuleFile) -> None:
        for name, topic in file.content.topics.items():
            key = name.lower()
            category = self._categories.get(key, "")
            if file.content.language in ("", "en"):
                self.terms.add(name, Term("synonyms", key, category))
            self._add_terms(topic.synonyms, Term("synonyms", key, category))
            self._add_terms(topic.always, Term("always", key, category))
            self._add_terms(topic.problems, Term("problems", key, category))


def _folded(words: Words) -> list[str]:
    return [" ".join(phrase_words(phrase)) for phrase in spelt_out(words)]


class Rulebook:
    """Raises InputError, with the file and line, for a mistake in a pack."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._packs = [
            _built_in_pack(folder) if folder in BUILT_IN.values() else read_pack(folder) for folder in folders
        ]
        self._rules: dict[str, Rules] = {}
        self.dictionary: Phrases[Alias] = Phrases()
        self.fields: list[tuple[str, Extractor]] = []
        for folder, files in zip(folders, self._packs, strict=True):
            for file in files:
                self._add(file)
            # A mistake must not wait for the first text in its language.
            for language in () if folder in BUILT_IN.values() else LANGUAGES:
                Grammar([files], language)

    def _add(self, file: RuleFile) -> None:
        for written_type, names in file.content.entities.items():
            kind = written_type.lower()
            for name, aliases in names.items():
                for alias in (name, *listed(aliases)):
                    self.dictionary.add(alias, Alias(kind, name, alias))
        for number, rule in enumerate(file.content.fields, 1):
            try:
                self.fields.append((rule.name, extractor(rule)))
            except ValueError as error:
                key = "regex" if rule.regex else "xpath" if rule.xpath else "jsonpath" if rule.jsonpath else "name"
                file.fail(f"{error}.", *["[[fields]]"] * number, key)

    def rules(self, language: str) -> Rules:
        language = language if language in LANGUAGES else ""
        if language not in self._rules:
            self._rules[language] = Rules(self._packs, language)
        return self._rules[language]
