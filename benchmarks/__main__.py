"""Runs every benchmark, each in its own process: `python -m benchmarks [--quick]`."""

import argparse
import subprocess
import sys

# With each, the arguments that shorten it.
BENCHMARKS = {
    "counting": [],
    "interfaces": [],
    "separation": [],
    "calibration": ["--seeds", "2"],
    "pluto": [],
    "kraken": ["--seconds", "8"],
    "replay": ["--gigabytes", "0.2", "0.4"],
    "file_offsets": [],
    "dashboard": ["--seconds", "6", "--minutes", "0"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="shorten the long runs")
    quick = parser.parse_args().quick
    for name, shorter in BENCHMARKS.items():
        print(f"\n== {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *shorter * quick], check=True)


if __name__ == "__main__":
    main()
