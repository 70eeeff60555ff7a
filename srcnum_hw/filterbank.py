"""Splits every channel into frequency bins with a Hann window, in blocks that fit the cache."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from srcnum_hw.types import Complex

_PIECE_SAMPLES, _FEWEST_SEGMENTS = 2**15, 16
_PIECES_IN_BLOCK = 4


def split(
    iq: Complex, n_bins: int, overlap: bool, scale: float = 1.0
) -> tuple[int, Iterator[Complex]]:
    """The number of segments in (channels, samples), and their spectra block by block.

    A block is complex64 (bins, channels, segments), with DC in bin `n_bins // 2`, and is
    overwritten by the next. Noise of unit power gives each bin a power of `scale` squared.
    """
    n_samples = iq.shape[1]
    hop = n_bins // 2 if overlap else n_bins
    every_start = sliding_window_view(iq, n_bins, axis=1)
    segments = every_start[:, ::hop]
    step = max(_PIECE_SAMPLES // n_bins, _FEWEST_SEGMENTS)
    pieces = [segments[:, start : start + step] for start in range(0, segments.shape[1], step)]
    if (n_samples - n_bins) % hop:
        pieces.append(every_start[:, -1:])
    # The last two pieces may be short, and a block of those alone could not tell DC from a tone.
    starts = [*range(0, max(len(pieces) - 2, 1), _PIECES_IN_BLOCK), len(pieces)]
    blocks = [pieces[start:stop] for start, stop in pairwise(starts)]
    return sum(piece.shape[1] for piece in pieces), _spectra(blocks, scale)


def products(samples: Complex) -> Complex:
    """x x^H for (..., M, samples), by dot products, which copy nothing and need one triangle."""
    n_channels = samples.shape[-2]
    result = np.empty((*samples.shape[:-1], n_channels), samples.dtype)
    for k in range(n_channels):
        column = np.vecdot(samples[..., k : k + 1, :], samples[..., k:, :], out=result[..., k:, k])
        np.conjugate(column[..., 1:], out=result[..., k, k + 1 :])
    return result


def bin_means(iq: Complex, n_bins: int, overlap: bool) -> Complex:
    """Welch's estimate of the covariance (bins, channels, channels) in each bin, DC included."""
    n_segments, blocks = split(iq, n_bins, overlap)
    zeros: Complex = np.zeros((n_bins, len(iq), len(iq)), complex)
    return sum(map(products, blocks), zeros) * (1 / n_segments)


def _spectra(blocks: list[list[Complex]], scale: float) -> Iterator[Complex]:
    """The spectra of each list of (channels, segments, samples)."""
    n_channels, longest, n_bins = blocks[0][0].shape
    window = np.sin(np.pi * (np.arange(n_bins) + 0.5) / n_bins) ** 2
    window *= scale / np.sqrt(np.mean(window**2))
    # Negating every other sample moves DC to the middle.
    window[1::2] *= -1
    windows = np.tile(np.repeat(window, 2).astype(np.float32), (longest, 1))
    windowed = np.empty_like(windows)
    most = max(sum(piece.shape[1] for piece in pieces) for pieces in blocks)
    # An odd number of cache lines in each row, or all bins would compete for the same few.
    rows = np.empty((n_bins, n_channels * most // 16 * 16 + 24), np.complex64)
    block = rows[:, : n_channels * most].reshape(n_bins, n_channels, most)
    for pieces in blocks:
        stop = 0
        for piece in pieces:
            size = piece.shape[1]
            start, stop = stop, stop + size
            packed = piece if piece.strides[-1] == piece.itemsize else piece.copy()
            for channel, samples in enumerate(packed):
                parts = np.multiply(samples.view(np.float32), windows[:size], out=windowed[:size])
                # NumPy keeps to single precision only when it has a factor to apply.
                spectra = block[:, channel, start:stop].T
                np.fft.fft(parts.view(np.complex64), norm="ortho", out=spectra)
        yield block[..., :stop]
