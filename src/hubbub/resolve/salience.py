"""How far a text is about each thing that it mentions."""

from collections import defaultdict

from hubbub.analysis import TITLE, Entity

_LEAST, _IN_TITLE, _IN_LEAD, _REPEATED = 0.1, 0.4, 0.4, 0.45
# Mentions after the first that earn all of `_REPEATED`.
_OFTEN = 5
# In characters: a first mention this far in earns half of `_IN_LEAD`; up to half as far, all of it.
_LEAD = 300


def weigh(entities: list[Entity]) -> None:
    """All mentions of a thing get one salience. It is 0.5 or more for those in the title or the lead."""
    mentions_of = defaultdict(list)
    for entity in entities:
        mentions_of[entity.key].append(entity)
    for mentions in mentions_of.values():
        starts = [mention.start for mention in mentions if mention.paragraph != TITLE]
        salience = _LEAST + _REPEATED * min(1, (len(mentions) - 1) / _OFTEN)
        if len(starts) < len(mentions):
            salience += _IN_TITLE
        if starts:
            salience += _IN_LEAD * min(1, _LEAD / 2 / max(1, min(starts)))
        salience = round(min(1, salience), 2)
        for mention in mentions:
            mention.salience = salience
