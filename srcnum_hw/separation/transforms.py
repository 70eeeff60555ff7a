"""Unitary Fourier transforms of long rows.

SciPy takes four rows side by side in little more time than one alone, so a lone row is split into
interleaved phases, which are transformed together.
"""

from functools import lru_cache

import numpy as np
from scipy import fft

from srcnum_hw.simulation.waveforms import phasors
from srcnum_hw.types import Complex

_LANES = 4


def to_bins(samples: Complex) -> Complex:
    """Transform (channels, size) in place. The size is a multiple of four."""
    n_together, size = len(samples) // _LANES * _LANES, samples.shape[1]
    together = samples[:n_together]
    bins = fft.fft(together, norm="ortho", overwrite_x=True)
    if not np.may_share_memory(bins, together):
        together[:] = bins
    butterfly = np.fft.fft(np.eye(_LANES, dtype=np.complex64))
    for row in samples[n_together:]:
        phases = fft.fft(row.reshape(-1, _LANES), axis=0, norm="ortho")
        phases *= _delay_ramps(0, size // _LANES, -size, _LANES)
        np.matmul(butterfly, phases.T, out=row.reshape(_LANES, -1))
    return samples


def to_samples(values: Complex, first: int, size: int) -> Complex:
    """The inverse transform of `size` bins that are empty but for `values`, from `first` on."""
    fitting = (n for n in (16, 8, 4) if size % n == 0 and n * values.size <= size)
    ramps = _delay_ramps(first, values.size, size, next(fitting, 1))
    spectra = np.zeros((size // ramps.shape[1], ramps.shape[1]), np.complex64)
    start = first % len(spectra)
    head = min(values.size, len(spectra) - start)
    np.multiply(values[:head, None], ramps[:head], out=spectra[start : start + head])
    np.multiply(values[head:, None], ramps[head:], out=spectra[: values.size - head])
    return fft.ifft(spectra, axis=0, norm="ortho", overwrite_x=True).ravel()


@lru_cache(maxsize=4)
def _delay_ramps(first: int, count: int, size: int, n_phases: int) -> Complex:
    phases = np.outer(np.arange(first, first + count), np.arange(n_phases) * (2 * np.pi / size))
    return phasors(phases) * n_phases**-0.5
