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


def aic_and_mdl(
    eigenvalues: ArrayLike, n_snapshots: ArrayLike, forward_backward: bool = False
) -> tuple[Integers, Integers]:
    """The counts (...), from 0 to M - 1, that minimise AIC, and those that minimise MDL."""
    aic, mdl = criterion_values(eigenvalues, n_snapshots, forward_backward)
    return aic.argmin(axis=-1), mdl.argmin(axis=-1)


def criterion_values(
    eigenvalues: ArrayLike, n_snapshots: ArrayLike, forward_backward: bool = False
) -> tuple[Real, Real]:
    """AIC and MDL, each (..., M), for every count from 0 to M - 1."""
    n = np.asarray(n_snapshots, float)[..., None]
    misfit = n * _misfit(eigenvalues)
    parameters = _free_parameters(misfit.shape[-1], forward_backward)
    return 2 * (misfit + parameters), misfit + np.log(n) / 2 * parameters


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
