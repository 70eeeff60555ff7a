"""What is known about one frame's receiver: its errors, its noise and its antennas."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from srcnum_hw.bearings.virtual_line import virtual_line
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.counting.covariance import bin_frequencies
from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array, load_array
from srcnum_hw.types import Complex, Integers


@dataclass(frozen=True, eq=False)
class Setup:
    """The options and the frame's own knowledge, settled.

    Attributes:
        calibration: One that holds for this frame.
        has_phase: Once `calibration` is applied, the channels' phases are those at the antennas.
        flags: What the report should say about it.
    """

    calibration: Calibration | None
    array: Array | None
    has_phase: bool
    flags: tuple[str, ...] = ()

    def corrections(self, n_bins: int, usable: Integers) -> tuple[Complex | None, Complex | None]:
        """The response (bins, M) and the noise (bins, M, M) of the usable channels, if known."""
        if self.calibration is None:
            return None, None
        response, noise = _corrections(self.calibration, n_bins)
        return response[:, usable], None if noise is None else noise[:, usable[:, None], usable]

    def antennas(self, usable: Integers) -> Array | None:
        """The usable antennas, if their phases can be trusted."""
        if self.array is None or not self.has_phase:
            return None
        return Array.from_points(self.array.points_m[usable])

    def line(self, usable: Integers, frequency_hz: float | None) -> Complex:
        """The virtual line on which paths are counted."""
        if self.array is None:
            raise InputError("Counting paths needs the antennas' positions. Give --array.")
        if (antennas := self.antennas(usable)) is None:
            raise InputError(
                "Counting paths needs a phase calibration that holds for these samples. Give "
                "--calibration FILE, or --calibration applied if they are already aligned."
            )
        return virtual_line(antennas, frequency_hz)


def settle(
    frame: Frame, array: str | Path | Array | None, calibration: Calibration | None, applied: bool
) -> Setup:
    """Combine the user's array and calibration with the frame's own. The user's come first."""
    flags: tuple[str, ...] = ()
    if calibration is not None and (reason := calibration.mismatch(frame)):
        if calibration.n_channels != frame.n_channels:
            raise InputError(f"The calibration does not fit: {reason}. Calibrate this radio.")
        calibration, flags = None, ("calibration-mismatch",)
    calibration = frame.calibration if calibration is None else calibration.for_frame(frame)
    has_phase = applied or frame.phase_aligned
    if calibration is not None:
        has_phase |= calibration.has_phase and not calibration.relative
        array = array or calibration.array
    array = array or frame.array
    geometry = None if array is None else load_array(array, frame.n_channels)
    return Setup(calibration, geometry, has_phase, flags)


@lru_cache(maxsize=4)
def _corrections(calibration: Calibration, n_bins: int) -> tuple[Complex, Complex | None]:
    frequencies = bin_frequencies(n_bins)
    return calibration.response(frequencies), calibration.noise_covariance(np.asarray(frequencies))
