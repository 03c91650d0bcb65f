"""The labelled sets that the model learns from, and how much of each goes into one pass."""

from dataclasses import dataclass

NAMES = ("person", "organization", "place")


@dataclass(frozen=True)
class LabelledSet:
    path: str
    # Expected number of times that a row is seen in one pass by the student, and by a teacher.
    student: float
    teacher: float = 0.0
    # How far to cancel the set's own class frequencies: 1 gives the posterior of balanced classes.
    balance: float = 0.0
    entity_types: tuple[str, ...] = NAMES
    marks_all_targets: bool = False
    targets_are_names: bool = False
    # Weight of a message label derived from targets that all agree.
    derived_sentiment: float = 0.0
    # Edited prose and reviews are, nearly always, not sarcastic; news is not a complaint either.
    genre: str = "posts"


SETS = (
    LabelledSet("sentiment/tweeteval_sentiment", 0.7, 0.45, balance=1.0),
    LabelledSet("sentiment/sst5", 0.25, balance=0.5, genre="reviews"),
    LabelledSet("sentiment/xlmt_pt", 2.0),
    LabelledSet("sentiment/afrisenti_pt", 1.0, balance=1.0),
    LabelledSet("sentiment/tweets_uy", 1.7, balance=1.0),
    LabelledSet("sentiment/twitter_financial_news", 1.4, 1.3, balance=0.3, genre="news"),
    LabelledSet("irony/tweeteval_irony", 1.5, 1.2),
    LabelledSet("irony/isarcasmeval_en", 1.4, 1.0),
    LabelledSet("irony/irosva", 0.35),
    LabelledSet("intent/complaints", 1.5, 1.3),
    LabelledSet("aspects/dmaste", 0.7, marks_all_targets=True, derived_sentiment=0.15, genre="reviews"),
    LabelledSet("aspects/mams", 1.0, marks_all_targets=True, genre="reviews"),
    LabelledSet("aspects/mabsa_en", 1.0, marks_all_targets=True, derived_sentiment=0.3, genre="reviews"),
    LabelledSet("aspects/mabsa_es", 1.0, marks_all_targets=True, derived_sentiment=0.3, genre="reviews"),
    LabelledSet("aspects/mabsa_pt", 1.0, marks_all_targets=True, derived_sentiment=0.3, genre="reviews"),
    LabelledSet("aspects/opener_en", 1.3, marks_all_targets=True, derived_sentiment=0.4, genre="reviews"),
    LabelledSet("aspects/opener_es", 1.6, marks_all_targets=True, derived_sentiment=0.4, genre="reviews"),
    LabelledSet("aspects/dong_twitter", 0.3),
    LabelledSet("aspects/newsmtsc", 0.35, genre="news"),
    LabelledSet("aspects/sentfin", 1.8, 1.2, targets_are_names=True, derived_sentiment=0.6, genre="news"),
    LabelledSet("aspects/finentity", 1.5, 1.0, targets_are_names=True, derived_sentiment=0.5, genre="news"),
    LabelledSet("aspects/mitchell_en", 0.5),
    LabelledSet("aspects/mitchell_es", 0.8, derived_sentiment=0.25),
    LabelledSet("entities/mitchell_en", 0.5),
    LabelledSet("entities/mitchell_es", 0.8),
    LabelledSet("entities/wnut17", 1.6, entity_types=(*NAMES, "product")),
    LabelledSet("entities/btc", 1.5),
    LabelledSet("entities/uner_pt_bosque", 1.3, genre="news"),
    LabelledSet("entities/harem", 0.35, entity_types=(*NAMES, "event"), genre="news"),
    LabelledSet("entities/mx_news", 0.5, entity_types=(*NAMES, "product", "event"), genre="news"),
    LabelledSet("silver/entities", 0.7, entity_types=(*NAMES, "product", "event")),
    LabelledSet("upos/ud_ewt", 0.4),
    LabelledSet("upos/ud_bosque", 0.4, genre="news"),
    LabelledSet("upos/ud_gsd_es", 0.6, genre="news"),
)
UNLABELLED = "silver/unlabelled"
