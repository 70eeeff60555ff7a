"""Shapes beamformed outputs to their own spectra, and estimates how clean they then are.

A band's outputs are y = G s + n. In each narrow cell of frequency the least-squares estimate of s
is D G^H (G D G^H + N)^-1 y, with D the sources' powers there. It takes away the noise beside a
narrow signal, and spends no null on a neighbour in the cells that the neighbour does not reach.
"""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.separation.moments import Samples, adjoint, cells, covariance, power
from srcnum_hw.types import Complex, Real


@dataclass(frozen=True, eq=False)
class Shaped:
    """Outputs after the filter.

    Attributes:
        bins: (sources, bins).
        powers: (sources, cells), what the filter passes of each source.
        errors: (sources,), the noise, distortion and crosstalk as a part of each source's power.
    """

    bins: Complex
    powers: Real
    errors: Real


def shape(
    bins: Complex, n_cells: int, coupling: Samples, noise_shape: Samples, noise: Real
) -> Shaped:
    """Filter (sources, bins). G is `coupling`, and N in each cell is `noise` * `noise_shape`."""
    grouped = cells(bins, n_cells)
    noises = noise[:, None, None] * noise_shape
    inverse = np.linalg.inv(coupling)
    excess = (inverse @ (covariance(grouped) - noises) * inverse.conj()).sum(axis=-1).real
    powers = np.maximum(excess, 1e-6 * np.abs(excess).mean(axis=0) + 1e-12)
    cross = powers[..., None] * adjoint(coupling)
    filters = cross @ np.linalg.inv(coupling @ cross + noises)
    gains = (filters @ coupling).diagonal(axis1=1, axis2=2).real
    shaped = (filters.astype(np.complex64) @ grouped).swapaxes(0, 1).reshape(len(bins), -1)
    passed = powers * gains
    errors = (passed * (1 - gains)).sum(axis=0) / (passed * gains).sum(axis=0)
    return Shaped(shaped, (passed * gains).T, np.maximum(errors, 0))


def output_coupling(outputs: Samples, noise: Samples) -> Samples:
    """G, from the covariances of unit-power outputs and of the noise in them.

    Least-squares beamformers have a nearly Hermitian G, and let another source in only in
    exchange for noise. Any further correlation is the sources' own, by chance, and is left alone.
    """
    values, vectors = np.linalg.eigh(outputs - noise)
    root = vectors * np.sqrt(np.maximum(values, 0.01)) @ adjoint(vectors)
    levels = np.sqrt(noise.diagonal().real)
    largest = 2 * np.outer(levels, levels) + 2 * np.eye(len(root))
    return root * np.minimum(1, largest / np.sqrt(power(root) + 1e-30))
