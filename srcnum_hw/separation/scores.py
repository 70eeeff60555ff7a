"""The natural gradient's score functions f(y), and the choice among them for each output."""

import numpy as np

from srcnum_hw.separation.moments import Samples, power
from srcnum_hw.types import Mask, Real

_MEMORY_SAMPLES = 16384
_QUIET = 0.05


class Scores:
    """Gives each output a score under which its source is stable.

    That is y |y|^2 while its kurtosis is sub-Gaussian, as for most radio signals, and otherwise
    tanh of its magnitude, as for speech and bursts. A blend of the two kinds can be unstable under
    both. It gets a straight line less the tanh, which moves it toward the sub-Gaussian source.

    Args:
        scale_free: Judge each output at unit power, and weigh its quiet moments more, since
            crosstalk shows best there. The scores then no longer set the outputs' scale.
    """

    def __init__(self, n_outputs: int, scale_free: bool) -> None:
        self._scale_free = scale_free
        self._moments = np.zeros((3, n_outputs), complex)
        self._tanh_moments = np.zeros((3, n_outputs))
        self._n_reviewed, self._tanh_weight = 0, 0.0
        self._peaky = self._blended = np.zeros((n_outputs, 1), bool)
        self._all_cubic = True

    def gains(self, levels: Real) -> Real:
        """f(y) / y, from |y|^2 (outputs, samples)."""
        if self._all_cubic:
            return levels
        sizes = np.sqrt(levels) + 1e-12
        tanh = np.tanh(2 * sizes) * (1.4 / sizes)
        others = np.where(self._blended, 3 - tanh, levels)
        if self._scale_free:
            tanh /= np.sqrt(levels.sum(axis=1, keepdims=True) / levels.shape[1] + _QUIET)
        return np.where(self._peaky, tanh, others)

    def review(self, outputs: Samples) -> Real | float:
        """Choose afresh. Returns the scale by which to divide the outputs before scoring them."""
        n_samples, levels = outputs.shape[1], power(outputs)
        self._n_reviewed = min(self._n_reviewed + n_samples, _MEMORY_SAMPLES)
        weight = n_samples / self._n_reviewed
        latest = np.add.reduce([levels, levels * levels, outputs * outputs], axis=2) / n_samples
        self._moments += weight * (latest - self._moments)
        second, fourth, pseudo = np.abs(self._moments)
        scale = np.sqrt(second + 1e-20).astype(levels.dtype)[:, None] if self._scale_free else 1.0
        heavy = (fourth > 2 * second * second + pseudo * pseudo)[:, None]
        self._all_cubic = not heavy.any()
        if not self._all_cubic:
            stable = self._tanh_is_stable(outputs / scale, weight)
            self._peaky, self._blended = heavy & stable, heavy & ~stable
        return scale

    def _tanh_is_stable(self, outputs: Samples, weight: float) -> Mask:
        """E[f'] E[|y|^2] > E[f y*], the condition of Amari, Chen and Cichocki (1997)."""
        sizes = np.abs(outputs) + 1e-12
        tanh = np.tanh(2 * sizes)
        slopes = 2 * (1 - tanh * tanh)
        if np.iscomplexobj(outputs):
            slopes = (slopes + tanh / sizes) / 2
        latest = np.add.reduce([slopes, sizes * sizes, sizes * tanh], axis=2) / sizes.shape[1]
        self._tanh_moments += weight * (latest - self._tanh_moments)
        slope, second, product = self._tanh_moments
        total = self._tanh_weight = self._tanh_weight + weight * (1 - self._tanh_weight)
        return (slope * second > total * product)[:, None]
