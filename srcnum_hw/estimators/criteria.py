"""AIC and MDL, after Wax and Kailath, "Detection of signals by information theoretic criteria".

For k sources among M eigenvalues from N snapshots, with a and g the arithmetic and geometric means
of the M - k smallest:

    AIC(k) = 2 N (M - k) ln(a / g) + 2 p(k)
    MDL(k) = N (M - k) ln(a / g) + p(k) ln(N) / 2

The free parameters p(k) are k (2M - k), or k (2M - k + 1) / 2 after forward-backward averaging.
Both assume white noise of equal power in every channel, and N >= M.

Every function takes descending `eigenvalues` (..., M), and `n_snapshots` that broadcasts to (...).
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from srcnum_hw.types import Integers, Real


def aic(eigenvalues: ArrayLike, n_snapshots: ArrayLike, forward_backward: bool = False) -> Integers:
    """The counts (...), from 0 to M - 1, that minimise AIC."""
    return aic_values(eigenvalues, n_snapshots, forward_backward).argmin(axis=-1)


def mdl(eigenvalues: ArrayLike, n_snapshots: ArrayLike, forward_backward: bool = False) -> Integers:
    """The counts (...), from 0 to M - 1, that minimise MDL."""
    return mdl_values(eigenvalues, n_snapshots, forward_backward).argmin(axis=-1)


def aic_values(
    eigenvalues: ArrayLike, n_snapshots: ArrayLike, forward_backward: bool = False
) -> Real:
    """AIC (..., M) for each count from 0 to M - 1."""
    misfit, n = _misfit(eigenvalues), np.asarray(n_snapshots, float)[..., None]
    return 2 * (n * misfit + _free_parameters(misfit.shape[-1], forward_backward))


def mdl_values(
    eigenvalues: ArrayLike, n_snapshots: ArrayLike, forward_backward: bool = False
) -> Real:
    """MDL (..., M) for each count from 0 to M - 1."""
    misfit, n = _misfit(eigenvalues), np.asarray(n_snapshots, float)[..., None]
    return n * misfit + np.log(n) / 2 * _free_parameters(misfit.shape[-1], forward_backward)


def _misfit(eigenvalues: ArrayLike) -> Real:
    """(M - k) ln(a / g) for each k."""
    given = np.asarray(eigenvalues)
    n_sensors = given.shape[-1]
    # Eigenvalues lost in rounding, which may be zero or negative, all become the same.
    rounding = n_sensors * (2.0**-23 if given.dtype == np.float32 else 2.0**-52)
    rising = given[..., ::-1].astype(float)
    rising = np.maximum(rising, rounding * np.abs(rising[..., -1:]) + 1e-300)
    sizes = np.arange(1.0, n_sensors + 1)
    misfit = sizes * np.log(rising.cumsum(axis=-1) / sizes) - np.log(rising).cumsum(axis=-1)
    return misfit[..., ::-1]


@cache
def _free_parameters(n_sensors: int, forward_backward: bool) -> Real:
    k = np.arange(float(n_sensors))
    return k * (2 * n_sensors - k + 1) / 2 if forward_backward else k * (2 * n_sensors - k)
