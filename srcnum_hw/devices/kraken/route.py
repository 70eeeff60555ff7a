"""What the three ways of reaching a KrakenSDR have in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.devices.base import Settings
from srcnum_hw.frame import Frame

NO_SAMPLES = np.zeros((0, 0), np.complex64)


@dataclass(frozen=True, eq=False)
class Block:
    """Countable samples, in the size and format that a route receives them.

    Attributes:
        raw: (channels, 2 * samples), stored as `like.sample_format`.
        like: What a frame cut from this block says about itself. It holds no samples.
        index: One more than the block before, unless samples were lost in between.
        earliest_s: `time.monotonic()` before which none of the samples was taken.
        is_reference: The samples are of the noise source, not of the antennas.
    """

    raw: NDArray[Any]
    like: Frame
    index: int
    earliest_s: float
    is_reference: bool = False

    @property
    def n_samples(self) -> int:
        return self.raw.shape[1] // 2

    @property
    def rate_hz(self) -> float:
        assert self.like.sample_rate_hz
        return self.like.sample_rate_hz


class Route(ABC):
    """An open connection to a KrakenSDR. One background thread makes, reads and closes it.

    Attributes:
        frame_samples: The frame length unless the user gives one. None for a frame a block.
        keeps_phase: The samples are phase-aligned, so errors of cables and antennas stay put.
        status: Why no blocks are coming, or None.
        leaving: Set by another thread to end `blocks` at the next safe moment.
    """

    name: str
    identity: str
    frame_samples: int | None = 262144
    keeps_phase: bool

    def __init__(self, settings: Settings, leaving: threading.Event) -> None:
        self.settings, self.leaving = settings, leaving
        self.status: str | None = None

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Tune the radio as the settings ask, then yield its countable samples."""

    @abstractmethod
    def close(self) -> None:
        """Leave the radio fit for its next user."""
