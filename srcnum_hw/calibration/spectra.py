"""Covariances between channels, bin by bin, averaged over a whole measurement."""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.filterbank import bin_means
from srcnum_hw.types import Complex, Real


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
    centred = iq - iq.mean(axis=1, keepdims=True)
    return CrossSpectra(bin_means(centred, n_bins, overlap=True), iq.shape[1] / n_bins)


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
