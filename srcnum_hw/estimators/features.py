"""Eigenvalues as the field networks see them: free of scale, and of one size for any array."""

import math
from functools import lru_cache

import numpy as np

from srcnum_hw.frame import MAX_CHANNELS
from srcnum_hw.types import Real

# Beyond this, more snapshots show only the receiver's flaws more clearly.
MOST_SNAPSHOTS = 512
_COMMON_SIZES = (2, 3, 4, 5, 8)


def compress(ratio_db: Real) -> Real:
    """Keep tenths of a dB apart near 0, and tens of dB within reach of a network."""
    return np.arcsinh(np.asarray(ratio_db, np.float32) / 2)


def steps(eigenvalues_db: Real) -> Real:
    """The drop from each descending eigenvalue (..., M) to the next, padded to (..., 15)."""
    drops = np.zeros((*eigenvalues_db.shape[:-1], MAX_CHANNELS - 1), np.float32)
    drops[..., : eigenvalues_db.shape[-1] - 1] = eigenvalues_db[..., :-1] - eigenvalues_db[..., 1:]
    return compress(drops)


@lru_cache
def size_features(n_channels: int, n_snapshots: int) -> Real:
    """The shape of the problem. The root of their ratio is the spread of noise eigenvalues."""
    n_snapshots = min(n_snapshots, MOST_SNAPSHOTS)
    sizes = [math.log(n_channels), math.log(n_snapshots), (n_channels / n_snapshots) ** 0.5]
    return np.array([*sizes, *(n_channels == size for size in _COMMON_SIZES)], np.float32)
