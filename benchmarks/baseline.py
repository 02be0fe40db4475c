"""B, the unit of every timing: plain float32 Keras VGG16 on 384 crops of 96 pixels."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure_b() -> float:
    """Seconds, from a process of its own, so that TensorFlow's threads and memory do not linger."""
    seconds = float(subprocess.run([sys.executable, __file__], capture_output=True, check=True).stdout)
    print(f"B = {seconds:.2f} s")
    return seconds


def report(name: str, seconds: float, b: float) -> None:
    ratio = f"{seconds / b:.2f} B" if seconds > b / 4 else f"B/{b / seconds:.1f}"
    print(f"{name}: {seconds:.3f} s = {ratio}", flush=True)


if __name__ == "__main__":
    import keras
    import numpy as np

    # The time does not depend on the weights' values.
    network = keras.applications.VGG16(include_top=False, weights=None, input_shape=(96, 96, 3))
    crops = np.random.default_rng(0).random((384, 96, 96, 3), np.float32)
    network.predict(crops[:32], verbose=0)
    print(median_seconds(lambda: network.predict(crops, verbose=0), 3))
