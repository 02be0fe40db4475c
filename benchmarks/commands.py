"""What a command costs, from the start of its process."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    """At its peak."""


def measure(module: str, *words: object) -> Cost:
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", module, *map(str, words)]
    child = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while child.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, child.memory_info().rss)
        time.sleep(0.01)
    if child.returncode:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return Cost(time.perf_counter() - started, peak / 1e9)
