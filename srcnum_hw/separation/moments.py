"""Small statistics of real or complex samples."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.filterbank import products
from srcnum_hw.types import Real

# Real for sound, complex for radio.
Samples: TypeAlias = NDArray[Any]
_FEW_CHANNELS, _LONG_SAMPLES = 8, 4096


def adjoint(matrices: Samples) -> Samples:
    """The conjugate transpose of the last two axes."""
    return matrices.conj().mT


def power(values: Samples) -> Real:
    """|values|^2, without the square root that `np.abs` takes."""
    return (values * values.conj()).real


def covariance(samples: Samples) -> Samples:
    """E[x x^H] of (..., channels, samples), with the mean left in."""
    if (
        np.iscomplexobj(samples)
        and samples.shape[-2] <= _FEW_CHANNELS
        and samples.shape[-1] >= _LONG_SAMPLES
    ):
        return products(samples) / samples.shape[-1]
    return samples @ adjoint(samples) / samples.shape[-1]


def all_finite(samples: Samples) -> bool:
    """Whether (channels, samples) is free of NaN and infinity, found in one quick pass."""
    with np.errstate(invalid="ignore", over="ignore"):
        return bool(np.isfinite(np.vecdot(samples, samples)).all())


def cells(samples: Samples, n_cells: int) -> Samples:
    """Cut (channels, samples) into equal runs (n_cells, channels, length), dropping the rest."""
    length = samples.shape[1] // n_cells
    return samples[:, : n_cells * length].reshape(len(samples), n_cells, length).swapaxes(0, 1)


def thinned(samples: Samples, most: int) -> Samples:
    """At most `most` evenly spaced samples of (channels, samples)."""
    return samples[:, :: -(-samples.shape[1] // most)]


def excerpt(samples: Samples, run: int, most: int) -> Samples:
    """At most `most` samples in evenly spread runs: (channels, runs, run)."""
    runs = samples[:, : samples.shape[1] // run * run].reshape(len(samples), -1, run)
    return np.ascontiguousarray(runs[:, :: -(-runs.shape[1] * run // most)])
