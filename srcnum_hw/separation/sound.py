"""Separates real-valued channels, such as instruments that were mixed into a WAV file."""

from dataclasses import replace

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.separation.batch import Unmixing, unmix
from srcnum_hw.separation.extraction import Extraction, judge
from srcnum_hw.separation.moments import Samples, covariance, power
from srcnum_hw.separation.time_frequency import sharpen
from srcnum_hw.separation.tracking import Tracker
from srcnum_hw.separation.whitening import EMPTY, Subspace
from srcnum_hw.types import Real


class SoundBand:
    """The whole span of (channels, samples), with the interface of `RadioBand`.

    Sound has no empty band in which to see the noise, so without `n_sources` every direction that
    holds more than rounding errors is a source.
    """

    def __init__(self, samples: Samples, n_sources: int | None) -> None:
        if n_sources and n_sources > len(samples):
            raise InputError(
                f"{len(samples)} channels cannot split {n_sources} sources. Give fewer."
            )
        self._samples = samples - samples.mean(axis=1, keepdims=True, dtype=float)
        self.n_samples = samples.shape[1]
        matrix = covariance(self._samples)
        values = np.linalg.eigvalsh(matrix)
        self.n_sources = n_sources or int(np.count_nonzero(values > EMPTY * values[-1]))
        spare = self.n_sources < len(samples)
        self._subspace = Subspace.of(matrix, self.n_sources, np.inf if spare else 0)

    def unmix(self) -> Unmixing:
        """The batch method's weights."""
        unmixing = unmix(self._samples, self._subspace)
        return replace(unmixing, weights=sharpen(self._samples, unmixing.weights))

    def apply(self, unmixing: Unmixing) -> list[Extraction]:
        """The sources that fixed weights give."""
        return self._finish(unmixing.weights @ self._samples, unmixing)

    def track(self, tracker: Tracker) -> list[Extraction]:
        """The sources that `tracker` gives as it adapts."""
        return self._finish(*tracker.follow(self._samples, np.eye(len(self._samples))))

    def _finish(self, outputs: Real, unmixing: Unmixing) -> list[Extraction]:
        weights, subspace = unmixing.weights, self._subspace
        mixing = subspace.covariance @ weights.T
        levels = (weights @ mixing).diagonal()
        mixing /= levels
        errors = subspace.noise * power(weights).sum(axis=1) / levels
        leftover = subspace.values[self.n_sources :].max(initial=0) / levels / power(mixing).sum(0)
        verdicts = judge(unmixing, errors, np.eye(len(weights)), leftover)
        return [
            Extraction(samples, signature, *verdict)
            for samples, signature, verdict in zip(outputs, mixing.T, verdicts, strict=True)
        ]
