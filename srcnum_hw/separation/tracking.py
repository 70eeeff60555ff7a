"""Runs the natural gradient on one band from segment to segment."""

import numpy as np

from srcnum_hw.separation.batch import Unmixing
from srcnum_hw.separation.contrasts import contrast_sets
from srcnum_hw.separation.diagonalization import best_rotation
from srcnum_hw.separation.moments import Samples, covariance, power, thinned
from srcnum_hw.separation.natural_gradient import NaturalGradient
from srcnum_hw.separation.step_rules import RULES
from srcnum_hw.separation.whitening import Subspace
from srcnum_hw.types import Real

_UPDATES_IN_SEGMENT, _SMALLEST_BLOCK = 16, 32
_STRETCHES_IN_SEGMENT, _SHORTEST_STRETCH = 4, 1024
_SEGMENTS_BETWEEN_CHECKS = 4
# The step that every rule starts with, and that CLA keeps.
_FIRST_STEP = 1e-4
# The weights start out right, so a larger change would only be a burst throwing them off.
_LARGEST_CHANGE = 0.04
# The weakest source must stand this far over the next direction for a subspace to be believed.
_CLEAR_GAP = 2.0


class Tracker:
    """Follows a band's sources from a first guess `weights` (sources, channels).

    The natural gradient only recombines its outputs, so it cannot follow a source that moves out
    of the subspace that they span. The weights are therefore projected, stretch by stretch, onto
    the subspace of the samples at hand.
    """

    def __init__(self, weights: Samples, method: str, n_samples: int) -> None:
        block = max(n_samples // _UPDATES_IN_SEGMENT, _SMALLEST_BLOCK)
        rule = RULES[method](_FIRST_STEP)
        self._separator = NaturalGradient(
            weights, rule, block=block, nonholonomic=True, largest_change=_LARGEST_CHANGE
        )
        self._stretch = block * max(
            _UPDATES_IN_SEGMENT // _STRETCHES_IN_SEGMENT, _SHORTEST_STRETCH // block
        )
        self._leveller: Samples | None = None
        self._n_segments = 0

    def follow(self, samples: Samples, leveller: Samples) -> tuple[Samples, Unmixing]:
        """Separate (channels, samples) that `leveller` made from the receiver's channels.

        Returns the outputs, and the mean weights that gave them.
        """
        separator = self._separator
        weights = separator.weights
        if self._leveller is not None:
            weights = weights @ self._leveller @ np.linalg.pinv(leveller)
        self._leveller = leveller
        stretches = np.array_split(samples, max(samples.shape[1] // self._stretch, 1), axis=1)
        covariances = [covariance(thinned(stretch, 2 * _SHORTEST_STRETCH)) for stretch in stretches]
        overall = np.mean(covariances, axis=0)
        outputs, history = [], []
        for stretch, local in zip(stretches, covariances, strict=True):
            weights = _projected(weights, Subspace.of(local, len(weights)))
            levels = (weights @ overall * weights.conj()).sum(axis=1, keepdims=True).real
            separator.weights = (weights / np.sqrt(levels)).astype(samples.dtype)
            outputs.append(separator.process(stretch))
            history.append(weights := separator.weights)
        joined = np.hstack(outputs)
        if self._n_segments % _SEGMENTS_BETWEEN_CHECKS == 0:
            self._confusion = _confusion(joined)
        self._n_segments += 1
        return joined, Unmixing(np.mean(history, axis=0), self._confusion)


def _projected(weights: Samples, subspace: Subspace) -> Samples:
    weakest, *rest = subspace.values[subspace.n_sources - 1 :]
    return weights @ subspace.projector if rest and weakest > _CLEAR_GAP * rest[0] else weights


def _confusion(outputs: Samples) -> Real:
    """What the batch method's statistics find still mixed in the outputs."""
    if len(outputs) == 1:
        return np.zeros((1, 1))
    rotation, confusion = best_rotation(contrast_sets(outputs))
    crosstalk = power(rotation) * (1 - np.eye(len(rotation)))
    return np.maximum(confusion, crosstalk)
