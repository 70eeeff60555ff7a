"""What other tools would count in the same samples."""

import numpy as np

from srcnum_hw.counting.cell import sample_covariances
from srcnum_hw.counting.covariance import (
    bin_covariances,
    bin_frequencies,
    choose_n_bins,
    eigenvalues,
)
from srcnum_hw.estimators.criteria import aic_and_mdl
from srcnum_hw.simulation.scene import Scene
from srcnum_hw.types import Complex

PEERS = ("span_mdl", "vendor", "vendor_told_bands")


def peer_counts(iq: Complex, scene: Scene) -> dict[str, int]:
    """Textbook MDL and krakensdr_suite's rule on the whole span, and that rule band by band."""
    whole = sample_covariances(iq)
    n_bins = choose_n_bins(*iq.shape)
    covariances = bin_covariances(iq, n_bins).covariances if n_bins > 1 else whole[None]
    frequencies_hz = bin_frequencies(n_bins) * scene.sample_rate_hz
    reach_hz = scene.sample_rate_hz / n_bins / 2
    told = sum(
        vendor_rule(
            covariances[
                np.abs(frequencies_hz - (low + high) / 2) <= (high - low) / 2 + reach_hz
            ].sum(axis=0)
        )
        for low, high in _true_bands_hz(scene)
    )
    counts = [int(aic_and_mdl(eigenvalues(whole), iq.shape[1])[1]), vendor_rule(whole), told]
    return dict(zip(PEERS, counts, strict=True))


def vendor_rule(covariance: Complex) -> int:
    """Signals start at the first rising eigenvalue that is 6 dB over the mean of those under it
    and within 12 dB of the largest."""
    rising = np.linalg.eigvalsh(covariance)
    for index in range(1, rising.size):
        if rising[index] > max(10**0.6 * rising[:index].mean(), 10**-1.2 * rising[-1]):
            return rising.size - index
    return 0


def _true_bands_hz(scene: Scene) -> list[tuple[float, float]]:
    """The emitters' bands, with those that overlap joined. An empty span is one band."""
    edges = [
        (e.offset_hz - e.bandwidth_hz / 2, e.offset_hz + e.bandwidth_hz / 2) for e in scene.emitters
    ]
    bands: list[tuple[float, float]] = []
    for low, high in sorted(edges):
        if bands and low < bands[-1][1]:
            bands[-1] = (bands[-1][0], max(high, bands[-1][1]))
        else:
            bands.append((low, high))
    return bands or [(-scene.sample_rate_hz / 2, scene.sample_rate_hz / 2)]
