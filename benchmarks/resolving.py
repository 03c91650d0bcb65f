"""The processor time that resolving names, places and stories adds to the analysis of posts and of articles."""

import argparse
import time
from itertools import islice
from pathlib import Path

from benchmarks.samples import signals, stories
from hubbub.pipeline.analysing import Setup, _steps
from hubbub.settings import Settings
from hubbub.signal import Signal

_WARM_UP = 20


def milliseconds(texts: list[Signal]) -> tuple[float, float]:
    """For each text: in finding its mentions, and in resolving them."""
    analyser, settler = _steps(Setup.of(Path("none"), Settings()))
    for signal in texts[:_WARM_UP]:
        settler.settle(signal, analyser.analyse(signal))
    analysing = settling = 0.0
    for signal in texts[_WARM_UP:]:
        began = time.process_time()
        analysis = analyser.analyse(signal)
        analysed = time.process_time()
        settler.settle(signal, analysis)
        analysing, settling = analysing + analysed - began, settling + time.process_time() - analysed
    scale = 1000 / (len(texts) - _WARM_UP)
    return analysing * scale, settling * scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with `data` and `corpora`")
    parser.add_argument("--size", type=int, default=4000, help="posts of each kind; there are 40 times fewer articles")
    options = parser.parse_args()
    posts = options.data / "corpora/posts"
    stream = (post for post in signals(posts / "twitter-v1.1/sample-stream") if post.lang in ("en", "es", "pt"))
    sets = {
        "Posts": islice(stream, options.size + _WARM_UP),
        "Posts with cashtags": islice(signals(posts / "cashtag-tweets"), options.size + _WARM_UP),
        "Articles": islice(stories(options.data), options.size // 40 + _WARM_UP),
    }
    print("| Texts | Analysis, ms | Resolving, ms | Added |\n|---|---|---|---|")
    for name, texts in sets.items():
        analysing, settling = milliseconds(list(texts))
        print(f"| {name} | {analysing:.2f} | {settling:.3f} | {settling / analysing:.1%} |")


if __name__ == "__main__":
    main()
