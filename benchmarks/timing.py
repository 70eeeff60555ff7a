"""Timers that the benchmarks share."""

import statistics
import subprocess
import sys
import time


def median_s(*calls, repeats):
    """The median wall time of each call. They take turns, so that all meet the same machine."""
    times = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def command(*arguments):
    """A call that runs `srcnum-hw ARGUMENTS` as a whole process."""
    line = [sys.executable, "-m", "srcnum_hw", *map(str, arguments)]
    return lambda: subprocess.run(line, capture_output=True, check=True)
