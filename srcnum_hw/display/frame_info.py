"""What a view needs to know about a frame."""

from dataclasses import dataclass
from typing import Self

from srcnum_hw.frame import Frame, Source


@dataclass(frozen=True)
class FrameInfo:
    """A frame without its samples, small enough to pass between processes.

    Attributes:
        true_count: What the simulator put on the air.
        dropped: The frames lost so far because counting fell behind.
        calibration: A few words on the calibration in use, such as "stored".
    """

    n_channels: int
    n_samples: int
    sample_rate_hz: float | None = None
    center_hz: float | None = None
    gain_db: float | None = None
    true_count: int | None = None
    dropped: int = 0
    calibration: str | None = None

    @classmethod
    def of(
        cls,
        frame: Frame,
        source: Source | None = None,
        *,
        dropped: int = 0,
        calibration: str | None = None,
    ) -> Self:
        """Describe `frame`. `calibration` names one that is used in place of the frame's own."""
        if calibration is None and (frame.phase_aligned or frame.calibration is not None):
            calibration = "from source"
        return cls(
            frame.n_channels,
            frame.n_samples,
            frame.sample_rate_hz,
            frame.center_hz,
            frame.gain_db,
            None if source is None else source.true_count(frame),
            dropped,
            calibration,
        )
