"""One covariance matrix for each frequency bin of a frame."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from srcnum_hw.counting.filterbank import bin_order, split
from srcnum_hw.types import Complex, Integers, Real

MOST_BINS = 256
_FEWEST_BINS = 16
_FINEST_BINS = 4096
_BINS_IN_BAND = 8
_KEPT_SEGMENTS = 256
# The window confines a constant to these FFT indices.
_DC_BINS = np.array([0, 1, -1])


@dataclass(frozen=True, eq=False)
class Bins:
    """A frame by frequency. Bin b is centred on b / n_bins - 0.5 cycles per sample.

    Attributes:
        covariances: (bins, channels, channels), without DC.
        n_snapshots: The segments behind each covariance.
        kept: Blocks of those segments from all over the frame, as the filter bank made them.
    """

    covariances: Complex
    n_snapshots: int
    kept: list[Real]

    def samples(self, bins: Integers) -> Complex:
        """The kept segments of some bins (...), as complex64 (..., channels, segments)."""
        n_bins, n_channels = self.covariances.shape[:2]
        rows = _ascending(n_bins)[bins]
        parts = np.concatenate([block[rows] for block in self.kept], axis=-1)
        samples = np.empty_like(parts[..., :n_channels, :], np.complex64)
        samples.real, samples.imag = parts[..., :n_channels, :], parts[..., n_channels:, :]
        return samples


def bin_frequencies(n_bins: int) -> Real:
    """The centre of each bin in cycles per sample."""
    return np.arange(n_bins) / n_bins - 0.5 * (n_bins > 1)


def choose_n_bins(n_channels: int, n_samples: int, band_width: float = 1.0) -> int:
    """As many bins as leave each enough snapshots; one for a short frame.

    `band_width`, in cycles per sample, is that of a band which must span several bins.
    """
    affordable = 2 ** int(math.log2(max(n_samples / _segments_needed(n_channels), 1)))
    wanted = 2 ** math.ceil(math.log2(_BINS_IN_BAND / band_width))
    n_bins = min(affordable, max(wanted, MOST_BINS), _FINEST_BINS)
    return n_bins if n_bins >= _FEWEST_BINS else 1


def longest_without_bins(n_channels: int) -> int:
    """The longest frame that is counted as one bin."""
    return _FEWEST_BINS * _segments_needed(n_channels) - 1


def _segments_needed(n_channels: int) -> int:
    return max(12, 3 * n_channels)


def bin_covariances(iq: Complex, n_bins: int, scale: float = 1.0) -> Bins:
    """Analyse every sample of (channels, samples) complex64, multiplied by `scale`."""
    n_channels = len(iq)
    n_segments, blocks = split(iq, n_bins, scale)
    ascending = _ascending(n_bins)
    keep_every = 1 if n_segments <= 2 * _KEPT_SEGMENTS else n_segments // _KEPT_SEGMENTS
    dc_rows = ascending[n_bins // 2 + _DC_BINS]
    sums = np.zeros((n_bins, 2 * n_channels - 1, 2 * n_channels), np.float32)
    corner = np.zeros(n_bins, np.float32)
    kept = []
    for index, block in enumerate(blocks):
        # Block by block, so that DC may drift. A last few segments could not tell it from a tone.
        if index == 0 or block.shape[-1] >= 16:
            offset = block[dc_rows].mean(axis=-1, keepdims=True)
        block[dc_rows] -= offset
        # With the first row left out NumPy calls gemm, which is three times faster here than syrk.
        sums += block[:, 1:] @ block.mT
        corner += np.vecdot(block[:, 0], block[:, 0])
        if index % keep_every == 0:
            kept.append(block.copy())
    first_row = np.concatenate([corner[:, None], sums[:, :, 0]], axis=1)
    products = np.concatenate([first_row[:, None], sums], axis=1)[ascending].astype(float)
    parts = products.reshape(n_bins, 2, n_channels, 2, n_channels) / n_segments
    real = parts[:, 0, :, 0] + parts[:, 1, :, 1]
    imaginary = parts[:, 1, :, 0] - parts[:, 0, :, 1]
    return Bins(real + 1j * imaginary, n_segments, kept)


def bin_powers(iq: Complex, n_bins: int) -> Real:
    """The power (bins, channels) in each bin, DC included."""
    n_segments, blocks = split(iq, n_bins, 1.0)
    sums = np.sum([np.vecdot(block, block) for block in blocks], axis=0)
    return sums.reshape(n_bins, 2, -1).sum(axis=1)[_ascending(n_bins)] / n_segments


@cache
def _ascending(n_bins: int) -> Integers:
    """The row of the filter bank's blocks for each bin."""
    return np.fft.fftshift(np.argsort(bin_order(n_bins)))


def pooled(covariances: Complex, width: int, stride: int) -> Complex:
    """Means over `width` (odd) neighbouring bins, centred on every `stride`th bin."""
    n_bins = len(covariances)
    centres = np.arange(0, n_bins + stride // 2, stride)
    low, high = np.maximum(centres - width // 2, 0), np.minimum(centres + width // 2 + 1, n_bins)
    sums = np.zeros((n_bins + 1, *covariances.shape[1:]), complex)
    np.cumsum(covariances, axis=0, out=sums[1:])
    return (sums[high] - sums[low]) * (1 / (high - low))[:, None, None]


def weighted_means(covariances: Complex, weights: np.ndarray) -> Complex:
    """A mean of (bins, M, M) for each row of `weights` (rows, bins)."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    parts = shares @ covariances.reshape(len(covariances), -1).view(float)
    return parts.view(complex).reshape(-1, *covariances.shape[1:])


def without_dc(iq: Complex) -> Complex:
    """Samples (..., samples) less their mean, in double precision."""
    centred = iq.astype(complex, order="C")
    centred -= centred.sum(axis=-1, keepdims=True) / iq.shape[-1]
    return centred


def diagonals(matrices: Complex) -> Real:
    """The real diagonals (..., M) of Hermitian matrices (..., M, M)."""
    return matrices.diagonal(axis1=-2, axis2=-1).real


def scaled(matrices: Complex, powers: Real) -> Complex:
    """Covariances (..., M, M) after each channel is divided by the root of its power (..., M)."""
    gains = powers**-0.5
    return matrices * (gains[..., :, None] * gains[..., None, :])


def eigenvalues(matrices: Complex) -> Real:
    """The descending eigenvalues (..., M) of Hermitian matrices."""
    return np.linalg.eigvalsh(matrices)[..., ::-1]


def decibels(power: Real | float) -> Real:
    """10 log10, floored at -100 dB."""
    return 10 * np.log10(np.maximum(power, 1e-10))
