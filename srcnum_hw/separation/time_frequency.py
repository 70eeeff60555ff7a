"""A last refinement for sound: Gaussian likelihood over time and frequency (Pham, 2001).

Music and speech are close to Gaussian sample by sample, but each leaves most cells of a
spectrogram nearly empty, and there the least crosstalk from another shows.
"""

import numpy as np
from scipy import fft

from srcnum_hw.separation.moments import Samples, excerpt, thinned

_FRAME_SAMPLES, _CELL_BINS, _MOST_SAMPLES = 512, 8, 2**17
_N_STEPS = 4
_FLOOR = 1e-4
# Below this kurtosis the samples themselves have already told all.
_LEAST_KURTOSIS = 2.3
# Two white and steady signals reach about 2 by chance.
_LEAST_DIVERSITY = 5.0


def sharpen(samples: Samples, weights: Samples) -> Samples:
    """Improve `weights` (sources, channels), which give outputs of unit power from real samples."""
    few = weights @ thinned(samples, 2048)
    squares = few * few
    if samples.shape[1] < 8 * _FRAME_SAMPLES or (squares**2).mean(axis=1).max() < _LEAST_KURTOSIS:
        return weights
    frames = excerpt(samples, _FRAME_SAMPLES, _MOST_SAMPLES) * np.hanning(_FRAME_SAMPLES)
    coefficients = fft.dct(frames, norm="ortho").reshape(len(samples), -1)
    for _ in range(_N_STEPS):
        weights = weights - _crosstalk(weights @ coefficients) @ weights
    return weights


def _crosstalk(outputs: Samples) -> Samples:
    """The Newton estimate (n, n) of how much of each output is in each other one."""
    grouped = outputs.reshape(len(outputs), -1, _CELL_BINS)
    powers = np.vecdot(grouped, grouped) / _CELL_BINS + _FLOOR
    gradient = (grouped / powers[..., None]).reshape(outputs.shape) @ outputs.T / outputs.shape[1]
    ratios = (1 / powers) @ powers.T / powers.shape[1]
    diversity = ratios * ratios.T
    steps = (ratios.T * gradient - gradient.T) / np.maximum(diversity - 1, 1)
    return np.where(diversity > _LEAST_DIVERSITY, steps, 0)
