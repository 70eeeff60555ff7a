"""`srcnum_hw.separate`."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame, check_shape
from srcnum_hw.separation.moments import Samples, all_finite
from srcnum_hw.separation.roster import Transmitter
from srcnum_hw.separation.separator import MIN_SAMPLES, Separator
from srcnum_hw.units import parse_positive_hz

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Separation:
    """The transmitters in some samples, each on its own.

    Attributes:
        signals: (count, samples), at the input's rate and frequency and in step with it. Each has
            its mean level at the antennas. complex64, or float64 for real input.
        transmitters: The frequency and estimated quality of each row, and whether it is separated.
    """

    signals: Samples
    transmitters: list[Transmitter]

    @property
    def count(self) -> int:
        return len(self.transmitters)


def separate(
    iq: ArrayLike,
    sample_rate: float | str | None = None,
    *,
    freq: float | str | None = None,
    **options: Any,
) -> Separation:
    """Count the transmitters in (channels, samples) and separate them.

    A row that could not be split from another is still returned, but with a logged warning and
    with `separated` false in its entry of `transmitters`.

    Args:
        iq: Complex samples of a coherent array, or real ones of an instantaneous mixture.
        sample_rate, freq: Sample rate and centre frequency in Hz, or as text like "2.4M".
        options: `method`, `sources`, `frame` and those of `Counter`; see `Separator`.
    """
    samples = _checked(iq)
    tuning = [None if value is None else parse_positive_hz(value) for value in (sample_rate, freq)]
    separator = Separator(**options)
    pieces = [
        (piece.transmitter.index, piece.start, piece.samples())
        for piece in separator.run([Frame(samples, tuning[0], tuning[1])])
    ]
    signals = np.zeros((len(separator.transmitters), samples.shape[1]), samples.dtype)
    for row, start, values in pieces:
        signals[row, start : start + values.size] = values
    for transmitter in separator.transmitters:
        if transmitter.problem:
            _log.warning(
                "Could not separate signal %d: %s.", transmitter.index, transmitter.problem
            )
    return Separation(signals, separator.transmitters)


def _checked(iq: ArrayLike) -> Samples:
    samples = np.asarray(iq)
    if samples.dtype.kind not in "iufc":
        raise InputError(f"The samples are {samples.dtype}, not numbers. Give (channels, samples).")
    check_shape(samples.shape)
    if samples.shape[1] < MIN_SAMPLES:
        raise InputError(
            f"{samples.shape[1]} samples are too few to separate. Give at least {MIN_SAMPLES}."
        )
    samples = np.ascontiguousarray(samples, np.complex64 if samples.dtype.kind == "c" else float)
    if not all_finite(samples):
        raise InputError("The samples hold NaN or infinity. Cut those out, or set them to zero.")
    return samples
