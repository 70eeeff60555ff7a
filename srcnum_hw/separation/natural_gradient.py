"""The streaming natural-gradient separator (Amari, Cichocki and Yang, 1996).

    y = W x,    H = I - f(y) y^H,    W <- W + mu H W

The nonholonomic form (Amari, Chen and Cichocki, 2000) zeroes the diagonal of H. It leaves each
output's scale alone, so a source that falls silent does not have its gain wound up.
"""

import math

import numpy as np

from srcnum_hw.separation.moments import Samples, power
from srcnum_hw.separation.step_rules import StepRule
from srcnum_hw.types import Real

# No update changes W by more than this fraction, so W can neither blow up nor turn singular.
_LARGEST_CHANGE = 0.5
_REVIEW_SAMPLES, _REVIEW_MEMORY_SAMPLES = 256, 4096


class NaturalGradient:
    """Separates real or complex samples as they arrive.

    Each output's score f follows its own kurtosis: y |y|^2 while it is sub-Gaussian, as most radio
    signals are, and tanh of its magnitude while it is super-Gaussian, like speech and bursts.

    Args:
        weights: The first W (sources, channels). It should give outputs of about unit power.
        block: Samples behind each update. 1 is the classic form; more is faster.
    """

    def __init__(
        self, weights: Samples, rule: StepRule, *, block: int = 32, nonholonomic: bool = False
    ) -> None:
        self.weights = weights
        self._rule, self._block, self._nonholonomic = rule, block, nonholonomic
        self._identity = np.eye(len(weights), dtype=weights.dtype)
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
            scale = self._review(self.weights @ samples[:, first:last])
            weights = self.weights / scale
            for start in range(first, last, self._block):
                block = np.s_[:, start : start + self._block]
                outputs[block] = current = weights @ samples[block]
                weights += self._change(current) @ weights
            outputs[:, first:last] *= scale
            self.weights = weights * scale
        return outputs

    def _change(self, outputs: Samples) -> Samples:
        """mu H for one block."""
        n_samples, conjugate = outputs.shape[1], outputs.conj()
        gains = (outputs * conjugate).real
        if self._any_peaky:
            size = np.sqrt(gains) + 1e-12
            gains = np.where(self._peaky, np.tanh(size) * (1.7 / size), gains)
        moments = (outputs * gains) @ conjugate.T
        moments *= 1 / n_samples
        gradient = (self._identity * moments if self._nonholonomic else self._identity) - moments
        size = math.sqrt(np.vdot(gradient, gradient).real)
        step = min(self._rule(gradient, n_samples) * n_samples, _LARGEST_CHANGE / (size + 1e-30))
        return step * gradient

    def _review(self, outputs: Samples) -> Real | float:
        """Choose the scores. Returns the scale at which they should see the outputs."""
        self._n_reviewed = min(self._n_reviewed + outputs.shape[1], _REVIEW_MEMORY_SAMPLES)
        weight = min(outputs.shape[1] / self._n_reviewed, 1)
        few = outputs[:, :: 1 + outputs.shape[1] // (_REVIEW_SAMPLES + 1)]
        level = power(few)
        latest = np.add.reduce([level, level * level, few * few], axis=2) / few.shape[1]
        self._moments += weight * (latest - self._moments)
        second, fourth, pseudo = np.abs(self._moments)
        self._peaky = (fourth > 2 * second * second + pseudo * pseudo)[:, None]
        self._any_peaky = bool(self._peaky.any())
        return np.sqrt(second + 1e-20).astype(level.dtype)[:, None] if self._nonholonomic else 1.0
