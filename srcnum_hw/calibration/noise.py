"""The receiver's own noise covariance, kept clear of whatever was on the air meanwhile."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from srcnum_hw.calibration.reference import UnusableReferenceError, check_samples
from srcnum_hw.calibration.spectra import bin_count, coherence, cross_spectra, powers, runs
from srcnum_hw.types import Complex, Mask, Real

# The same coherence over the whole span, up to this much, is in every receiver's noise. A signal
# that gave as much would be nearly 8 dB under the noise.
_HARMLESS_COHERENCE = 0.15
# Over this, a signal is stronger than the noise, whose level then cannot be read.
_DROWNING_COHERENCE = 0.5
_COLOUR_ALLOWANCE = 0.06
_MOST_BINS, _GUARD_BINS = 256, 2
_LEAST_CLEAR_SHARE = 0.1
_WHOLE_SPAN = (-0.5, 0.5)


@dataclass(frozen=True)
class Coherent:
    """Something that the channels share: a transmitter, or the receiver's own pick-up.

    Attributes:
        edges: In cycles per sample.
        coherence: Between channels, from 0 to 1, where it is strongest.
    """

    edges: tuple[float, float]
    coherence: float

    @property
    def fills_span(self) -> bool:
        return self.edges == _WHOLE_SPAN


class NoiseSurvey:
    """A look at aligned (channels, samples) that should hold only noise.

    Attributes:
        coherent: What the channels share. No measurement can tell whose it is.
    """

    def __init__(self, iq: Complex) -> None:
        check_samples(iq, "noise")
        # A short measurement needs wide bins to be steady, but a line must keep its sharpness.
        wide, narrow = (bin_count(iq.shape[1], snapshots, 8, _MOST_BINS) for snapshots in (200, 24))
        self._spectra = spectra = cross_spectra(iq, wide)
        sharp = spectra if narrow == wide else cross_spectra(iq, narrow)
        # Raised by its own uncertainty (the Marchenko-Pastur edge), lest that pass for a signal.
        self._sharp = sharp.covariances * (1 + np.sqrt(len(iq) / sharp.n_snapshots)) ** 2
        shapes = coherence(spectra.covariances)
        sizes = _mean_coherence(shapes)
        # The quietest bins are chosen by power: choosing by coherence would understate it.
        levels = np.log(powers(spectra.covariances)).mean(axis=1)
        background = shapes[levels <= np.quantile(levels, 0.3)].mean(axis=0)
        chance = 3 * np.sqrt(len(iq) / spectra.n_snapshots)
        excess = np.abs(np.linalg.eigvalsh(shapes - background)).max(axis=1)
        busy = excess > chance + _COLOUR_ALLOWANCE * (len(iq) - 1)
        self._busy = busy = np.convolve(busy, np.ones(2 * _GUARD_BINS + 1), "same") > 0
        self._bands = {
            Coherent(self._edges(run), float(sizes[run].max())): run for run in runs(busy)
        }
        self._broad = Coherent(_WHOLE_SPAN, float(_mean_coherence(background)))
        self.coherent = list(self._bands)
        if self._broad.coherence > _HARMLESS_COHERENCE + 1 / np.sqrt(0.3 * iq.shape[1]):
            self.coherent.insert(0, self._broad)

    def covariance(self, own: Collection[Coherent] = ()) -> Complex:
        """The noise as `Calibration.noise` holds it, with only the `own` part of `coherent` in."""
        quiet, vouched = ~self._busy, np.zeros_like(self._busy)
        for band, run in self._bands.items():
            vouched[run] = band in own
        foreign = self._broad in self.coherent and self._broad not in own
        drowned = foreign and self._broad.coherence > _DROWNING_COHERENCE
        if drowned or np.mean(quiet | vouched) < _LEAST_CLEAR_SHARE:
            raise UnusableReferenceError(
                "Signals cover the whole span, so the receiver's noise cannot be seen. Switch "
                "them off, or put a 50-ohm load on each input."
            )
        identity = np.eye(self._sharp.shape[1])
        noise = self._spectra.covariances * (identity if foreign else 1)
        holes = ~(quiet | vouched)
        noise[holes] = _bridged(noise, holes, quiet)
        nearest = np.rint(np.linspace(0, len(noise), len(self._sharp), endpoint=False)).astype(int)
        nearest %= len(noise)
        noise = np.where(vouched[nearest, None, None], self._sharp, noise[nearest])
        # The loading keeps duplicated channels from making a matrix singular.
        return noise * (1 + 1e-6 * identity)

    def _edges(self, run: slice) -> tuple[float, float]:
        n_bins = len(self._spectra.covariances)
        return max((run.start - 0.5) / n_bins - 0.5, -0.5), (run.stop - 0.5) / n_bins - 0.5


def _mean_coherence(shapes: Complex) -> Real:
    """The coherence that one common signal would need to give the same largest eigenvalue."""
    return (np.linalg.eigvalsh(shapes)[..., -1] - 1) / (shapes.shape[-1] - 1)


def _bridged(noise: Complex, holes: Mask, quiet: Mask) -> Complex:
    """For each of the `holes`, a mean of the `quiet` bins that favours the nearest."""
    weights = np.subtract.outer(np.flatnonzero(holes), np.flatnonzero(quiet)) ** -2.0
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), noise[quiet], 1)
