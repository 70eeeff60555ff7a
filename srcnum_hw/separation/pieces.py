"""One transmitter's share of one segment, and its way back to samples."""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.separation.extraction import Extraction
from srcnum_hw.separation.moments import Samples
from srcnum_hw.separation.roster import Transmitter
from srcnum_hw.separation.segments import Segment
from srcnum_hw.separation.transforms import to_samples


@dataclass(frozen=True, eq=False)
class Piece:
    transmitter: Transmitter
    extraction: Extraction
    segment: Segment

    @property
    def start(self) -> int:
        """The place of its first sample in the input."""
        return self.segment.start + self.segment.kept.start

    def samples(self, center: float = 0.0, decimation: int = 1) -> Samples:
        """Its samples, which follow on from those of the segment before.

        Radio signals can be moved down by `center`, in cycles per sample and a multiple of one
        over the segment's guard, and decimated by a power of two that is no larger than the guard.
        """
        values, segment = self.extraction.values, self.segment
        if not np.iscomplexobj(values):
            return values[segment.kept]
        size = segment.size // decimation
        first = self.extraction.first_bin - round(center * segment.size)
        low, high = max(first, -(size // 2)), min(first + values.size, size - size // 2)
        samples = to_samples(
            values[low - first : max(high - first, 0)] * decimation**-0.5, low, size
        )
        return samples[segment.kept.start // decimation : -(-segment.kept.stop // decimation)]
