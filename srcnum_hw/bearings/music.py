"""MUSIC, after Schmidt, "Multiple emitter location and signal parameter estimation" (1986)."""

import numpy as np

from srcnum_hw.geometry import Array
from srcnum_hw.types import Complex, Real

_STEP_DEG = 0.25
# The largest share of a steering vector that may lie outside the signal subspace.
_WORST_MISFIT = 0.12
# A bearing is ambiguous if another fits nearly as well.
_CLEAR_RATIO, _PERFECT_FIT = 1.5, 1e-4


def search_grid_deg(array: Array) -> Real:
    """Bearings to try, with a spare at each end. A line is searched on its forward side only."""
    if not array.is_straight:
        return np.arange(-1, 360 / _STEP_DEG + 1) * _STEP_DEG
    x, y = array.points_m[-1] - array.points_m[0]
    broadside_deg = np.degrees(np.arctan2(-y, x)) % 180 - 90
    return broadside_deg - 90 + np.arange(-1, 180 / _STEP_DEG + 2) * _STEP_DEG


def music(
    covariance: Complex, steering: Complex, grid_deg: Real, n_sources: int
) -> list[float] | None:
    """Ascending bearings, or None unless the steering vectors explain the signals in just one way.

    Args:
        covariance: (M, M), with white noise.
        steering: (bearings, M), the response to a wave from each of `grid_deg`.
    """
    n_noise = len(covariance) - n_sources
    if n_noise < 1:
        return None
    outside = steering.conj() @ np.linalg.eigh(covariance)[1][:, :n_noise]
    misfit = np.vecdot(outside, outside).real / np.vecdot(steering, steering).real
    before, here, after = misfit[:-2], misfit[1:-1], misfit[2:]
    dips = np.flatnonzero((here < before) & (here <= after))
    slope, curvature = (after - before)[dips] / 2, (after + before - 2 * here)[dips]
    depths = here[dips] - slope**2 / (2 * curvature)
    best = np.argsort(depths)
    if best.size < n_sources or (worst := depths[best[n_sources - 1]]) > _WORST_MISFIT:
        return None
    if best.size > n_sources and depths[best[n_sources]] < _CLEAR_RATIO * worst + _PERFECT_FIT:
        return None
    bearings_deg = (grid_deg[dips + 1] - _STEP_DEG * slope / curvature)[best[:n_sources]]
    return sorted(round(bearing % 360, 1) % 360 for bearing in bearings_deg.tolist())
