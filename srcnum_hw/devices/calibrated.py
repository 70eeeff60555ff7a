"""Attaches the stored calibration that matches a radio to its frames."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from srcnum_hw.calibration import store
from srcnum_hw.devices.base import Device
from srcnum_hw.frame import Frame


def calibrated(
    frames: Iterable[Frame], radio: Device, option: str | None
) -> Iterator[tuple[Frame, str | None]]:
    """Each frame with any stored calibration attached, and a word for the one in use."""
    if option is not None:
        yield from ((frame, "applied" if option == "applied" else "from file") for frame in frames)
        return

    def conditions(frame: Frame) -> object:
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
