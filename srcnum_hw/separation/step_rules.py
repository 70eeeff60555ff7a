"""The three step-size rules of Huang and Sun (2018), reconstructed from the paper's prose.

A rule is called with each update's estimating function H and returns the step for each sample.
Steps and memories are in samples, so a rule behaves alike at any block size.
"""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from srcnum_hw.separation.moments import Samples

_LARGEST_STEP = 5e-3


class StepRule(Protocol):
    def __call__(self, gradient: Samples, n_samples: int) -> float:
        """The step per sample for a block of `n_samples` whose mean H is `gradient`."""


class Constant:
    """CLA: the same step for ever."""

    def __init__(self, step: float) -> None:
        self.step = step

    def __call__(self, gradient: Samples, n_samples: int) -> float:
        return self.step


class Adaptive:
    """ALA: at every update, move the step toward a multiple of the squared running mean of H.

    Args:
        step: The first step. It is small for a W that is nearly right already.
        gain: The step aimed at, over the mean square of the entries of the running mean.
        memory_samples: The time constant of the running mean and of the step.
    """

    def __init__(
        self, step: float = _LARGEST_STEP, gain: float = 0.2, memory_samples: float = 2000
    ) -> None:
        self.step = step
        self._gain, self._memory_samples = gain, memory_samples
        self._mean: Samples | float = 0.0

    def __call__(self, gradient: Samples, n_samples: int) -> float:
        weight = -math.expm1(-n_samples / self._memory_samples)
        mean = self._mean = self._mean + weight * (gradient - self._mean)
        target = self._gain * float(np.vdot(mean, mean).real) / mean.size
        self.step += weight * (min(target, _LARGEST_STEP) - self.step)
        return self.step


class SamplingAdaptive:
    """SALA: consult ALA only every `interval` updates, and join its steps by half a cosine."""

    def __init__(self, step: float = _LARGEST_STEP, interval: int = 8) -> None:
        self._rule = Adaptive(step)
        self._curve = [(1 - math.cos(math.pi * k / interval)) / 2 for k in range(1, interval + 1)]
        self._gradients: list[Samples] = []
        self._start, self._change = step, 0.0

    def __call__(self, gradient: Samples, n_samples: int) -> float:
        step = self._start + self._change * self._curve[len(self._gradients)]
        self._gradients.append(gradient)
        if (interval := len(self._gradients)) == len(self._curve):
            mean = np.add.reduce(self._gradients) / interval
            self._start, self._change = step, self._rule(mean, interval * n_samples) - step
            self._gradients.clear()
        return step


# Each is made from its first step.
RULES: dict[str, Callable[[float], StepRule]] = {
    "sala": SamplingAdaptive,
    "ala": Adaptive,
    "cla": Constant,
}
