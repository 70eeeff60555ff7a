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
from srcnum_hw.separation.transforms import transform
from srcnum_hw.types import Complex, Real

_RESPONSE_POINTS = 1024
_MOST_CELLS = 64
_SAME_VOLUME = 0.4


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A unitary transform of one segment, with calibrated errors taken out.

    Attributes:
        bins: (channels, size) in the order of the FFT, without `offset`.
        offset: (channels,), the mean of the samples.
        leveller: (live channels, channels), which makes the noise white and of unit power.
        filled: The part of the transform's length that holds samples and not padding.
        volumes: The log determinant of the covariance in each cell of frequency. A transmitter
            raises it by the log of its own SNR, even under a far stronger one.
    """

    bins: Complex
    offset: Complex
    leveller: Complex
    filled: float
    volumes: Real

    @classmethod
    def of(cls, segment: Segment) -> Self:
        frame, size = segment.frame, segment.size
        iq = frame.iq
        if size > frame.n_samples:
            # Padded with its mean, a DC offset stays in one bin.
            iq = np.pad(iq, [(0, 0), (0, size - frame.n_samples)], "mean")
        bins = transform(iq)
        offset = bins[:, 0] * size**-0.5
        bins[:, 0] = 0
        if frame.calibration is not None:
            frequencies = fft.fftfreq(_RESPONSE_POINTS) + 0.5 / _RESPONSE_POINTS
            correction = (1 / frame.calibration.response(frequencies).T).astype(np.complex64)
            bins *= correction[:, np.arange(size) * _RESPONSE_POINTS // size]
            offset *= correction[:, 0]
        live = np.eye(len(bins), dtype=complex)[examine(frame.iq).usable]
        n_cells = 2 ** int(np.log2(np.clip(size / (8 * len(bins)), 1, _MOST_CELLS)))
        grouped = cells(bins, n_cells)
        levelled = level(Bins(live @ covariance(grouped) @ live.T, grouped.shape[-1], grouped))
        volumes = np.linalg.slogdet(levelled.white).logabsdet
        return cls(bins, offset, levelled.whitener[0] @ live, frame.n_samples / size, volumes)

    def resembles(self, other: Self) -> bool:
        """Whether no transmitter has come or gone. One that moves changes little."""
        if self.volumes.shape != other.volumes.shape:
            return False
        return bool(np.abs(self.volumes - other.volumes).max() < _SAME_VOLUME)

    @property
    def size(self) -> int:
        return self.bins.shape[1]

    def band(self, low: float, high: float, multiple: int = 1) -> range:
        """The bins between two frequencies in cycles per sample, widened to a fast transform.

        Bin 0 is the tuned frequency, and those below it are negative.
        """
        wanted = max(int(np.ceil((high - low) * self.size / multiple)), 1)
        count = min(fft.next_fast_len(wanted) * multiple, self.size)
        first = round((low + high) / 2 * self.size) - count // 2
        first = min(max(first, -self.size // 2), self.size // 2 - count)
        return range(first, first + count)

    def levelled(self, band: range) -> Complex:
        """(live channels, bins), with the noise at 1."""
        below = self.bins[:, self.size + band.start : self.size + min(band.stop, 0)]
        above = self.bins[:, max(band.start, 0) : max(band.stop, 0)]
        return self.leveller.astype(np.complex64) @ np.hstack([below, above])

    def unpadded(self, samples: Complex) -> Complex:
        """Those of a band's decimated samples that stand for real ones."""
        return samples[:, : int(self.filled * samples.shape[1])]
