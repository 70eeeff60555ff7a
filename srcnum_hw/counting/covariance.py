"""One covariance matrix for each frequency bin of a frame."""

import math
from dataclasses import dataclass

import numpy as np

from srcnum_hw.filterbank import products, split
from srcnum_hw.types import Complex, Real

MOST_BINS = 256
_FEWEST_BINS = 16
_FINEST_BINS = 4096
_BINS_IN_BAND = 8
_KEPT_RUNS, _RUN_SEGMENTS = 16, 16
_DC_SEGMENTS = 64
# Overlap doubles the cost. Longer frames have snapshots to spare.
_LONGEST_OVERLAPPED = 100_000


@dataclass(frozen=True, eq=False)
class Bins:
    """A frame by frequency. Bin b is centred on b / n_bins - 0.5 cycles per sample.

    Attributes:
        covariances: (bins, channels, channels), without DC.
        n_snapshots: The segments behind each covariance.
        kept: (bins, channels, segments), runs of those segments from all over the frame.
    """

    covariances: Complex
    n_snapshots: int
    kept: Complex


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
    overlap = iq.shape[1] <= _LONGEST_OVERLAPPED
    n_segments, blocks = split(iq, n_bins, overlap, scale)
    sums: Complex = np.zeros((n_bins, len(iq), len(iq)), complex)
    run = n_segments if overlap else min(_RUN_SEGMENTS, n_segments)
    starts = np.linspace(0, n_segments - run, min(n_segments // run, _KEPT_RUNS)).astype(int)
    kept = np.empty((n_bins, len(iq), starts.size * run), np.complex64)
    for block in blocks:
        # The window confines a constant to three bins.
        _remove_dc(block[n_bins // 2 - 1 : n_bins // 2 + 2])
        sums += products(block)
        for place, start in enumerate(starts.tolist()):
            first, stop = max(start, 0), min(start + run, block.shape[-1])
            if first < stop:
                shift = place * run - start
                kept[..., first + shift : stop + shift] = block[..., first:stop]
        starts -= block.shape[-1]
    return Bins(sums / n_segments, n_segments, kept)


def bin_powers(iq: Complex, n_bins: int) -> Real:
    """The power (bins, channels) in each bin, DC included."""
    n_segments, blocks = split(iq, n_bins, iq.shape[1] <= _LONGEST_OVERLAPPED)
    return np.sum([np.vecdot(block, block).real for block in blocks], axis=0) / n_segments


def _remove_dc(spectra: Complex) -> None:
    """Take the mean out of each short run of (..., segments), in place, so that DC may drift."""
    n_segments = spectra.shape[-1]
    n_runs = max(n_segments // _DC_SEGMENTS, 1)
    edges = np.arange(n_runs + 1) * n_segments // n_runs
    lengths = edges[1:] - edges[:-1]
    means = np.add.reduceat(spectra, edges[:-1], axis=-1) / lengths.astype(np.float32)
    spectra -= np.repeat(means, lengths, axis=-1)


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
