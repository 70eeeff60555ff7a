"""What the dashboard remembers of past frames. Its size is bounded."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from srcnum_hw.display.frame_info import FrameInfo
from srcnum_hw.report import Report
from srcnum_hw.types import Real

_SLOT_S = 0.5
_MOST_SLOTS = 512
_FLAG_SLOTS = 6
_SCALE_SLOTS = 20


@dataclass(frozen=True)
class Reading:
    """One frame's report."""

    info: FrameInfo
    report: Report


@dataclass
class Slot:
    """Half a second of history, or one frame if that is longer or the rate is not known.

    Attributes:
        count: The steady count at its end.
        spectrum_db: The highest power in each bin, so that a short burst leaves a mark.
    """

    count: int | None
    spectrum_db: Real
    flags: list[str]
    seconds: float = 0.0


class State:
    """The recent past.

    Attributes:
        steady: Of the last three frames, the newest that has their median count. One stray frame
            never shows, and a real change shows on its second frame.
        slots: The history, oldest first.
    """

    def __init__(self) -> None:
        self.steady: Reading | None = None
        self.slots: deque[Slot] = deque(maxlen=_MOST_SLOTS)
        self.n_frames = 0
        self._recent: deque[Reading] = deque(maxlen=3)

    @property
    def latest(self) -> Reading:
        return self._recent[-1]

    def add(self, info: FrameInfo, report: Report) -> None:
        """Take in the next frame."""
        self.n_frames += 1
        self._recent.append(Reading(info, report))
        counts = sorted(
            (r.report.count for r in self._recent), key=lambda n: -1 if n is None else n
        )
        count = counts[1] if len(counts) == 3 else report.count
        self.steady = next(r for r in reversed(self._recent) if r.report.count == count)

        spectrum_db = report.spectrum_db
        if not self._has_room(spectrum_db):
            self.slots.append(Slot(count, spectrum_db, []))
        slot = self.slots[-1]
        slot.count, slot.spectrum_db = count, np.fmax(slot.spectrum_db, spectrum_db)
        slot.flags += [flag for flag in report.flags if flag not in slot.flags]
        slot.seconds += info.n_samples / info.sample_rate_hz if info.sample_rate_hz else math.nan

    def last_slots(self, n_slots: int) -> list[Slot]:
        """Up to `n_slots` of the newest history, oldest first."""
        return list(self.slots)[max(len(self.slots) - n_slots, 0) :]

    def flags(self) -> list[str]:
        """The flags of the last few seconds, so that one frame's flag stays long enough to read."""
        return list(dict.fromkeys(f for slot in self.last_slots(_FLAG_SLOTS) for f in slot.flags))

    def peak_db(self) -> float:
        """The highest power of the last ten seconds, which keeps the spectrum's scale still."""
        spectra = [slot.spectrum_db for slot in self.last_slots(_SCALE_SLOTS)]
        return float(np.fmax.reduce(np.concatenate(spectra), initial=0))

    def _has_room(self, spectrum_db: Real) -> bool:
        if not self.slots or self.slots[-1].spectrum_db.shape != spectrum_db.shape:
            return False
        return self.slots[-1].seconds < 0.85 * _SLOT_S
