"""Forward-backward spatial smoothing, which gives each coherent path its own eigenvalue."""

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.types import Complex


def smooth(covariances: Complex, size: int) -> Complex:
    """Average covariances (..., M, M) over sub-arrays, in both directions: (..., size, size).

    With F the mean of the M - size + 1 blocks on the diagonal and J the exchange matrix, the result
    is (F + J conj(F) J) / 2. It resolves up to min(size - 1, 2 (M - size + 1)) coherent paths, and
    is valid only for a phase-calibrated uniform line with its channels in order.
    """
    n_sensors = covariances.shape[-1]
    if not 1 <= size <= n_sensors:
        raise InputError(
            f"A sub-array of {size} does not fit {n_sensors} channels. Use 1 to {n_sensors}."
        )
    n_blocks = n_sensors - size + 1
    forward = np.array(covariances[..., :size, :size])
    for start in range(1, n_blocks):
        forward += covariances[..., start : start + size, start : start + size]
    return (forward + forward[..., ::-1, ::-1].conj()) / (2 * n_blocks)
