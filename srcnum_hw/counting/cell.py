"""Counts from one covariance matrix, with no bins: a short frame, or the paths in one band.

Every function takes a batch: any leading axes are kept.
"""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.counting.covariance import decibels, diagonals, eigenvalues, scaled, without_dc
from srcnum_hw.counting.levelling import transformed, unique_powers, whitening
from srcnum_hw.counting.smoothing import smooth
from srcnum_hw.estimators.criteria import aic_and_mdl
from srcnum_hw.estimators.features import size_features, steps
from srcnum_hw.estimators.field import Models
from srcnum_hw.types import Complex, Integers, Real

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Cell:
    """Eigenvalues that are ready to be counted.

    Attributes:
        family: "snapshots" or "paths": the pair of networks that reads `features`.
        values: (..., M) descending, with the noise level.
    """

    family: str
    values: Real
    n_snapshots: int
    features: Real

    def probabilities(self, models: Models) -> Real:
        """ECNet's probability (..., M) of each count."""
        return models.classify(f"{self.family}-ecnet", self.features, self.values.shape[-1])

    def count(self, estimator: str, models: Models) -> Integers:
        """One estimator's counts (...)."""
        if estimator == "ecnet":
            return self.probabilities(models).argmax(axis=-1)
        if estimator == "ernet":
            outputs = models.run(f"{self.family}-ernet", self.features)[..., 0]
            return np.minimum(np.maximum(outputs + 0.5, 0), self.values.shape[-1] - 1).astype(int)
        return self.criteria()[estimator == "mdl"]

    def criteria(self) -> tuple[Integers, Integers]:
        """The counts (...) by AIC and by MDL."""
        return aic_and_mdl(self.values, self.n_snapshots, self.family == "paths")


def sample_covariances(iq: Complex) -> Complex:
    """Covariances (..., M, M) of (..., M, samples) without DC, which costs one snapshot."""
    centred = without_dc(iq)
    return centred @ centred.conj().mT


def snapshot_cell(covariances: Complex, n_snapshots: int) -> Cell:
    """Level a short frame's covariance as far as its few snapshots allow."""
    n_channels = covariances.shape[-1]
    logs = np.log(diagonals(covariances))
    mean = logs.sum(axis=-1, keepdims=True) / n_channels
    logs -= mean
    spread = np.vecdot(logs, logs)[..., None] / (n_channels - 1)
    # Chance alone gives log powers a variance of 1 / n_snapshots. Only the excess is believed.
    belief = 1 - 2 / np.maximum(n_snapshots * spread, 2)
    levelled = scaled(covariances, np.exp(mean + belief * logs))
    # With fewer snapshots than channels the two swap roles, and the last eigenvalues are zero.
    n_values, n_snapshots = sorted([n_channels, n_snapshots])
    values = np.maximum(eigenvalues(levelled)[..., :n_values], _ROUNDING)
    second: Real = np.ones(values.shape)
    if n_snapshots >= 4 * n_values and n_values == n_channels:
        levelled += _ROUNDING * np.eye(n_channels)
        second = eigenvalues(scaled(levelled, unique_powers(levelled)))
    features = _features(values, second, n_snapshots, belief, np.sqrt(spread))
    return Cell("snapshots", values, n_snapshots, features)


def path_cell(covariances: Complex, noise: Complex, line: Complex, n_snapshots: int) -> Cell:
    """Smooth calibrated covariances along a virtual `line` (elements, M), given their `noise`."""
    values = eigenvalues(smoothed(covariances, noise, line)[0])
    values = np.maximum(values / values[..., :1], _ROUNDING)
    plain = eigenvalues(transformed(covariances, whitening(noise)))
    plain = np.maximum(plain / plain[..., :1], _ROUNDING)
    shape = np.broadcast_to([len(line) / len(noise), np.log(len(line))], (*values.shape[:-1], 2))
    return Cell("paths", values, n_snapshots, _features(values, plain, n_snapshots, shape))


def smoothed(covariances: Complex, noise: Complex, line: Complex) -> tuple[Complex, Complex]:
    """Smoothed covariances with white noise, and the matrix that takes steering vectors there.

    Sub-arrays of two thirds of the line resolve the most paths.
    """
    size = 2 * len(line) // 3 + 1
    whitener = whitening(smooth(transformed(noise, line), size))
    return transformed(smooth(transformed(covariances, line), size), whitener), whitener @ line[
        :size
    ]


def _features(values: Real, second: Real, n_snapshots: int, *more: Real) -> Real:
    sizes = size_features(values.shape[-1], n_snapshots)
    values_db = decibels(values)
    columns = [
        steps(values_db),
        steps(decibels(second)),
        (values_db[..., :1] - values_db[..., -1:]) / 10,
        np.zeros((*values.shape[:-1], 1), np.float32) + sizes,
        *more,
    ]
    return np.concatenate(columns, axis=-1, dtype=np.float32)
