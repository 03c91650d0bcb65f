"""A sentiment that a user has overruled. It is kept as a tag of the signal, and so outlasts re-analysis."""

from hubbub.analysis import Sentiment

CORRECTED = "corrected_sentiment"
CORRECTIONS = {
    "negative": Sentiment("negative", -0.6, "mild"),
    "neutral": Sentiment("neutral", 0.0, "none"),
    "positive": Sentiment("positive", 0.6, "mild"),
}
