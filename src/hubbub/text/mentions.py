"""The entities and topics of a reading, each with the sentiment towards it."""

from hubbub.analysis import Entity, Label, Sentiment, Topic
from hubbub.text.literals import find_literals
from hubbub.text.reading import Reading
from hubbub.text.spans import Run, entity_type, head_runs

_LABELS: tuple[Label, ...] = ("negative", "neutral", "positive")
_STRONG = 0.75


def sentiment_of(probabilities: list[float]) -> Sentiment:
    label = _LABELS[probabilities.index(max(probabilities))]
    score = round(probabilities[2] - probabilities[0], 3)
    return Sentiment(
        label, score, "none" if label == "neutral" else "strong" if abs(score) >= _STRONG else "mild"
    )


def entity_at(reading: Reading, kind: str, start: int, end: int) -> Entity:
    first, stop = reading.words_at(start, end)
    paragraph, sentence = reading.position(first)
    return Entity(
        text=reading.text[start:end],
        type=kind,
        start=start,
        end=end,
        sentiment=sentiment_of(reading.polarity(first, stop)).label if reading.passages else None,
        paragraph=paragraph,
        sentence=sentence,
    )


def find_entities(reading: Reading) -> list[Entity]:
    found = list(find_literals(reading.text))
    # A hashtag's word can be a name as well; the other literals cannot.
    taken = {word for kind, *span in found if kind != "hashtag" for word in range(*reading.words_at(*span))}
    for run in head_runs(reading, "entity") if reading.passages else ():
        if free := [word for word in range(*run) if word not in taken]:
            found.append((entity_type(reading, run), *reading.offsets(free[0], free[-1] + 1)))
    return [entity_at(reading, *mention) for mention in sorted(found, key=lambda mention: mention[1])]


def topic_at(reading: Reading, run: Run, opinion: Run | None) -> Topic:
    start, end = reading.offsets(*run)
    sentiment = sentiment_of(reading.polarity(*run))
    paragraph, sentence = reading.position(run.first)
    return Topic(
        text=reading.text[start:end],
        start=start,
        end=end,
        sentiment=sentiment.label,
        strength=sentiment.strength,
        opinion=reading.text[slice(*reading.offsets(*opinion))]
        if opinion and sentiment.label != "neutral"
        else "",
        paragraph=paragraph,
        sentence=sentence,
        key=" ".join(reading.lowered[run.first : run.stop]),
    )


def find_topics(reading: Reading) -> list[Topic]:
    if not reading.passages:
        return []
    opinions = head_runs(reading, "opinion")
    return [topic_at(reading, run, _nearest(reading, run, opinions)) for run in head_runs(reading, "aspect")]


def _nearest(reading: Reading, topic: Run, opinions: list[Run]) -> Run | None:
    sentence = reading.sentences[reading.sentence_index(topic.first)]
    nearby = [run for run in opinions if sentence.first <= run.first < sentence.stop and run != topic]
    return min(nearby, key=lambda run: max(run.first - topic.stop, topic.first - run.stop), default=None)
