"""A segment's spectrum with the receiver's noise made white, from which bands are cut."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft

from srcnum_hw.counting.covariance import Bins
from srcnum_hw.counting.health import examine
from srcnum_hw.counting.levelling import level
from srcnum_hw.separation.moments import cells, covariance
from srcnum_hw.separation.segments import Segment
from srcnum_hw.types import Complex

_RESPONSE_POINTS = 1024
_MOST_CELLS, _CELL_BINS = 64, 256


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A unitary transform of one segment, with calibrated errors taken out.

    Attributes:
        bins: (channels, size) from -0.5 cycles per sample up, without `offset`.
        offset: (channels,), the mean of the samples.
        leveller: (live channels, channels), which makes the noise white and of unit power.
        filled: The part of the transform's length that holds samples and not padding.
    """

    bins: Complex
    offset: Complex
    leveller: Complex
    filled: float

    @classmethod
    def of(cls, segment: Segment) -> Self:
        frame, size = segment.frame, segment.size
        offset = frame.iq.mean(axis=1)
        bins = fft.fft(frame.iq - offset[:, None], size, norm="ortho", overwrite_x=True)
        bins = fft.fftshift(bins, axes=1)
        if frame.calibration is not None:
            frequencies = (np.arange(_RESPONSE_POINTS) + 0.5) / _RESPONSE_POINTS - 0.5
            correction = (1 / frame.calibration.response(frequencies).T).astype(np.complex64)
            bins *= correction[:, np.arange(size) * _RESPONSE_POINTS // size]
            offset *= correction[:, _RESPONSE_POINTS // 2]
        live = np.eye(len(bins))[examine(frame.iq).usable]
        n_cells = int(np.clip(size // (8 * len(bins)), 1, _MOST_CELLS))
        few = live @ cells(bins, n_cells)[..., :_CELL_BINS]
        whitener = level(Bins(covariance(few), few.shape[-1], [])).whitener[0]
        return cls(bins, offset, whitener @ live, frame.n_samples / size)

    @property
    def size(self) -> int:
        return self.bins.shape[1]

    def band(self, low: float, high: float, multiple: int = 1) -> range:
        """The bins between two frequencies in cycles per sample, widened to a fast transform."""
        wanted = max(int(np.ceil((high - low) * self.size / multiple)), 1)
        count = min(fft.next_fast_len(wanted) * multiple, self.size)
        first = round((low + high) / 2 * self.size) + self.size // 2 - count // 2
        first = min(max(first, 0), self.size - count)
        return range(first, first + count)

    def levelled(self, band: range) -> Complex:
        """(live channels, bins), with the noise at 1."""
        return self.leveller.astype(np.complex64) @ self.bins[:, band.start : band.stop]

    def unpadded(self, samples: Complex) -> Complex:
        """Those of a band's decimated samples that stand for real ones."""
        return samples[:, : int(self.filled * samples.shape[1])]
