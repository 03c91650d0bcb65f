"""Fuzzes one of hubbub's own parsers with atheris, and prints an input for each distinct way in which it fails."""

import os
import sys
import tempfile
import traceback
from pathlib import Path

import atheris
import typer


def main(
    parser: str = typer.Argument(help="query, formula, rules, mapping, pushed or payload."), runs: int = 50_000
) -> None:
    with atheris.instrument_imports(include=["hubbub"]):
        from tests.faults.parsers import SEEDS, TARGETS, feed
    seen = set()

    def attempt(data: bytes) -> None:
        try:
            feed(TARGETS[parser], data)
        except Exception as error:
            ours = [frame for frame in traceback.extract_tb(error.__traceback__) if f"hubbub{os.sep}" in frame.filename]
            if (place := f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}") not in seen:
                seen.add(place)
                print(f"{place}\n    {data!r}", flush=True)

    corpus = Path(tempfile.mkdtemp(prefix="hubbub-fuzz-"))
    for number, seed in enumerate(SEEDS[TARGETS[parser]]):
        (corpus / str(number)).write_text(seed)
    limits = [f"-runs={runs}", "-seed=1", "-max_len=800", "-timeout=60", "-verbosity=0", f"-artifact_prefix={corpus}/"]
    atheris.Setup([sys.argv[0], str(corpus), *limits], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    typer.run(main)
