"""Separation of a stretch of samples at once: whiten, diagonalize jointly, refine."""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.separation.contrasts import contrast_sets
from srcnum_hw.separation.diagonalization import best_rotation
from srcnum_hw.separation.moments import Samples, adjoint, power
from srcnum_hw.separation.refinement import refine
from srcnum_hw.separation.whitening import Subspace
from srcnum_hw.types import Complex, Mask, Real

# A steering vector is believed only if this much of it lies among the sources that it should split.
_LEAST_FIT = 0.9
_STEERED_LEAKAGE = 0.003


@dataclass(frozen=True, eq=False)
class Unmixing:
    """Beamformers and how far to trust them.

    Attributes:
        weights: (sources, channels), each row giving an output of unit power.
        confusion: (sources, sources), the power that each output may hold of each other one. It
            is 1 for those that could not be told apart.
    """

    weights: Samples
    confusion: Real

    @property
    def mixed(self) -> Mask:
        """Which outputs are still mixtures."""
        return self.confusion.max(axis=1) >= 1


def unmix(samples: Samples, subspace: Subspace, steering: Complex | None = None) -> Unmixing:
    """Find the sources in (channels, samples) of zero mean.

    `steering` (sources, channels) splits those that their statistics do not.
    """
    whitener, n_sources = subspace.whitener, subspace.n_sources
    if n_sources == 1:
        return Unmixing(whitener[:1], np.zeros((1, 1)))
    single = np.complex64 if np.iscomplexobj(samples) else np.float32
    white = (whitener.astype(samples.dtype) @ samples).astype(single, copy=False)
    # The mixing is unitary once the sources alone are white, without the noise.
    amplitudes = np.sqrt(subspace.signal_share)
    scale = np.outer(amplitudes, amplitudes)
    unitary, confused = best_rotation(each / scale for each in contrast_sets(white[:n_sources]))
    blind = Unmixing(unitary, confused).mixed
    if steering is not None and blind.any():
        seen = whitener[:n_sources] @ steering.T / amplitudes[:, None]
        signatures = np.linalg.pinv(whitener[:n_sources]) * amplitudes @ unitary[:, blind]
        chosen = _best_fitting(steering, signatures)
        if chosen is not None:
            unitary[:, blind] @= _nearest_unitary(adjoint(unitary[:, blind]) @ seen[:, chosen])
            confused[confused >= 1] = _STEERED_LEAKAGE
    rows = np.zeros((n_sources, len(whitener)), unitary.dtype)
    rows[:, :n_sources] = adjoint(unitary) * amplitudes
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    rows[~blind] = refine(white, rows)[~blind]
    return Unmixing(rows @ whitener, confused)


def _best_fitting(steering: Complex, signatures: Samples) -> Mask | None:
    """As many steering vectors as `signatures` has columns, if that many lie in their span."""
    basis = np.linalg.qr(signatures).Q
    fits = power(steering.conj() @ basis).sum(axis=1) / power(steering).sum(axis=1)
    chosen = fits.argsort().argsort() >= len(fits) - basis.shape[1]
    return chosen if chosen.sum() == basis.shape[1] and fits[chosen].min() > _LEAST_FIT else None


def _nearest_unitary(matrix: Samples) -> Samples:
    left, _, right = np.linalg.svd(matrix / np.linalg.norm(matrix, axis=0))
    return left @ right
