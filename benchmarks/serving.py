"""`hubbub serve` as a process of its own, for the benchmarks that call it."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit


@contextmanager
def served(folder: Path | str) -> Iterator[str]:
    """Yields its address."""
    command = [sys.executable, "-m", "hubbub", "-w", str(folder), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://{urlsplit(server.stdout.readline()).netloc}"
        finally:
            server.terminate()
