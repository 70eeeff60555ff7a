"""Makes the receiver's noise white and of unit power, with or without a measurement of it.

Real channels differ in noise by many dB and share some of it. Bins with nothing on the air show
that noise covariance, and whitening by it uncovers signals far under the floor.
"""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.counting.covariance import Bins, diagonals, scaled
from srcnum_hw.types import Complex, Mask, Real

# Idle receivers show a coherence of up to 0.4 between channels. More than this is a signal.
_MOST_NOISE_COHERENCE, _LEAST_UNIQUE = 0.48, 0.48
# What the colour of each channel's noise may add to a quiet cell's departure from white.
_COLOUR_ALLOWANCE = 0.003
_WHITE_COHERENCE = 0.15
_MOST_CELLS = 64
# Single-precision sums leave errors this far under a bin for each channel, and under the top bin.
_BIN_ROUNDING, _SPAN_ROUNDING = 4e-6, 1e-10


@dataclass(frozen=True, eq=False)
class Levelled:
    """A frame's bins with the noise floor at 1.

    Attributes:
        plain: (bins, M, M) with only each channel's level corrected.
        white: (bins, M, M) with the noise that channels share taken out too.
        whitener: (bins, M, M), which takes the samples of each bin to those behind `white`.
        quiet_share: The part of the span in which the floor was seen. 0 if it is a guess.
        measured: The floor comes from a noise calibration.
    """

    bins: Bins
    plain: Complex
    white: Complex
    whitener: Complex
    quiet_share: float
    measured: bool

    @property
    def n_bins(self) -> int:
        return len(self.white)

    @property
    def n_channels(self) -> int:
        return self.white.shape[-1]


def level(bins: Bins, response: Complex | None = None, noise: Complex | None = None) -> Levelled:
    """Level a frame.

    Args:
        response: Each channel's known error in each bin, (bins, M).
        noise: The receiver's own noise as it was measured, (bins, M, M), at the scale of `bins`.
    """
    covariances = loaded(bins.covariances)
    n_bins, n_channels = covariances.shape[:2]
    identity = np.eye(n_channels)
    correction: Complex = np.broadcast_to(identity + 0j, covariances.shape)
    if noise is not None or response is not None:
        if response is not None:
            correction = identity / response[..., None]
        if noise is not None:
            # Noise under one step of the converter may have been measured as none at all.
            least = _SPAN_ROUNDING * diagonals(covariances).max(axis=0) * identity
            correction = whitening(transformed(loaded(noise) + least, correction)) @ correction
        covariances = loaded(transformed(covariances, correction))

    width = max(n_bins // _MOST_CELLS, 1 if bins.n_snapshots > 12 * n_channels else 2)
    cells = covariances.reshape(-1, width, n_channels, n_channels).mean(axis=1)
    # Neighbouring bins of a Hann window are about half independent.
    n_snapshots = bins.n_snapshots * (1 + width) / 2
    floor, quiet = _floor(cells, n_snapshots)
    if noise is not None:
        # A measured floor is already white. It has only risen if quiet cells are still white.
        size = diagonals(floor).mean()
        still_white = quiet.any() and coherence(floor) < _WHITE_COHERENCE
        floor = identity * (size if still_white else min(1, size)) + 0j
    whitener = whitening(floor)
    # As two long products, which is far faster than two short ones for each bin.
    half = (covariances.reshape(-1, n_channels) @ whitener.conj().T).reshape(covariances.shape)
    white = (half.conj().mT.reshape(-1, n_channels) @ whitener.conj().T).reshape(half.shape)
    plain = scaled(covariances, diagonals(floor))
    return Levelled(bins, plain, white, whitener @ correction, quiet.mean(), noise is not None)


def unique_powers(covariances: Complex) -> Real:
    """The power (..., M) in each channel that no other channel can predict."""
    return 1 / diagonals(np.linalg.inv(covariances))


def coherence(covariances: Complex) -> Real:
    """The RMS correlation (...) between different channels."""
    n_channels = covariances.shape[-1]
    correlations = scaled(covariances, diagonals(covariances)).view(float)
    excess = np.einsum("...ij,...ij->...", correlations, correlations) - n_channels
    return np.sqrt(np.maximum(excess, 0) / (n_channels * (n_channels - 1)))


def whitening(noise: Complex) -> Complex:
    """Matrices W with W noise W^H = I."""
    return np.linalg.inv(np.linalg.cholesky(noise))


def transformed(covariances: Complex, matrices: Complex) -> Complex:
    """The covariances of samples that have been multiplied by `matrices`."""
    return matrices @ covariances @ matrices.conj().mT


def loaded(covariances: Complex) -> Complex:
    """Bury rounding errors under a little white noise, so that every matrix can be inverted."""
    powers = diagonals(covariances)
    load = _BIN_ROUNDING * powers.shape[-1] * powers + _SPAN_ROUNDING * powers.max(axis=0)
    return covariances + load[..., None] * np.eye(powers.shape[-1])


def _floor(cells: Complex, n_snapshots: float) -> tuple[Complex, Mask]:
    """The noise covariance (M, M), and the cells that hold nothing else."""
    coherences = coherence(cells)
    calm = coherences**2 < _MOST_NOISE_COHERENCE**2 + 1 / n_snapshots
    unique_logs, n_channels = np.log(unique_powers(cells)), cells.shape[-1]
    sizes = np.exp(np.log(diagonals(cells)).mean(axis=1))
    # Many signals together are no more coherent than noise, but each channel predicts the others.
    least_unique = _LEAST_UNIQUE * (1 - n_channels / n_snapshots)
    calm &= np.exp(unique_logs.mean(axis=1)) > least_unique * sizes
    if not calm.any():
        return np.diag(np.exp(np.quantile(unique_logs, 0.25, axis=0)) + 0j), calm
    # The filters' roll-off scales a whole cell, so cells are compared by shape alone.
    shapes = cells / sizes[:, None, None]
    quiet = calm & (coherences <= np.median(coherences[calm]))
    typical = np.median(diagonals(shapes[quiet]), axis=0)
    chance = (n_channels + 3 * 2**0.5) / n_snapshots + _COLOUR_ALLOWANCE
    floor = np.diag(typical + 0j)
    for share in (0.4, 0.1, 0.1):
        ratios = shapes @ np.linalg.inv(floor)
        squares = np.einsum("bij,bji->b", ratios, ratios).real
        departures = n_channels * squares / np.einsum("bii->b", ratios).real ** 2 - 1
        ranked = np.sort(departures[calm])
        quiet = calm & (departures <= ranked[int(share * ranked.size)] + chance)
        floor = shapes[quiet].mean(axis=0)
    return floor * np.median(sizes[quiet]), quiet
