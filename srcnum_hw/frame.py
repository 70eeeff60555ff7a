"""The one frame type and the one source interface, for radios, recordings and the simulator."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from srcnum_hw.errors import InputError
from srcnum_hw.geometry import Array
from srcnum_hw.sample_format import FLOAT32, SampleFormat
from srcnum_hw.types import Complex

if TYPE_CHECKING:
    from srcnum_hw.calibration.model import Calibration

MIN_CHANNELS, MAX_CHANNELS = 2, 16
MIN_FRAME_SAMPLES, MAX_FRAME_SAMPLES = 4, 2**24


@dataclass(frozen=True, eq=False)
class Frame:
    """Simultaneous samples from every channel, with what their source knows about them.

    Attributes:
        iq: (channels, samples) complex64.
        time_s: When the first sample was taken, counted from the start of the source.
        phase_aligned: The source has already removed delay, gain and phase errors.
        calibration: Errors that the source measured itself and that are still in `iq`.
        array: The antenna positions, if the source knows them.
        sample_format: The narrowest storage that holds `iq` without loss.
        flags: Conditions that only the source can see, such as "gap" (samples were lost before
            this frame). They are copied to the report.
    """

    iq: Complex
    sample_rate_hz: float | None = None
    center_hz: float | None = None
    time_s: float | None = None
    gain_db: float | None = None
    phase_aligned: bool = False
    calibration: "Calibration | None" = None
    array: Array | None = None
    sample_format: SampleFormat = FLOAT32
    flags: tuple[str, ...] = ()

    @property
    def n_channels(self) -> int:
        return self.iq.shape[0]

    @property
    def n_samples(self) -> int:
        return self.iq.shape[1]

    @property
    def slipped_channels(self) -> list[int]:
        """The channels that the source has flagged as out of step with the rest."""
        return [c for c in range(self.n_channels) if self.flags and slip_flag(c) in self.flags]


def slip_flag(channel: int) -> str:
    """The flag of a frame in which `channel` has lost samples."""
    return f"slipped-ch{channel}"


def as_samples(iq: ArrayLike) -> Complex:
    """Any numbers as complex64, with no copy if they already are."""
    try:
        return np.asarray(iq, np.complex64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The samples are not an array of numbers: {error}. Give (channels, samples)."
        ) from error


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but (channels, samples) that can be counted."""
    if len(shape) != 2 or not MIN_CHANNELS <= shape[0] <= MAX_CHANNELS:
        advice = "Counting needs an array of antennas."
        if len(shape) == 2 and MIN_CHANNELS <= shape[1] <= MAX_CHANNELS:
            advice = "If they are (samples, channels), transpose them."
        elif len(shape) == 3:
            advice = "For many frames at once, use count_batch."
        raise InputError(
            f"The samples have the shape {shape}, not (channels, samples) with {MIN_CHANNELS} to "
            f"{MAX_CHANNELS} channels. {advice}"
        )
    if shape[1] < MIN_FRAME_SAMPLES:
        raise InputError(
            f"A frame of {shape[1]} samples is too short to count. Give {MIN_FRAME_SAMPLES} at the "
            "very least, and 20 or more for a sound count."
        )


class Source(ABC):
    """Something that yields frames. Use it in a `with` block, which closes it."""

    name: str

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @abstractmethod
    def close(self) -> None:
        """Release the radio or file. Calling it again does nothing."""

    def true_count(self, frame: Frame) -> int | None:
        """How many transmitters `frame` really holds. Only the simulator knows."""
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
