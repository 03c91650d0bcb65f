"""Which words of a text are its topics: the model's, the packs', and in posts and news the other nouns."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from hubbub.text.mentions import NOUNS, Wording
from hubbub.text.rules.rulebook import Term
from hubbub.text.spans import head_runs

_NEVER_TOPICS = ("url", "handle", "cashtag")
_MAY_BE_TOPICS = ("hashtag", "product", "event")
# In a review, a pack's word is a topic if the model gives that at least this probability.
_ENOUGH_FOR_A_TERM = {"synonyms": 0.4, "always": 0.0, "problems": 0.0}
_LONGEST_COMPOUND = 3
_NO_TERM = Term("synonyms")


class Genre(Enum):
    """The model learnt topics from reviews, and finds few in other texts."""

    REVIEW = "review"
    POST = "post"
    NEWS = "news"


class Subject(NamedTuple):
    first: int
    stop: int
    term: Term


def find_subjects(wording: Wording, genre: Genre) -> list[Subject]:
    barred = wording.ignored | {
        word
        for first, stop, entity in wording.mentions
        if entity.type in _NEVER_TOPICS or (genre is not Genre.REVIEW and entity.type not in _MAY_BE_TOPICS)
        for word in range(first, stop)
    }
    terms = [Subject(*found) for found in wording.terms if found[2].topic]
    vague = {word for first, stop, term in wording.terms if term.kind == "vague" for word in range(first, stop)}
    subjects = list(_from_model(wording, genre, barred, vague, terms))
    taken = barred.union(*(range(first, stop) for first, stop, _ in subjects))
    if genre is Genre.NEWS and not wording.reading.is_title:
        # An everyday word such as "service" must recur before an article is about it.
        counts = Counter(term.topic for _, _, term in terms)
        passing = [one for one in terms if one.term.kind == "synonyms" and counts[one.term.topic] == 1]
        taken.update(word for first, stop, _ in passing for word in range(first, stop))
    for subject in terms:
        if taken.isdisjoint(range(subject.first, subject.stop)) and _is_topic(wording, subject, genre):
            subjects.append(subject)
            taken.update(range(subject.first, subject.stop))
    if genre is not Genre.REVIEW:
        # The rest of "service centre" or "payment option" is no topic of its own.
        edges = {edge for first, stop, _ in subjects for edge in (first, stop)}
        taken.update(word for first, stop, _ in wording.mentions for word in range(first, stop))
        subjects += [noun for noun in _other_nouns(wording, genre, taken, vague) if edges.isdisjoint(noun[:2])]
    return sorted(subjects, key=lambda subject: subject.first)


def _from_model(
    wording: Wording, genre: Genre, barred: set[int], vague: set[int], terms: list[Subject]
) -> Iterator[Subject]:
    term_at = {word: term for term in terms for word in range(term.first, term.stop)}
    free = 0
    for first, stop in head_runs(wording.reading, "aspect"):
        first = max(first, free)
        while first < stop and first in barred:
            first += 1
        while first < stop and (stop - 1 in barred or wording.words[stop - 1] == "."):
            stop -= 1
        words = range(first, stop)
        if not words or not wording.words[first][0].isalnum():
            continue
        inside = next((term_at[word] for word in reversed(words) if word in term_at), None)
        if inside and max(inside.first, free) <= first and stop <= inside.stop:
            # The model often stops short of the end of a phrase such as "air con".
            subject = inside._replace(first=max(inside.first, free))
        elif genre is Genre.REVIEW:
            subject = Subject(first, stop, Term("synonyms", "", inside.term.category) if inside else _NO_TERM)
        elif inside or vague.issuperset(words) or wording.classes[stop - 1] != "NOUN":
            continue
        else:
            subject = Subject(first, stop, _NO_TERM)
        free = subject.stop
        yield subject


def _is_topic(wording: Wording, subject: Subject, genre: Genre) -> bool:
    first, stop, term = subject
    if term.kind != "problems" and stop - first == 1 and wording.classes[first] not in NOUNS:
        return False
    if genre is not Genre.REVIEW:
        return True
    return bool(1 - wording.reading.of_words("aspect")[first, 0] >= _ENOUGH_FOR_A_TERM[term.kind])


def _is_plain(wording: Wording, word: int) -> bool:
    """Capitals inside a word make it a name or a ticker."""
    return wording.words[word].isalpha() and wording.written(word, word + 1)[1:].islower()


def _other_nouns(wording: Wording, genre: Genre, taken: set[int], vague: set[int]) -> list[Subject]:
    """In a post, every noun. In news, compounds, and the nouns of the title or that it repeats."""
    words, runs = wording.words, list[list[int]]()
    for word, name in enumerate(wording.classes):
        if name == "NOUN" and word not in taken and len(words[word]) > 2 and _is_plain(wording, word):
            if runs and runs[-1][-1] == word - 1:
                runs[-1].append(word)
            elif not word or words[word - 1] != "-":
                runs.append([word])
    subjects = []
    for run in runs:
        while run and run[-1] in vague:
            run.pop()
        while run and run[0] in vague:
            del run[0]
        if 0 < len(run) <= _LONGEST_COMPOUND and words[run[-1] + 1 : run[-1] + 2] != ["-"]:
            subjects.append(Subject(run[0], run[-1] + 1, _NO_TERM))
    if genre is Genre.POST or wording.reading.is_title:
        return subjects
    counts = Counter(words[first] for first, _, _ in subjects)
    return [one for one in subjects if one.stop - one.first > 1 or counts[words[one.first]] > 2]
