"""Times whole commands, start-up included, with the peak memory of all their processes."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

HUBBUB = (sys.executable, "-m", "hubbub")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: object) -> Cost:
    began, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.TimeoutExpired):
                if status := process.wait(0.5):
                    raise SystemExit(f"{command} failed with status {status}")
                return Cost(time.perf_counter() - began, peak / 1e6)
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))


def quickest(*command: object, runs: int = 5) -> float:
    def once() -> float:
        began = time.perf_counter()
        subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return time.perf_counter() - began

    return min(once() for _ in range(runs))
