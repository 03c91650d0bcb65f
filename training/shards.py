"""Files of texts, named LANGUAGE-ORIGIN.txt, with one text a line and tabs between its words."""

from collections.abc import Iterable
from pathlib import Path

from training.examples import Forms


def find_shards(folder: Path, languages: Iterable[str]) -> list[Path]:
    return sorted(path for language in languages for path in folder.glob(f"{language}-*.txt"))


def read_shard(path: Path) -> list[Forms]:
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def write_shard(path: Path, texts: Iterable[Forms]) -> None:
    write_whole(path, "".join("\t".join(forms) + "\n" for forms in texts).encode(errors="replace"))


def write_whole(path: Path, content: bytes) -> None:
    """A stage skips the files that are there, so none may be there in part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".partial").write_bytes(content)
    path.with_suffix(".partial").replace(path)
