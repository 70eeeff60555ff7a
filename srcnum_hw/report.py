"""What the pipeline says about one frame."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from srcnum_hw.types import Real


@dataclass(frozen=True)
class Band:
    """A stretch of spectrum and the transmitters centred in it.

    Attributes:
        center_hz: Absolute, or an offset from the tuned frequency when that is not known.
        snr_db: Signal over noise within the band, per antenna.
        eigenvalues_db: Descending, relative to the noise floor.
        bearings_deg: One compass bearing for each transmitter, or None.
        at_least: The band holds as many transmitters as the array can resolve.
        edges: Lower and upper edge in cycles per sample, from -0.5 to 0.5. Known without a rate.
    """

    center_hz: float | None
    width_hz: float | None
    count: int
    snr_db: float
    eigenvalues_db: list[float]
    bearings_deg: list[float] | None
    at_least: bool
    edges: tuple[float, float]

    def to_dict(self) -> dict[str, Any]:
        """The band as `--json` prints it."""
        return {**vars(self), "edges": list(self.edges)}


@dataclass(frozen=True)
class Report:
    """The count for one frame.

    Attributes:
        count: Transmitters in the span, by the chosen estimator. None if the frame was unusable.
        confidence: The probability that `count` is exactly right.
        estimates: The count by each estimator.
        flags: Conditions of the receiver or the frame, such as "clipping".
        at_least: Some band is full, so there may be more transmitters than `count`.
        spectrum_db: Power over the noise floor in equal bins from -0.5 to 0.5 cycles per sample.
        levels_db: Each channel's power against full scale 1.
    """

    time_s: float | None
    count: int | None
    confidence: float | None
    estimates: dict[str, int | None]
    bands: list[Band]
    flags: list[str]
    at_least: bool = False
    spectrum_db: Real = field(default_factory=lambda: np.zeros(0), repr=False, compare=False)
    levels_db: Real = field(default_factory=lambda: np.zeros(0), repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The report as `--json` prints it."""
        return {
            "time_s": None if self.time_s is None else round(self.time_s, 6),
            "count": self.count,
            "confidence": self.confidence,
            "at_least": self.at_least,
            "estimates": self.estimates,
            "bands": [band.to_dict() for band in self.bands],
            "flags": self.flags,
        }
