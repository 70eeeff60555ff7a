"""`srcnum-hw record`."""

import logging
import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srcnum_hw.cli import options
from srcnum_hw.cli.interrupts import interrupted_once
from srcnum_hw.devices.registry import open_device
from srcnum_hw.errors import InputError

if TYPE_CHECKING:
    from srcnum_hw.calibration.model import Calibration
    from srcnum_hw.devices.acquisition import Acquisition
    from srcnum_hw.frame import Frame
    from srcnum_hw.recordings.writer import SigmfWriter

_log = logging.getLogger(__name__)
# Disks stall for seconds at a time, and nobody is waiting for an answer.
_BACKLOG_S = 10.0


@click.command("record")
@click.argument("out", type=click.Path(path_type=Path))
@options.device(required=True)
@options.tuning
@options.array
@click.option(
    "--calibration",
    metavar="FILE|applied",
    help="Save this calibration with the samples, in place of the stored one that matches.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    metavar="S",
    help="Stop at the end of the frame that completes S seconds.",
)
@click.option("--frames", type=click.IntRange(1, 2**62), metavar="N", help="Stop after N frames.")
@click.option("--overwrite", is_flag=True, help="Replace a recording of the same name.")
def command(out: Path, device: str, overwrite: bool, **given: Any) -> None:
    """Save a radio's samples as OUT.sigmf-data and OUT.sigmf-meta, until Ctrl-C.

    The frames, the array, the calibration and any gaps are saved too, so `replay` gives the
    reports that `live` would have given. A KrakenSDR writes 86 GB an hour.

    \b
    Examples:
      srcnum-hw record demo --device sim --seconds 2
      srcnum-hw record site --device kraken --freq 433.92M --array kraken-200
    """
    from srcnum_hw.devices.acquisition import Acquisition
    from srcnum_hw.recordings.writer import SigmfWriter

    hardware: dict[str, str] = {}
    with (
        suppress(KeyboardInterrupt),
        interrupted_once(),
        SigmfWriter(out, overwrite=overwrite, fields=hardware) as writer,
        open_device(device, **options.pick(given, options.DEVICE_KEYWORDS)) as radio,
        Acquisition(radio, _BACKLOG_S) as acquisition,
    ):
        hardware["core:hw"] = radio.name
        frames = _described(acquisition, given["array"], given["calibration"])
        _write(islice(frames, given["frames"]), writer, given["seconds"] or math.inf)


def _described(
    acquisition: "Acquisition", array: str | None, calibration: str | None
) -> Iterator["Frame"]:
    """The frames, with the array and calibration that `live` would count them with."""
    from srcnum_hw.calibration import store
    from srcnum_hw.devices.calibrated import calibrated
    from srcnum_hw.geometry import load_array

    chosen = None if calibration in (None, "applied") else store.load(str(calibration))
    antennas = None
    for frame, _ in calibrated(acquisition, acquisition.device, calibration):
        if calibration == "applied":
            frame = replace(frame, phase_aligned=True)
        elif chosen is not None:
            if reason := chosen.mismatch(frame):
                raise InputError(f"{calibration} does not hold here: {reason}. Calibrate again.")
            frame = replace(frame, calibration=chosen.for_frame(frame))
        if array is not None:
            antennas = load_array(antennas or array, frame.n_channels)
            own = frame.calibration and _without_array(frame.calibration)
            frame = replace(frame, array=antennas, calibration=own)
        yield frame


@lru_cache(maxsize=1)
def _without_array(calibration: "Calibration") -> "Calibration":
    """A calibration's array overrules a frame's, but must not overrule the user's."""
    return replace(calibration, array=None)


def _write(frames: Iterator["Frame"], writer: "SigmfWriter", seconds: float) -> None:
    length_s, n_gaps, status = 0.0, 0, ""
    try:
        for frame in frames:
            writer.write(frame)
            length_s = writer.n_samples / (frame.sample_rate_hz or math.inf)
            n_gaps += "gap" in frame.flags
            status = (
                f"{length_s:.1f} s of {frame.n_channels} channels, {writer.n_bytes / 1e6:.1f} MB, "
                f"{n_gaps} gap{'' if n_gaps == 1 else 's'}"
            )
            _show(f"Recording: {status}. Ctrl-C stops.")
            if length_s >= seconds:
                break
    finally:
        _show("")
        if status:
            _log.info("Saved %s: %s.", writer.meta_path, status)


def _show(status: str) -> None:
    """Replace the terminal's current line. The cursor stays at its start, for any message."""
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{status}\r", nl=False, err=True)
