"""The streaming natural-gradient separator (Amari, Cichocki and Yang, 1996).

    y = W x,    H = I - f(y) y^H,    W <- W + mu H W

The nonholonomic form (Amari, Chen and Cichocki, 2000) zeroes the diagonal of H. It leaves each
output's scale alone, so a source that falls silent does not have its gain wound up.
"""

import math

import numpy as np

from srcnum_hw.separation.moments import Samples, power, thinned
from srcnum_hw.separation.step_rules import StepRule
from srcnum_hw.types import Real

# No update changes W by more than this fraction, so W can neither blow up nor turn singular.
_LARGEST_CHANGE = 0.5
# A larger step over one block overshoots, however small H is.
_LARGEST_BLOCK_STEP = 0.3
# Silence raises the ordinary form's gain without end, so it may grow by only this factor.
_LARGEST_GAIN = 1e3
_REVIEW_SAMPLES, _REVIEW_MEMORY_SAMPLES = 256, 16384
_MOST_LEARNT = 2048
_QUIET = 0.05


class NaturalGradient:
    """Separates real or complex samples as they arrive.

    Each output's score f follows its own kurtosis: y |y|^2 while it is sub-Gaussian, as most radio
    signals are, and tanh of its magnitude while it is super-Gaussian, like speech and bursts.

    Args:
        weights: The first W (sources, channels). It should give outputs of about unit power.
        block: Samples behind each update. 1 is the classic form; more is faster. Beyond 2048
            the rest are separated but not learnt from.
    """

    def __init__(
        self, weights: Samples, rule: StepRule, *, block: int = 32, nonholonomic: bool = False
    ) -> None:
        self.weights = weights
        self._rule, self._block, self._nonholonomic = rule, block, nonholonomic
        self._identity = np.eye(len(weights), dtype=weights.dtype)
        self._limit = _LARGEST_GAIN * np.abs(weights).max()
        self._moments = np.zeros((3, len(weights)), complex)
        self._n_reviewed = 0
        self._peaky = np.zeros((len(weights), 1), bool)
        self._any_peaky = False

    def process(self, samples: Samples) -> Samples:
        """Adapt to (channels, samples). Returns the outputs, each from the W of its own time."""
        outputs = np.empty((len(self.weights), samples.shape[1]), self.weights.dtype)
        stretch = self._block * -(-_REVIEW_SAMPLES // self._block)
        for first in range(0, samples.shape[1], stretch):
            last = min(first + stretch, samples.shape[1])
            scale = self._review(self.weights @ thinned(samples[:, first:last], _REVIEW_SAMPLES))
            weights = self.weights / scale
            for start in range(first, last, self._block):
                block = np.s_[:, start : start + self._block]
                outputs[block] = current = weights @ samples[block]
                weights += self._change(current[:, :_MOST_LEARNT]) @ weights
            outputs[:, first:last] *= scale
            weights *= scale
            self.weights = (
                weights / np.maximum(np.abs(weights).max(axis=1) / self._limit, 1)[:, None]
            )
        return outputs

    def _change(self, outputs: Samples) -> Samples:
        """mu H for one block."""
        n_samples, conjugate = outputs.shape[1], outputs.conj()
        gains = (outputs * conjugate).real
        if self._any_peaky:
            gains = np.where(self._peaky, self._tanh_gains(gains), gains)
        moments = (outputs * gains) @ conjugate.T
        moments *= 1 / n_samples
        gradient = (self._identity * moments if self._nonholonomic else self._identity) - moments
        size = math.sqrt(np.vdot(gradient, gradient).real)
        step = self._rule(gradient, n_samples) * n_samples
        return min(step, _LARGEST_BLOCK_STEP, _LARGEST_CHANGE / (size + 1e-30)) * gradient

    def _tanh_gains(self, levels: Real) -> Real:
        """f(y) / y for super-Gaussian outputs, from |y|^2."""
        sizes = np.sqrt(levels) + 1e-12
        gains = np.tanh(2 * sizes) * (1.4 / sizes)
        if self._nonholonomic:
            # Crosstalk shows best in an output's quiet moments, so those count for more.
            gains /= np.sqrt(levels.sum(axis=1, keepdims=True) / levels.shape[1] + _QUIET)
        return gains

    def _review(self, outputs: Samples) -> Real | float:
        """Choose the scores. Returns the scale at which they should see the outputs."""
        self._n_reviewed = min(self._n_reviewed + outputs.shape[1], _REVIEW_MEMORY_SAMPLES)
        weight = min(outputs.shape[1] / self._n_reviewed, 1)
        level = power(outputs)
        latest = np.add.reduce([level, level * level, outputs * outputs], axis=2) / outputs.shape[1]
        self._moments += weight * (latest - self._moments)
        second, fourth, pseudo = np.abs(self._moments)
        self._peaky = (fourth > 2 * second * second + pseudo * pseudo)[:, None]
        self._any_peaky = bool(self._peaky.any())
        return np.sqrt(second + 1e-20).astype(level.dtype)[:, None] if self._nonholonomic else 1.0
