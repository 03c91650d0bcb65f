"""The sets that the model learns from, and how much of each."""

from dataclasses import dataclass

NAMES = ("person", "organization", "place")
_EVERY_TYPE = (*NAMES, "product", "event")


@dataclass(frozen=True)
class LabelledSet:
    path: str
    # Expected number of times that a row's own labels are seen in one pass.
    repeats: float
    # How many rewritings of each row the teachers label for the student.
    variants: int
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
    LabelledSet("sentiment/tweeteval_sentiment", 0.8, 4, balance=0.5),
    LabelledSet("sentiment/sst5", 0.4, 3, balance=0.5, genre="reviews"),
    LabelledSet("sentiment/xlmt_pt", 1.6, 30),
    LabelledSet("sentiment/afrisenti_pt", 0.9, 10, balance=1.0),
    LabelledSet("sentiment/tweets_uy", 1.2, 16, balance=1.0),
    LabelledSet("sentiment/twitter_financial_news", 1.2, 8, balance=0.2, genre="news"),
    LabelledSet("irony/tweeteval_irony", 1.4, 14),
    LabelledSet("irony/isarcasmeval_en", 1.3, 10),
    LabelledSet("irony/irosva", 0.4, 6),
    LabelledSet("intent/complaints", 1.3, 14),
    LabelledSet("aspects/dmaste", 0.7, 4, marks_all_targets=True, derived_sentiment=0.15, genre="reviews"),
    LabelledSet("aspects/mams", 1.0, 7, marks_all_targets=True, genre="reviews"),
    LabelledSet("aspects/mabsa_en", 1.1, 9, marks_all_targets=True, derived_sentiment=0.3, genre="reviews"),
    LabelledSet("aspects/mabsa_es", 1.2, 9, marks_all_targets=True, derived_sentiment=0.3, genre="reviews"),
    LabelledSet("aspects/mabsa_pt", 1.2, 9, marks_all_targets=True, derived_sentiment=0.3, genre="reviews"),
    LabelledSet("aspects/opener_en", 1.2, 12, marks_all_targets=True, derived_sentiment=0.4, genre="reviews"),
    LabelledSet("aspects/opener_es", 1.3, 12, marks_all_targets=True, derived_sentiment=0.4, genre="reviews"),
    LabelledSet("aspects/dong_twitter", 0.3, 2),
    LabelledSet("aspects/newsmtsc", 0.4, 3, genre="news"),
    LabelledSet("aspects/sentfin", 1.4, 9, targets_are_names=True, derived_sentiment=0.6, genre="news"),
    LabelledSet("aspects/finentity", 1.3, 8, targets_are_names=True, derived_sentiment=0.5, genre="news"),
    LabelledSet("aspects/mitchell_en", 0.4, 5),
    LabelledSet("aspects/mitchell_es", 0.6, 12, derived_sentiment=0.15),
    LabelledSet("entities/mitchell_en", 0.4, 5),
    LabelledSet("entities/mitchell_es", 0.6, 12),
    LabelledSet("entities/wnut17", 1.4, 10, entity_types=(*NAMES, "product")),
    LabelledSet("entities/btc", 1.4, 10),
    LabelledSet("entities/uner_pt_bosque", 1.3, 12, genre="news"),
    LabelledSet("entities/harem", 0.3, 4, entity_types=(*NAMES, "event"), genre="news"),
    LabelledSet("entities/mx_news", 0.5, 6, entity_types=_EVERY_TYPE, genre="news"),
    LabelledSet("silver/entities", 0.5, 3, entity_types=_EVERY_TYPE),
    LabelledSet("upos/ud_ewt", 0.3, 4),
    LabelledSet("upos/ud_bosque", 0.3, 4, genre="news"),
    LabelledSet("upos/ud_gsd_es", 0.5, 8, genre="news"),
    LabelledSet("invented/posts", 1.0, 24),
    LabelledSet("invented/service", 1.0, 18),
    LabelledSet("invented/news", 1.0, 18, entity_types=_EVERY_TYPE, genre="news"),
    LabelledSet("invented/reviews", 1.4, 24, marks_all_targets=True, genre="reviews"),
)

UNLABELLED = "silver/unlabelled"
# For each origin of the unlabelled texts: its variants, and its repeats as an example of no irony.
ORIGINS = {
    "news": (2, 0.0),
    "headline": (8, 0.0),
    "cashtag": (1, 0.1),
    "stream": (7, 1.0),
    "tweeteval_emoji": (2, 0.15),
    "tweeteval_emotion": (8, 0.3),
    "tweeteval_offensive": (5, 0.25),
}
