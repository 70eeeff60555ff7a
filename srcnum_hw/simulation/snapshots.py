"""Many narrowband scenes at once, for Monte Carlo work: r(n) = A s(n) + w(n).

The defaults are the scenes of Yang, Gao, Qian and Liao, "Model-aided Deep Neural Network for Source
Number Detection", arXiv 1909.13273.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from srcnum_hw.geometry import SPEED_OF_LIGHT_M_S, Array
from srcnum_hw.simulation.waveforms import complex_noise
from srcnum_hw.types import Complex, Integers


@dataclass(frozen=True, eq=False)
class Snapshots:
    """A batch of scenes.

    Attributes:
        iq: (scenes, sensors, snapshots) complex64.
        counts: (scenes,) sources in each, coherent ones included.
    """

    iq: Complex
    counts: Integers

    def covariances(self) -> Complex:
        """The sample covariances (scenes, sensors, sensors), in double precision."""
        iq = self.iq.astype(np.complex128)
        return iq @ iq.conj().mT / iq.shape[-1]


def draw_snapshots(
    rng: Generator,
    n_scenes: int,
    n_snapshots: int,
    snr_db: ArrayLike,
    *,
    n_sensors: int = 10,
    max_sources: int = 5,
    coherent: bool = False,
    power_spread_db: ArrayLike = 0.0,
) -> Snapshots:
    """Gaussian sources of unit power in white noise, on a line with half-wavelength spacing.

    The count is uniform from 0 to `max_sources`, and bearings are uniform on the full circle.

    Args:
        snr_db: Unit power over one sensor's noise: one value, or one for each scene.
        coherent: Of K sources, from 0 to K - 1 are each an exact copy of one of the rest.
        power_spread_db: Each source is stronger than unit power by a uniform draw from 0 to this:
            one value, or one for each scene.
    """
    counts = rng.integers(0, max_sources + 1, n_scenes)
    shape = (n_scenes, max_sources)
    # At this frequency the wavelength is one metre.
    steering = Array.line(n_sensors, 0.5).steering(rng.uniform(0, 360, shape), SPEED_OF_LIGHT_M_S)
    amplitudes = 10 ** (rng.random(shape) * np.reshape(power_spread_db, (-1, 1)) / 20)
    amplitudes *= np.arange(max_sources) < counts[:, None]
    signals = complex_noise(rng, *shape, n_snapshots)
    if coherent:
        signals = signals[np.arange(n_scenes)[:, None], _originals(rng, counts, max_sources)]
    iq = complex_noise(rng, n_scenes, n_sensors, n_snapshots)
    iq *= 10 ** (-np.asarray(snr_db, np.float32).reshape(-1, 1, 1) / 20)
    iq += (steering * amplitudes[..., None]).astype(np.complex64).mT @ signals
    return Snapshots(iq, counts)


def _originals(rng: Generator, counts: Integers, max_sources: int) -> Integers:
    """Which independent signal each source sends: (scenes, max_sources)."""
    n_independent = rng.integers(1, np.maximum(counts, 1) + 1)[:, None]
    copied = rng.integers(0, n_independent, (counts.size, max_sources))
    sources = np.arange(max_sources)
    return np.where(sources < n_independent, sources, copied)
