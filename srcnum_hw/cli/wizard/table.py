"""Each channel's errors before and after, and the verdict on what is left."""

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from srcnum_hw.calibration.measure import Measurement
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.calibration.reference import UnusableReferenceError

_MOST_DELAY_SAMPLES, _MOST_GAIN_DB = 0.05, 1.0
_COLUMNS = {
    "delay_samples": ("Delay\nsamples", 4),
    "gain_db": ("Gain\ndB", 2),
    "phase_deg": ("Phase\ndegrees", 2),
}


def show_result(
    before: Calibration, heard: Measurement, after: Measurement | None, most_deg: float
) -> None:
    """Print the errors, and those that the correction left in other samples. Refuse large ones."""
    left = after and after.errors()
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
    for title in ["Channel", "SNR\ndB"]:
        table.add_column(title, justify="right")
    for title, _ in _COLUMNS.values():
        table.add_column(f"{title}\n  before", justify="right")
        table.add_column("after", justify="right", style="green")
    for channel in range(before.n_channels):
        cells = [str(channel), f"{heard.snr_db[channel]:.0f}"]
        for name, (_, digits) in _COLUMNS.items():
            known = name != "delay_samples" or (after and after.is_broad)
            cells += [_cell(errors, name, channel, digits) for errors in (before, known and left)]
        table.add_row(*cells)
    Console(highlight=False).print(table)
    if left:
        _check(left, most_deg)


def _cell(errors: object, name: str, channel: int, digits: int) -> str:
    return f"{getattr(errors, name)[channel]:z.{digits}f}" if errors else "-"


def _check(left: Calibration, most_deg: float) -> None:
    for errors, most, unit in [
        (left.delay_samples, _MOST_DELAY_SAMPLES, "samples"),
        (left.phase_deg, most_deg, "degrees"),
        (left.gain_db, _MOST_GAIN_DB, "dB"),
    ]:
        if (moved := np.abs(errors)).max() > most:
            raise UnusableReferenceError(
                f"The calibration does not hold: channel {moved.argmax()} moved by "
                f"{moved.max():.3g} {unit} between measuring and verifying. Tighten the "
                "connectors, keep everything still, and check that the channels share one clock."
            )
