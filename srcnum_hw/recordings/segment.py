"""What every reader is told and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array
from srcnum_hw.recordings.samples import Samples
from srcnum_hw.sample_format import FLOAT32
from srcnum_hw.types import Complex

REFERENCE = "calibration signal"


@dataclass(frozen=True)
class Hints:
    """What the user said about the files: the keywords of `open_recording`."""

    format: str | None = None
    channels: int | None = None
    variable: str | None = None
    frame: int | None = None


@dataclass(frozen=True)
class Setup:
    """How the receiver stood. Samples taken under different setups never share a frame.

    Attributes:
        frame_samples: The frame size, if the file has one of its own.
        phases_deg: Each channel's phase error, which reading takes out.
        flags: Conditions of every frame, such as "clipping". A "gap" only keeps its place in line.
        unusable: What the samples are, if they are not to be counted, such as `REFERENCE`.
    """

    sample_rate_hz: float | None = None
    center_hz: float | None = None
    gain_db: float | None = None
    phase_aligned: bool = False
    calibration: Calibration | None = None
    array: Array | None = None
    frame_samples: int | None = None
    phases_deg: tuple[float, ...] = ()
    flags: tuple[str, ...] = ()
    unusable: str | None = None


@dataclass(frozen=True)
class Segment:
    """An unbroken run of samples with one setup. Cut to the size of a frame, it reads as one.

    Attributes:
        position: When it starts, in sample periods from the start of the recording.
        after_gap: Samples were lost just before it.
        clock_s: When it starts in Unix time, if the file says.
    """

    samples: Samples
    setup: Setup = Setup()
    position: float = 0
    after_gap: bool = False
    clock_s: float | None = None

    @property
    def n_samples(self) -> int:
        return self.samples.n_samples

    @property
    def end(self) -> float:
        return self.position + self.n_samples

    def window(self, start: int, count: int) -> "Segment":
        """`count` of its samples, from `start` on."""
        samples = self.samples.window(start, count)
        if not start:
            return replace(self, samples=samples)
        return Segment(samples, self.setup, self.position + start)

    def read(self, buffer: Complex | None = None) -> Frame:
        """Read all its samples, into `buffer` if that has their shape."""
        setup, iq = self.setup, self.samples.read(buffer)
        flags = dict.fromkeys([*setup.flags, "gap"])
        if not self.after_gap:
            del flags["gap"]
        if any(setup.phases_deg):
            iq *= np.exp(-1j * np.radians(setup.phases_deg)).astype(np.complex64)[:, None]
        return Frame(
            iq,
            setup.sample_rate_hz,
            setup.center_hz,
            self.position / setup.sample_rate_hz if setup.sample_rate_hz else None,
            setup.gain_db,
            setup.phase_aligned,
            setup.calibration,
            setup.array,
            FLOAT32 if any(setup.phases_deg) else self.samples.sample_format,
            tuple(flags),
        )


@dataclass(frozen=True)
class Track:
    """The segments of one file, in order of time. `name` stands for it in messages."""

    name: str
    segments: list[Segment]

    @property
    def n_channels(self) -> int:
        return self.segments[0].samples.n_channels

    @property
    def n_samples(self) -> int:
        return sum(segment.n_samples for segment in self.segments)


# A reader gives the tracks of each take. A take is one track, or one track for each channel.
Take: TypeAlias = list[Track]
Reader: TypeAlias = Callable[[Sequence[Path], Hints], list[Take]]


def each_file(read_file: Callable[[Path, Hints], Segment]) -> Reader:
    """Make a reader for a format that has one segment in each file."""
    return lambda paths, hints: [[Track(str(path), [read_file(path, hints)])] for path in paths]
