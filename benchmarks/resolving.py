"""The processor time for each text: in the model, in the rules around it, and in resolving."""

import argparse
import time
from itertools import islice
from pathlib import Path

from benchmarks.samples import signals, stories
from hubbub.resolve.settle import Settler
from hubbub.settings import Settings
from hubbub.signal import Signal
from hubbub.text.analyser import Analyser
from hubbub.text.model import Model, Output

# About as many posts as a worker gets at once.
_BATCH = 400
_POSTS_TO_AN_ARTICLE = 20


class TimedModel(Model):
    seconds = 0.0

    def read(self, passages: list[list[str]]) -> list[Output]:
        began = time.process_time()
        outputs = super().read(passages)
        self.seconds += time.process_time() - began
        return outputs


def seconds(analyser: Analyser, settler: Settler, texts: list[Signal], batch: int) -> tuple[float, float]:
    """In analysing them, and in resolving them."""
    analysing = settling = 0.0
    for start in range(0, len(texts), batch):
        some = texts[start : start + batch]
        began = time.process_time()
        analyses = analyser.analyse_many(some)
        analysed = time.process_time()
        for signal, analysis in zip(some, analyses, strict=True):
            settler.settle(signal, analysis)
        analysing, settling = analysing + analysed - began, settling + time.process_time() - analysed
    return analysing, settling


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with `data` and `corpora`")
    parser.add_argument("--size", type=int, default=3000, help="posts of each kind; there are 20 times fewer articles")
    parser.add_argument("--fast", action="store_true")
    options = parser.parse_args()
    posts = options.data / "corpora/posts"
    stream = (post for post in signals(posts / "twitter-v1.1/sample-stream") if post.lang in ("en", "es", "pt"))
    sets = {
        "Posts": (stream, 1),
        "Posts with cashtags": (signals(posts / "cashtag-tweets"), 1),
        "Articles": (stories(options.data), _POSTS_TO_AN_ARTICLE),
    }
    model, folder = TimedModel(fast=options.fast), Path("none")
    analyser, settler = Analyser(model, folder, Settings()), Settler(folder, Settings())
    print("| Texts | Model, ms | Rules, ms | Resolving, ms |\n|---|---|---|---|")
    for name, (source, weight) in sets.items():
        texts = list({text.text: text for text in islice(source, options.size // weight)}.values())
        # Word lists load, and patterns compile, on the first third.
        warm_up, timed = texts[: len(texts) // 3], texts[len(texts) // 3 :]
        seconds(analyser, settler, warm_up, _BATCH // weight)
        model.seconds = 0.0
        analysing, settling = seconds(analyser, settler, timed, _BATCH // weight)
        cells = [1000 * part / len(timed) for part in (model.seconds, analysing - model.seconds, settling)]
        print(f"| {name} | " + " | ".join(f"{cell:.2f}" for cell in cells) + " |")


if __name__ == "__main__":
    main()
