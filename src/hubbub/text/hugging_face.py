"""Puts a Hugging Face model's sentiment or entities in place of the bundled model's."""

from itertools import accumulate
from pathlib import Path
from typing import Any

from hubbub.errors import HubbubError
from hubbub.text.heads import ENTITY_TYPES, MESSAGE_HEADS, WORD_HEADS, sentiment_index
from hubbub.text.model import Output

_TYPES = {"per": "person", "org": "organization", "loc": "place", "gpe": "place", "pro": "product", "eve": "event"}


def _pipeline(task: str, model: str, **options: Any) -> Any:
    try:
        import transformers
    except ImportError:
        raise HubbubError(
            'A Hugging Face model needs an extra. Install it with: pip install ".[transformers]"'
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline(task, model=model, **options)
    except (OSError, ValueError) as error:
        raise HubbubError(f"Cannot load the model {model}: {str(error).splitlines()[0]}") from None


class OtherSentiment:
    def __init__(self, model: str) -> None:
        self.name = Path(model).name
        self._classify = _pipeline("text-classification", model, top_k=None, truncation=True)
        labels = self._classify.model.config.id2label.values()
        self._columns = {label: column for label in labels if (column := sentiment_index(label)) is not None}
        if len(self._columns) < len(labels):
            raise HubbubError(
                f"{model} has the labels {', '.join(labels)}. "
                "Name them negative, neutral or positive under id2label in its config.json."
            )

    def __call__(self, forms: list[str], output: Output) -> Output:
        message = output.message.copy()
        sentiment = message[MESSAGE_HEADS["sentiment"]]
        sentiment[:] = 0
        for guess in self._classify(["".join(forms).strip()])[0]:
            sentiment[self._columns[guess["label"]]] += guess["score"]
        return output._replace(message=message)


class OtherEntities:
    def __init__(self, model: str) -> None:
        self.name = Path(model).name
        self._find = _pipeline("token-classification", model, aggregation_strategy="first")

    def __call__(self, forms: list[str], output: Output) -> Output:
        words = output.words.copy()
        tags = words[:, WORD_HEADS["entity"]]
        tags[:], tags[:, 0] = 0, 1
        ends = list(accumulate(map(len, forms)))
        for found in self._find("".join(forms)):
            if kind := _TYPES.get(found["entity_group"][:3].lower()):
                inside = [at for at, end in enumerate(ends) if found["start"] < end <= found["end"]]
                begins = 1 + 2 * ENTITY_TYPES.index(kind)
                tags[inside] = 0
                tags[inside[:1], begins] = tags[inside[1:], begins + 1] = 1
        return output._replace(words=words)
