"""What one band of one segment yields for each of its sources."""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.separation.batch import Unmixing
from srcnum_hw.separation.moments import Samples, power
from srcnum_hw.types import Real

# An output is a mixture once others make up this much of it.
_MOST_CROSSTALK = 0.1
_BEST_QUALITY_DB = 80.0

ALIKE = (
    "noise-like signals in one band, such as two of OFDM, cannot be told apart "
    "blindly. A calibrated array (--array and --calibration) splits them by bearing"
)
CROWDED = (
    "the band holds more signals or echoes than were taken out of it. Try a higher --sources, a "
    "narrower --band or more antennas"
)
FAINT = "nothing stronger than the noise came out, so the count may be too high. Try --sources"
CLOSE = "transmitters in one band come from nearly the same direction. Try a wider array"


@dataclass(frozen=True, eq=False)
class Extraction:
    """One source in one segment.

    Attributes:
        values: Radio: bins of the segment's unitary spectrum, from `first_bin` on, where 0 is the
            tuned frequency. Sound: samples.
        signature: (channels,), such that the source's part of the input is signature * values.
        edges: The frequencies that it occupies, in cycles per sample.
        quality_db: The estimated ratio of signal to noise and crosstalk.
        problem: Why it is still a mixture, or None if it is separated.
    """

    values: Samples
    signature: Samples
    quality_db: float
    problem: str | None
    edges: tuple[float, float] = (-0.5, 0.5)
    first_bin: int = 0


def judge(
    unmixing: Unmixing, errors: Real, coupling: Samples, leftover: Real
) -> list[tuple[float, str | None]]:
    """Each output's quality in dB, and its problem.

    Args:
        errors: The noise and expected crosstalk in each output, as a part of its source's power.
        coupling: The gain (outputs, sources) from each source to each output.
        leftover: The strongest signal that no output holds, as a part of each source's power.
    """
    confused = unmixing.confusion.sum(axis=1)
    gains = power(coupling)
    crosstalk = gains.sum(axis=1) / gains.diagonal() - 1
    conditions = {
        FAINT: errors > 1,
        CROWDED: leftover > _MOST_CROSSTALK,
        ALIKE: confused > _MOST_CROSSTALK,
        CLOSE: crosstalk > _MOST_CROSSTALK,
    }
    problems = np.select(list(conditions.values()), list(conditions), "")
    quality_db = -10 * np.log10(errors + confused + leftover / 2 + 10 ** (-_BEST_QUALITY_DB / 10))
    return [
        (round(value, 1), problem or None)
        for value, problem in zip(quality_db.tolist(), problems.tolist(), strict=True)
    ]
