"""Tells the posts that are off a workspace's subject."""

from hubbub.analysis import Analysis
from hubbub.settings.rules import RulesSettings
from hubbub.signal import Signal
from hubbub.text.mentions import Wording
from hubbub.text.rules.format import spelt_out
from hubbub.text.rules.phrases import Phrases, phrase_words

OFF_SUBJECT = "off subject"


class Scope:
    def __init__(self, settings: RulesSettings) -> None:
        self._is_stated = bool(settings.subject)
        # True for the subject. The longest phrase wins, so "apple pie" is no mention of "apple".
        self._phrases: Phrases[bool] = Phrases()
        for phrases, is_on in ((settings.off_subject, False), (settings.subject, True)):
            for phrase in spelt_out(phrases):
                self._phrases.add(phrase, is_on)
        # Handles and hashtags run words together, as in @AcmeRailHelp.
        self._squashed = ["".join(phrase_words(phrase)).lstrip("@#$") for phrase in settings.subject]

    def excludes(self, signal: Signal, wordings: list[Wording], analysis: Analysis) -> bool:
        if not self._phrases:
            return False
        found = {is_on for wording in wordings for _, _, is_on in self._phrases.find(wording.words)}
        labels = [entity.text for entity in analysis.entities if entity.type in ("handle", "hashtag", "cashtag")]
        labels += [signal.author, *(entity.name for entity in analysis.entities)]
        squashed = " ".join("".join(phrase_words(label)).replace("_", "") for label in labels)
        if True in found or any(name.replace("_", "") in squashed for name in self._squashed):
            return False
        if found:
            return True
        # A customer need not name the company, so anything that reads like one is kept.
        may_matter = (
            analysis.intents
            or (analysis.sentiment and analysis.sentiment.label == "negative")
            or any(topic.category for topic in analysis.topics)
            or "reply_to" in signal.tags
        )
        return self._is_stated and not may_matter
