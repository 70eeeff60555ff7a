"""`srcnum-hw live`."""

import logging
from contextlib import suppress
from itertools import islice
from typing import Any

import click

from srcnum_hw.cli import options
from srcnum_hw.cli.interrupts import interrupted_once
from srcnum_hw.devices.registry import open_device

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
    with suppress(KeyboardInterrupt), interrupted_once():
        _count(device, frames, as_json, given)


def _count(device: str, n_frames: int | None, as_json: bool, given: dict[str, Any]) -> None:
    from srcnum_hw.counting.counter import Counter
    from srcnum_hw.devices.acquisition import Acquisition
    from srcnum_hw.devices.calibrated import calibrated
    from srcnum_hw.display.views import FrameInfo, open_view

    counter = Counter(**options.pick(given, options.COUNTING_KEYWORDS))
    with open_device(device, **options.pick(given, options.DEVICE_KEYWORDS)) as radio:
        acquisition, n_counted = Acquisition(radio), 0
        frames = calibrated(acquisition, radio, given["calibration"])
        try:
            with open_view(radio, as_json=as_json) as view, acquisition:
                for frame, label in islice(frames, n_frames):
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
