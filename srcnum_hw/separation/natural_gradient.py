"""The streaming natural-gradient separator (Amari, Cichocki and Yang, 1996).

    y = W x,    H = I - f(y) y^H,    W <- W + mu H W

The nonholonomic form (Amari, Chen and Cichocki, 2000) zeroes the diagonal of H. It leaves each
output's scale alone, so a source that falls silent does not have its gain wound up.
"""

import math

import numpy as np

from srcnum_hw.separation.moments import Samples, thinned
from srcnum_hw.separation.scores import Scores
from srcnum_hw.separation.step_rules import StepRule

# A larger step over one block overshoots, however small H is.
_LARGEST_BLOCK_STEP = 0.3
# Silence raises the ordinary form's gain without end, so it may grow by only this factor.
_LARGEST_GAIN = 1e3
_REVIEW_SAMPLES = 256
_MOST_LEARNT = 2048


class NaturalGradient:
    """Separates real or complex samples as they arrive. `Scores` picks each output's f.

    Args:
        weights: The first W (sources, channels). It should give outputs of about unit power.
        block: Samples behind each update. 1 is the classic form; more is faster. Beyond 2048
            the rest are separated but not learnt from.
        largest_change: No update changes W by more than this part of it. Below 1, W can neither
            blow up nor turn singular.
    """

    def __init__(
        self,
        weights: Samples,
        rule: StepRule,
        *,
        block: int = 32,
        nonholonomic: bool = False,
        largest_change: float = 0.5,
    ) -> None:
        self.weights = weights
        self._rule, self._block, self._nonholonomic = rule, block, nonholonomic
        self._largest_change = largest_change
        self._identity = np.eye(len(weights), dtype=weights.dtype)
        self._limit = _LARGEST_GAIN * np.abs(weights).max()
        self._scores = Scores(len(weights), scale_free=nonholonomic)

    def process(self, samples: Samples) -> Samples:
        """Adapt to (channels, samples). Returns the outputs, each from the W of its own time."""
        outputs = np.empty((len(self.weights), samples.shape[1]), self.weights.dtype)
        stretch = self._block * -(-_REVIEW_SAMPLES // self._block)
        for first in range(0, samples.shape[1], stretch):
            last = min(first + stretch, samples.shape[1])
            scale = self._scores.review(
                self.weights @ thinned(samples[:, first:last], _REVIEW_SAMPLES)
            )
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
        gains = self._scores.gains((outputs * conjugate).real)
        moments = (outputs * gains) @ conjugate.T
        moments *= 1 / n_samples
        gradient = (self._identity * moments if self._nonholonomic else self._identity) - moments
        size = math.sqrt(np.vdot(gradient, gradient).real)
        step = self._rule(gradient, n_samples) * n_samples
        return min(step, _LARGEST_BLOCK_STEP, self._largest_change / (size + 1e-30)) * gradient
