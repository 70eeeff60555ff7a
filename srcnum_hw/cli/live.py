"""`srcnum-hw live`."""

import logging
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any

import click

from srcnum_hw.cli import options
from srcnum_hw.devices.registry import open_device

if TYPE_CHECKING:
    from srcnum_hw.devices.base import Device
    from srcnum_hw.frame import Frame

_log = logging.getLogger(__name__)


@click.command("live")
@options.device(required=True)
@options.tuning
@options.counting
@click.option("--frames", type=click.IntRange(1, 2**62), metavar="N", help="Stop after N frames.")
@options.json_lines
def command(device: str, frames: int | None, as_json: bool, **given: Any) -> None:
    """Count the transmitters that a radio hears now.

    On a terminal this shows the dashboard, and in a pipe it prints a line for each frame. The
    stored calibration that matches the radio is applied, unless --calibration is given.

    \b
    Examples:
      srcnum-hw live --device sim
      srcnum-hw live --device kraken --freq 433.92M --array kraken-200
      srcnum-hw live --device kraken --band 433.92M:25k --json | jq .count
      srcnum-hw live --device pluto --address usb: --freq 2437M --frames 100
    """
    with suppress(KeyboardInterrupt), _interrupted_once():
        _count(device, frames, as_json, given)


def _count(device: str, n_frames: int | None, as_json: bool, given: dict[str, Any]) -> None:
    from srcnum_hw.counting.counter import Counter
    from srcnum_hw.devices.acquisition import Acquisition
    from srcnum_hw.display.views import FrameInfo, open_view

    counter = Counter(**options.pick(given, options.COUNTING_KEYWORDS))
    with open_device(device, **options.pick(given, options.DEVICE_KEYWORDS)) as radio:
        acquisition, n_counted = Acquisition(radio), 0
        calibrated = _calibrated(acquisition, radio, given["calibration"])
        try:
            with open_view(radio, as_json=as_json) as view, acquisition:
                for frame, label in islice(calibrated, n_frames):
                    report = counter.count(frame)
                    n_counted += 1
                    dropped = acquisition.dropped
                    view.show(
                        FrameInfo.of(frame, radio, dropped=dropped, calibration=label), report
                    )
        finally:
            _log.info(
                "Counted %d frame%s, dropped %d.%s",
                n_counted,
                "" if n_counted == 1 else "s",
                acquisition.dropped,
                " A lower --rate or a longer --frame is less work." if acquisition.dropped else "",
            )


def _calibrated(
    frames: Iterable["Frame"], radio: "Device", option: str | None
) -> Iterator[tuple["Frame", str | None]]:
    """Each frame with any stored calibration attached, and a word for the one in use."""
    from srcnum_hw.calibration import store

    if option is not None:
        yield from ((frame, "applied" if option == "applied" else "from file") for frame in frames)
        return

    def conditions(frame: "Frame") -> object:
        tuning = frame.n_channels, frame.center_hz, frame.sample_rate_hz, frame.gain_db
        return radio.identity, tuning, store.corrects_itself(frame)

    # Another program may retune a server, and a lost radio may come back as another one.
    for _, run in groupby(frames, conditions):
        first = next(run)
        stored = store.lookup(radio, first)
        for frame in chain([first], run):
            if stored is None:
                yield frame, None
            else:
                yield replace(frame, calibration=stored.for_frame(frame)), "stored"


@contextmanager
def _interrupted_once() -> Iterator[None]:
    """Let the first Ctrl-C or SIGTERM through and no more, so that none cuts the clean-up short."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        # With no exception on its way up, the last interrupt was swallowed, as in a finalizer.
        if not interrupted or sys.exception() is None:
            interrupted = True
            raise KeyboardInterrupt

    default = signal.default_int_handler
    numbers = [number for number in signal.valid_signals() if signal.getsignal(number) is default]
    try:
        for number in numbers:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN if interrupted else default)
