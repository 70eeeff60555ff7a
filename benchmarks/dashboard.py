"""What the dashboard costs, and whether `live` keeps its memory flat. Needs Linux.

`live` runs as a whole process on a pseudo-terminal, and CPU time is read after start-up.
"""

import argparse
import os
import pty
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

LIVE = [sys.executable, "-m", "srcnum_hw", "live", "--device", "sim"]
# The default nine frames a second with a tenth of the samples, so that the simulator's own
# share does not hide the dashboard's.
LIGHT = ["--rate", "240k", "--frame", "26214"]
WARM_UP_S = 4


@contextmanager
def live(options, columns, rows):
    """Run `live` on a terminal that is read and thrown away, and yield its folder in /proc."""
    ours, theirs = pty.openpty()

    def drain():
        with suppress(OSError):
            while os.read(ours, 65536):
                pass
        os.close(ours)

    environment = os.environ | {"TERM": "xterm", "COLUMNS": str(columns), "LINES": str(rows)}
    with subprocess.Popen(
        [*LIVE, *options], stdout=theirs, stderr=theirs, env=environment
    ) as child:
        os.close(theirs)
        threading.Thread(target=drain, daemon=True).start()
        try:
            time.sleep(WARM_UP_S)
            yield Path(f"/proc/{child.pid}")
        finally:
            child.terminate()
    if child.returncode:
        sys.exit(f"`live` ended with status {child.returncode}.")


def cpu_s(process):
    user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def memory_mib(process, seconds):
    """Resident sizes over a while. They rise and fall with the queue; a leak lifts the lowest."""
    pages = []
    for _ in range(20):
        time.sleep(seconds / 20)
        pages.append(int((process / "statm").read_text().split()[1]))
    return [count * os.sysconf("SC_PAGE_SIZE") / 2**20 for count in pages]


def cpu_share(options, columns, rows, seconds):
    with live([*LIGHT, *options], columns, rows) as process:
        before_s = cpu_s(process)
        time.sleep(seconds)
        return (cpu_s(process) - before_s) / seconds


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=24, help="of each CPU measurement")
    parser.add_argument("--minutes", type=float, default=10, help="of the memory run; 0 skips it")
    settings = parser.parse_args(arguments)

    without = cpu_share(["--json"], 80, 24, settings.seconds)
    print(f"{'--json':20}{without:6.1%} of a core")
    for columns, rows in (80, 24), (200, 60):
        share = cpu_share([], columns, rows, settings.seconds)
        print(f"{f'dashboard {columns} x {rows}':20}{share:6.1%} of a core, {share - without:+.1%}")
    if settings.minutes:
        with live([], 120, 40) as process:
            for tenth in range(1, 11):
                sizes = memory_mib(process, 6 * settings.minutes)
                elapsed = settings.minutes * tenth / 10
                print(
                    f"after {elapsed:5.2f} min  {min(sizes):.1f} to {max(sizes):.1f} MiB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
