"""A smooth curve through noisy measurements across the band."""

import numpy as np
from numpy.polynomial import Legendre

from srcnum_hw.types import Real

# A further term must explain this much chi-square: three standard deviations.
_TERM_COST = 9.0
_OUTLIER_DEVIATIONS = 5.0


def fit_curve(frequencies: Real, values: Real, deviations: Real, degrees: range) -> Legendre:
    """The simplest polynomial that explains `values`, whose standard errors are `deviations`.

    A straight line alone would let the ripple of the filters bias the value at the centre, and a
    high degree alone would add noise. Stray points, such as spurs, are left out.
    """
    typical = np.median(deviations)
    kept = np.ones(len(values), bool)
    for _ in range(3 if len(values) >= 12 else 0):
        rough = _fit(frequencies[kept], values[kept], np.ones(kept.sum()), min(degrees[-1], 5))
        misses = np.abs(values - rough(frequencies)) / np.maximum(deviations, typical)
        kept = misses <= _OUTLIER_DEVIATIONS * max(1, 1.48 * np.median(misses))
    frequencies, values, weights = frequencies[kept], values[kept], 1 / deviations[kept]
    curves = [_fit(frequencies, values, weights, degree) for degree in degrees]
    misfits = np.array([np.sum(((values - c(frequencies)) * weights) ** 2) for c in curves])
    spare = len(values) - degrees[-1] - 1
    scale = max(1, misfits[-1] / spare) if spare > 0 else 1
    return curves[np.argmin(misfits / scale + _TERM_COST * np.array(degrees))]


def _fit(frequencies: Real, values: Real, weights: Real, degree: int) -> Legendre:
    # `full` turns off a warning about clustered points; the least-norm solution suits them.
    return Legendre.fit(frequencies, values, degree, domain=[-0.5, 0.5], w=weights, full=True)[0]
