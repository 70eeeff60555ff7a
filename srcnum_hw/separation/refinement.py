"""Newton steps that bring each output, on its own, to the beamformer of least squared error.

Joint diagonalization keeps the outputs orthogonal and inside the estimated subspace, and both cost
accuracy. Here each solves E[x score(y)*] = 0 in every direction, with a score that is fitted to
its own distribution (Pham and Garat, 1997).
"""

import numpy as np

from srcnum_hw.separation.moments import Samples, adjoint, cells, covariance, excerpt, power
from srcnum_hw.types import Mask, Real

_MOST_STEPS = 5
_N_PERIODS = 16
_FITTING_SAMPLES = 2**12
_SETTLED, _STRAYED = 1e-3, 0.5
_CAP, _KNEE = 6.0, 0.05
# The slope is the Fisher information beyond a Gaussian's. With less, the steps wander.
_LEAST_SLOPE, _LEAST_EVIDENCE = 0.05, 50


def refine(white: Samples, start: Samples) -> Samples:
    """Improve the unit rows `start` (sources, directions) that unmix `white` (directions, samples).

    The first directions are the sources' subspace. A row moves only as far as the evidence
    outweighs its own sampling error, so a Gaussian output stays where it is.
    """
    few = excerpt(white, 8, _FITTING_SAMPLES).reshape(len(white), -1)
    periods = cells(white, _N_PERIODS)
    rows = start
    free = ~_share_a_carrier(start.astype(white.dtype) @ few)
    for _ in range(_MOST_STEPS):
        weights, slope = _fit_scores(rows.astype(white.dtype) @ few)
        free &= slope[:, 0] > max(_LEAST_SLOPE, _LEAST_EVIDENCE / few.shape[1])
        step, variance = _newton_step(periods, rows.astype(white.dtype), weights, slope)
        rows = _unit(rows + step * free[:, None])
        free &= power(rows - start).sum(axis=1) < _STRAYED
        if (power(step).sum(axis=1) < _SETTLED + variance.sum(axis=1))[free].all():
            break
    move, n_sources = (rows - start) * free[:, None], len(start)
    inside, outside = np.s_[:, :n_sources], np.s_[:, n_sources:]
    move[inside] *= _trust(move[inside], variance[inside], n_sources / white.shape[1])
    move[outside] *= _trust(move[outside], variance[outside], 0)
    return _unit(start + move)


def _newton_step(
    periods: Samples, rows: Samples, weights: Real, slope: Real
) -> tuple[Samples, Real]:
    """The step for each row, and the variance of each of its entries."""
    cubic, soft, linear = weights
    gradients = []
    for samples in periods:
        outputs = rows @ samples
        level = power(outputs)
        outputs *= cubic * np.minimum(level, _CAP) + soft / np.sqrt(level + _KNEE) + linear
        gradients.append(outputs @ adjoint(samples))
    steps = np.array(gradients) / (-periods.shape[-1] * slope)
    steps -= (steps * rows.conj()).sum(axis=-1, keepdims=True) * rows
    return steps.mean(axis=0), steps.var(axis=0) / (len(periods) - 1)


def _fit_scores(outputs: Samples) -> tuple[Real, Real]:
    """The best score for each output, and its mean slope.

    The weights (3, sources, 1) are those of y min(|y|^2, cap), y / sqrt(|y|^2 + knee) and y.
    """
    level = power(outputs)
    soft = 1 / np.sqrt(level + _KNEE)
    gains = np.stack([np.minimum(level, _CAP), soft], axis=1)
    linear = gains @ level[..., None] / level.sum(axis=1)[:, None, None]
    gains -= linear
    bends = np.stack([level * (level < _CAP), -level * soft * soft * soft / 2], axis=1).mean(axis=2)
    slopes = (gains.mean(axis=2) + (1 if np.iscomplexobj(outputs) else 2) * bends)[..., None]
    spread = covariance(gains * np.sqrt(level)[:, None]).real
    weights = np.linalg.solve(spread + 1e-4 * np.eye(2), slopes)
    every = np.concatenate([weights, -weights.mT @ linear], axis=1).swapaxes(0, 1)
    return every.astype(level.dtype), (weights * slopes).sum(axis=1) + 1e-12


def _share_a_carrier(outputs: Samples) -> Mask:
    """Outputs such as two BPSK or AM signals on one carrier, for which the Newton step is wrong."""
    if not np.iscomplexobj(outputs):
        return np.zeros(len(outputs), bool)
    coupling = np.abs(covariance(outputs * outputs) - 2 * covariance(outputs) ** 2)
    np.fill_diagonal(coupling, 0)
    return coupling.max(axis=1) > 0.3


def _trust(move: Samples, variance: Real, least_error: float) -> Real:
    """How much of each row's move to keep, given that the start was `least_error` or more off."""
    noise = variance.sum(axis=1, keepdims=True)
    error = np.maximum(power(move).sum(axis=1, keepdims=True) - 1.5 * noise, least_error)
    return error / (error + noise + 1e-30)


def _unit(rows: Samples) -> Samples:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
