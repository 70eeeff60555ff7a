"""Whether each Kraken route keeps up with 5 x 2.4 MS/s, at what cost, and in what memory.

The driver runs under the queue that `live` uses, and nothing is counted. The emulators repeat a
stretch of their scene, so they cost little. The servers run in another process; the fake librtlsdr
runs in this one, and its cost is charged to the driver. Needs Linux.
"""

import argparse
import multiprocessing
import os
import time
from contextlib import contextmanager
from pathlib import Path

from srcnum_hw import open_device
from srcnum_hw.devices.acquisition import Acquisition
from srcnum_hw.emulators.kraken.board import Board
from srcnum_hw.emulators.kraken.heimdall import HeimdallEmulator
from srcnum_hw.emulators.kraken.librtlsdr import fake_librtlsdr
from srcnum_hw.emulators.kraken.suite import SuiteEmulator
from srcnum_hw.simulation.scene import Emitter, make_scene

SCENE = make_scene(Emitter(offset_hz=3e5, bearing_deg=40), Emitter(offset_hz=3e5, bearing_deg=170))
SERVERS = {"suite": (SuiteEmulator, 16), "heimdall": (HeimdallEmulator, 1)}
ROUTES = [*SERVERS, "usb"]
WARM_UP_S = 3


def serve(route, pipe):
    emulator_type, loop = SERVERS[route]
    with emulator_type(SCENE, loop=loop) as emulator:
        pipe.send(emulator.address)
        pipe.recv()


@contextmanager
def emulated(route):
    """Yield the address of a new emulator."""
    if route == "usb":
        with fake_librtlsdr(Board(SCENE, loop=32)):
            yield "usb"
        return
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    server = context.Process(target=serve, args=(route, theirs), daemon=True)
    server.start()
    try:
        yield ours.recv()
    finally:
        ours.send("stop")
        server.join()


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def keep_up(route, seconds):
    """One row of the table."""
    with emulated(route) as address:
        opened = time.monotonic()
        with Acquisition(open_device("kraken", address=address)) as acquisition:
            frames = iter(acquisition)
            next(frames)
            first_s = time.monotonic() - opened
            while time.monotonic() < opened + first_s + WARM_UP_S:
                next(frames)
            started, cpu_started = time.monotonic(), time.process_time()
            n_samples, n_gaps, memory_mb = 0, 0, []
            while (elapsed_s := time.monotonic() - started) < seconds:
                frame = next(frames)
                n_samples += frame.n_samples
                n_gaps += "gap" in frame.flags
                memory_mb.append(resident_mb())
            load = (time.process_time() - cpu_started) / elapsed_s
    half = len(memory_mb) // 2
    return (
        f"| {route} | {first_s:.1f} s | {n_samples / elapsed_s / 1e6:.2f} | {n_gaps} | {load:.1%} "
        f"| {max(memory_mb[: half + 1]):.0f}, {max(memory_mb[half:]):.0f} |"
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="for each route")
    parser.add_argument("--route", choices=ROUTES, action="append", help="by default, all")
    options = parser.parse_args(arguments)
    print("| Route | First frame | MS/s a channel | Gaps | Of one core | Peak MB in each half |")
    print("|---|---|---|---|---|---|")
    for route in options.route or ROUTES:
        print(keep_up(route, options.seconds), flush=True)


if __name__ == "__main__":
    main()
