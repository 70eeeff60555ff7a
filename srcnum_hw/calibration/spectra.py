"""Covariances between channels, bin by bin, averaged over a whole measurement."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from srcnum_hw.types import Complex, Real

_CHUNK_SAMPLES = 2**15


@dataclass(frozen=True, eq=False)
class CrossSpectra:
    """(bins, channels, channels) from -0.5 cycles per sample up, each of `n_snapshots` values.

    White noise has its variance in every bin.
    """

    covariances: Complex
    n_snapshots: float

    @property
    def frequencies(self) -> Real:
        return np.linspace(-0.5, 0.5, len(self.covariances), endpoint=False)


def cross_spectra(iq: Complex, n_bins: int) -> CrossSpectra:
    """Welch's estimate, with a Hann window and half overlap, after removing each channel's DC."""
    window = np.hanning(n_bins + 1)[:-1].astype(np.float32)
    segments = sliding_window_view(iq, n_bins, axis=1)[:, :: n_bins // 2]
    dc = iq.mean(axis=1)[:, None, None]
    total = np.zeros((n_bins, len(iq), len(iq)), complex)
    step = _CHUNK_SAMPLES // n_bins
    for start in range(0, segments.shape[1], step):
        spectra = fft.fft((segments[:, start : start + step] - dc) * window, overwrite_x=True)
        by_bin = np.ascontiguousarray(spectra.transpose(2, 0, 1))
        total += by_bin @ by_bin.conj().mT
    total = (total + total.conj().mT) / (2 * segments.shape[1] * np.sum(window**2))
    return CrossSpectra(fft.fftshift(total, axes=0), iq.shape[1] / n_bins)


def bin_count(n_samples: int, snapshots: int, fewest: int, most: int) -> int:
    """The power of two, within limits, that leaves each bin about `snapshots` values or more."""
    return int(np.clip(2 ** int(np.log2(max(n_samples / snapshots, 1))), fewest, most))


def powers(covariances: Complex) -> Real:
    """Each channel's power, (..., channels)."""
    return np.diagonal(covariances, axis1=-2, axis2=-1).real


def coherence(covariances: Complex) -> Complex:
    """The covariances with every channel scaled to unit power."""
    amplitudes = np.sqrt(np.maximum(powers(covariances), 1e-300))
    return covariances / amplitudes[..., :, None] / amplitudes[..., None, :]


def runs(mask: np.ndarray) -> list[slice]:
    """The stretches in which `mask` is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
