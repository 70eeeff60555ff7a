"""The subspace that a band's sources span, and the maps that whiten it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from srcnum_hw.separation.moments import Samples, adjoint
from srcnum_hw.types import Real

# Directions this far under the strongest hold nothing but rounding errors.
EMPTY = 1e-8


@dataclass(frozen=True, eq=False)
class Subspace:
    """The eigenvalues (descending) and eigenvectors (columns) of a covariance.

    Attributes:
        noise: The power of the white noise in each channel.
    """

    values: Real
    vectors: Samples
    n_sources: int
    noise: float

    @classmethod
    def of(cls, covariance: Samples, n_sources: int, noise_limit: float = 0.0) -> Self:
        """Take the noise from the directions that no source fills, but at most `noise_limit`."""
        values, vectors = np.linalg.eigh(covariance.astype(np.result_type(covariance, np.float64)))
        values = np.maximum(values[::-1], 1e-4 * EMPTY * values[-1])
        spare = values[n_sources:] if n_sources < len(values) else values[-1:]
        return cls(values, vectors[:, ::-1], n_sources, min(float(spare.mean()), noise_limit))

    @property
    def whitener(self) -> Samples:
        """Maps the channels to unit variance in every direction that is not empty."""
        rank = max(self.n_sources, np.count_nonzero(self.values > EMPTY * self.values[0]))
        return adjoint(self.vectors[:, :rank] / np.sqrt(self.values[:rank]))

    @property
    def signal_share(self) -> Real:
        """The part of each source direction's power that is not noise."""
        return np.maximum(1 - self.noise / self.values[: self.n_sources], 0.3)

    @property
    def covariance(self) -> Samples:
        return self.vectors * self.values @ adjoint(self.vectors)

    @property
    def projector(self) -> Samples:
        """Projects onto the sources' directions."""
        basis = self.vectors[:, : self.n_sources]
        return basis @ adjoint(basis)
