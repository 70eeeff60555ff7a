"""Splits every channel into frequency bins with a Hann window, in blocks that fit the cache."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from srcnum_hw.types import Complex, Integers, Real

_BLOCK_SAMPLES = 320 * 256
# Overlap doubles the cost. Longer frames have snapshots to spare.
_LONGEST_OVERLAPPED = 2**17
_RADIX = 8


def split(iq: Complex, n_bins: int, scale: float) -> tuple[int, Iterator[Real]]:
    """The number of segments in (channels, samples), and their spectra block by block.

    A block is float32 (bins, 2 * channels, segments): the real parts of all channels, then the
    imaginary parts. Its bins are in the order `bin_order(n_bins)`, and it is overwritten by the
    next. Noise of unit power gives each bin a power of `scale` squared.
    """
    n_channels, n_samples = iq.shape
    hop = n_bins // 2 if n_samples <= _LONGEST_OVERLAPPED else n_bins
    every_start = sliding_window_view(iq, n_bins, axis=1)
    segments = every_start[:, ::hop]
    step = max(16, _BLOCK_SAMPLES // (n_channels * n_bins) // 16 * 16)
    pieces = [segments[:, start : start + step] for start in range(0, segments.shape[1], step)]
    if (n_samples - n_bins) % hop:
        pieces.append(every_start[:, -1:])
    return sum(piece.shape[1] for piece in pieces), _spectra(pieces, scale)


@cache
def bin_order(n_bins: int) -> Integers:
    """The FFT index of each bin of a block."""
    return _two_stages(n_bins)[0] if _by_matrices(n_bins) else np.arange(n_bins)


def _spectra(pieces: list[Complex], scale: float) -> Iterator[Real]:
    n_channels, longest, n_bins = pieces[0].shape
    window = np.sin(np.pi * (np.arange(n_bins) + 0.5) / n_bins) ** 2
    window *= scale / np.linalg.norm(window)
    windows = np.tile(np.repeat(window, 2).astype(np.float32), (longest, 1))
    buffers = _aligned(2, n_channels * windows.size)
    transform = _matrix_transform if _by_matrices(n_bins) else _fft_transform
    for piece in pieces:
        n_segments = piece.shape[1]
        windowed, scratch = buffers[:, : 2 * piece.size].reshape(2, -1, 2 * n_bins)
        parts = windowed.reshape(n_channels, n_segments, -1)
        packed = piece if piece.strides[-1] == piece.itemsize else piece.copy()
        np.multiply(packed.view(np.float32), windows[:n_segments], out=parts)
        transform(windowed, scratch)
        yield windowed.reshape(n_bins, 2 * n_channels, n_segments)


def _fft_transform(rows: Real, scratch: Real) -> None:
    """Replace `rows` of interleaved samples by the transpose of their interleaved spectra."""
    # NumPy keeps to single precision only when it has a factor to apply.
    np.fft.fft(rows.view(np.complex64), norm="ortho", out=scratch.view(np.complex64))
    np.multiply(scratch.T, (rows.shape[1] / 2) ** 0.5, out=rows.reshape(-1, len(rows)))


def _matrix_transform(rows: Real, scratch: Real) -> None:
    """`_fft_transform` as two matrix products, which also do the transposing."""
    _, first, second = _two_stages(rows.shape[1] // 2)
    shape = (len(rows), len(first), 2 * _RADIX)
    np.matmul(first, rows.reshape(shape), out=scratch.reshape(shape))
    pairs = scratch.reshape(len(rows), len(second), -1).transpose(1, 2, 0)
    np.matmul(second.mT, pairs, out=rows.reshape(pairs.shape))


@cache
def _by_matrices(n_bins: int) -> bool:
    """OpenBLAS's small-matrix kernels for AVX-512 beat the FFT. Its other kernels do not."""
    found = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
    return n_bins == 256 and any(name.startswith(("AVX512", "X86_V4")) for name in found)


@cache
def _two_stages(n_bins: int) -> tuple[Integers, Real, Real]:
    """One Cooley-Tukey step in real arithmetic: (order of the bins, first stage, second stage).

    The first stage is a real DFT over every `_RADIX`th sample, as cosine and sine rows in pairs.
    The pair for frequency k holds all that the bins at +k and -k, modulo its length, need.
    """
    size = n_bins // _RADIX
    angles = 2 * np.pi / size * np.outer(np.arange(size // 2), np.arange(size))
    first = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    first[0, 1] = (-1.0) ** np.arange(size)
    residues = np.stack([np.arange(size // 2), size - np.arange(size // 2)], axis=1)
    residues[0, 1] = size // 2
    bins = (residues[..., None] + size * np.arange(_RADIX)).reshape(size // 2, -1)
    dft = np.exp(-2j * np.pi / n_bins * bins[..., None] * np.arange(n_bins))
    inverse = first / np.sum(first**2, axis=-1, keepdims=True)
    weights = np.einsum("pbnr,pin->pirb", dft.reshape(*bins.shape, size, _RADIX), inverse)
    rotated = np.stack([weights, 1j * weights], axis=3).astype(np.complex64, order="C")
    second = rotated.view(np.float32).reshape(size // 2, 4 * _RADIX, 4 * _RADIX)
    return bins.ravel(), first.reshape(size, size).astype(np.float32), second


def _aligned(n_rows: int, n_columns: int) -> Real:
    """An empty float32 array that starts on a cache line."""
    memory = np.empty(n_rows * n_columns + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + n_rows * n_columns].reshape(n_rows, n_columns)
