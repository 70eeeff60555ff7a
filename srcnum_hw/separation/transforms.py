"""Unitary Fourier transforms of long rows.

SciPy takes four rows side by side in little more time than one alone, so each row is split into
interleaved phases, which are transformed together.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from srcnum_hw.simulation.waveforms import phasors
from srcnum_hw.types import Complex

_LANES = 4


def transform(rows: Complex, *, inverse: bool = False) -> Complex:
    """The transform of (rows, size) complex64, where the size is a multiple of four."""
    function, size = fft.ifft if inverse else fft.fft, rows.shape[1]
    butterfly = function(np.eye(_LANES, dtype=np.complex64), norm="ortho")
    ramps = _delay_ramps(0, size // _LANES, size if inverse else -size, _LANES)
    result = np.empty(rows.shape, np.complex64)
    for row, out in zip(rows, result, strict=True):
        phases = function(row.reshape(-1, _LANES).T, norm="ortho")
        phases *= ramps
        np.matmul(butterfly, phases, out=out.reshape(_LANES, -1))
    return result


def to_samples(values: Complex, first: int, size: int) -> Complex:
    """The inverse transform of `size` bins that are empty but for `values`, from `first` on."""
    if size % _LANES:
        return fft.ifft(_wrapped(values, first, size), norm="ortho")
    fitting = [n for n in (16, 8, 4) if size % n == 0 and n * values.size <= size]
    if not fitting:
        return transform(_wrapped(values, first, size)[None], inverse=True)[0]
    # A narrow band fits into the spectrum of a single phase.
    n_phases = fitting[0]
    delayed = values * n_phases**-0.5 * _delay_ramps(first, values.size, size, n_phases)
    spectra = _wrapped(delayed, first, size // n_phases)
    return fft.ifft(spectra, norm="ortho", overwrite_x=True).T.ravel()


def _wrapped(values: Complex, first: int, size: int) -> Complex:
    """Zeros (..., size) with `values` laid in from `first` on, round the end if need be."""
    result = np.zeros((*values.shape[:-1], size), np.complex64)
    start = first % size
    head, tail = values[..., : size - start], values[..., size - start :]
    result[..., start : start + head.shape[-1]], result[..., : tail.shape[-1]] = head, tail
    return result


@lru_cache(maxsize=8)
def _delay_ramps(first: int, count: int, size: int, n_phases: int) -> Complex:
    """exp(j 2 pi p k / size) for each phase p and `count` bins k: (n_phases, count)."""
    delays = np.arange(n_phases) * (2 * np.pi / size)
    return phasors(np.outer(delays, np.arange(first, first + count)))
