"""Separates one band of one segment: filter, whiten, unmix, shape."""

import math

import numpy as np
from scipy import fft

from srcnum_hw.separation.batch import Unmixing, unmix
from srcnum_hw.separation.extraction import Extraction, judge
from srcnum_hw.separation.moments import Samples, adjoint, cells, covariance, power
from srcnum_hw.separation.plan import Edges, Job, joined
from srcnum_hw.separation.spectrum import Spectrum
from srcnum_hw.separation.tracking import Tracker
from srcnum_hw.separation.transforms import transform
from srcnum_hw.separation.whitening import Subspace
from srcnum_hw.separation.wiener import output_coupling, shape
from srcnum_hw.types import Complex, Real

_FEWEST_BINS = 64
_MOST_CELLS, _CELL_BINS = 256, 32
_COARSE_CELLS = 16
# The floor of a levelled spectrum is 1. Much more than that in a band is signal, not noise.
_MOST_NOISE = 2.0
_NEARLY_ALL = 0.95
_CROWDED = 0.03
_OCCUPIED = (0.005, 0.995)


def radio_bands(spectrum: Spectrum, jobs: list[Job]) -> list["RadioBand"]:
    """A band for each job. Neighbours that reach into each other are separated together."""
    bands: list[RadioBand] = []
    for job in jobs:
        bands.append(RadioBand(spectrum, job))
        both = joined(bands[-2].job, job) if bands[1:] else None
        if both and both.count < len(spectrum.leveller) and any(b.crowded for b in bands[-2:]):
            bands[-2:] = [RadioBand(spectrum, both)]
    return bands


class RadioBand:
    """The samples of one job, ready for either method."""

    def __init__(self, spectrum: Spectrum, job: Job) -> None:
        self._spectrum, self.job = spectrum, job
        self.leveller = spectrum.leveller
        self.n_sources = min(job.count, len(self.leveller))
        core = spectrum.band(*job.edges, _FEWEST_BINS)
        width = (job.reach[1] - job.reach[0]) * spectrum.size
        # A power of two that divides the spectrum, so that even the whole span is whole cells.
        wanted = 2 ** int(np.ceil(np.log2(max(width / _MOST_CELLS, _CELL_BINS))))
        cell_bins = math.gcd(wanted, spectrum.size)
        self._wide = spectrum.band(*job.reach, cell_bins)
        self._n_cells = len(self._wide) // cell_bins
        self._bins = spectrum.levelled(self._wide)
        self._core = range(max(core.start, self._wide.start), min(core.stop, self._wide.stop))
        self._core_bins = self._bins[:, self._core.start - self._wide.start :][:, : len(self._core)]
        n_coarse = int(np.clip(len(self._core) // _FEWEST_BINS, 1, _COARSE_CELLS))
        self._coarse = covariance(cells(self._core_bins, n_coarse))
        # With a source in every direction and at every frequency, no noise can be seen.
        noiseless = len(self._core) > _NEARLY_ALL * spectrum.size and self.n_sources == len(
            self.leveller
        )
        self._subspace = Subspace.of(
            self._coarse.mean(axis=0),
            self.n_sources,
            0 if noiseless else _MOST_NOISE if self.n_sources < len(self.leveller) else 1,
        )

    @property
    def crowded(self) -> bool:
        """Whether the band plainly holds a signal besides those that were counted in it."""
        return self._leftover() > _CROWDED * self._subspace.values[self.n_sources - 1]

    def unmix(self) -> Unmixing:
        """The batch method's beamformers."""
        samples = self._spectrum.unpadded(fft.ifft(self._core_bins, norm="ortho"))
        steering = self.job.steering
        return unmix(
            samples, self._subspace, None if steering is None else steering @ self.leveller.T
        )

    @property
    def n_samples(self) -> int:
        return len(self._wide)

    def apply(self, unmixing: Unmixing) -> list[Extraction]:
        """The sources that fixed beamformers give."""
        return self._finish(unmixing.weights.astype(np.complex64) @ self._bins, unmixing)

    def track(self, tracker: Tracker) -> list[Extraction]:
        """The sources that `tracker` gives as it adapts."""
        samples = self._spectrum.unpadded(transform(self._bins, inverse=True))
        outputs, unmixing = tracker.follow(samples, self.leveller)
        if padding := self.n_samples - outputs.shape[1]:
            outputs = np.pad(outputs, [(0, 0), (0, padding)])
        return self._finish(transform(outputs), unmixing)

    def _finish(self, outputs: Complex, unmixing: Unmixing) -> list[Extraction]:
        subspace = self._subspace
        mixing = subspace.covariance @ adjoint(unmixing.weights)
        levels = np.sqrt((unmixing.weights @ mixing).diagonal().real)
        weights, mixing = unmixing.weights / levels[:, None], mixing / levels
        outputs /= levels[:, None].astype(np.float32)
        noise_shape = weights @ adjoint(weights)
        coupling = output_coupling(weights @ mixing, subspace.noise * noise_shape)
        shaped = shape(outputs, self._n_cells, coupling, noise_shape, self._noise_by_cell())
        self._restore_carriers(shaped.bins, weights)
        verdicts = judge(
            unmixing, shaped.errors, coupling, self._leftover() / power(mixing).sum(axis=0)
        )
        signatures = (np.linalg.pinv(self.leveller) @ mixing).T
        return [
            Extraction(bins, signature, *verdict, self._occupied(powers), self._wide.start)
            for bins, signature, verdict, powers in zip(
                shaped.bins, signatures, verdicts, shaped.powers, strict=True
            )
        ]

    def _noise_by_cell(self) -> Real:
        """The band's noise, or in its margins a neighbour's skirts if those are stronger."""
        noise = np.full(self._n_cells, self._subspace.noise)
        centres = self._wide.start + (np.arange(self._n_cells) + 0.5) * self.n_samples / len(noise)
        margins = (centres < self._core.start) | (centres > self._core.stop)
        spare = self._spare_directions()
        if len(spare) and margins.any():
            strays = spare.astype(np.complex64) @ cells(self._bins, self._n_cells)[margins]
            noise[margins] = np.maximum(noise[margins], power(strays).mean(axis=(1, 2)))
        return noise

    def _spare_directions(self) -> Samples:
        return adjoint(self._subspace.vectors[:, self.n_sources :])

    def _leftover(self) -> float:
        """The power of the strongest signal that is not among the sources.

        It is taken cell by cell, since skew spreads one wide signal over several directions.
        """
        if self.job.count > self.n_sources:
            return float(self._subspace.values[0])
        values = np.linalg.eigvalsh(self._coarse)[:, : -self.n_sources].mean(axis=0)
        return max(float(values[-1]) - 2 * self._subspace.noise, 0) if values.size else 0

    def _restore_carriers(self, bins: Complex, weights: Samples) -> None:
        """Give the DC offset back to an output if it is that source's carrier."""
        spare = self._spare_directions()
        if 0 in self._core and len(spare):
            offset = self.leveller @ self._spectrum.offset
            stray = power(spare @ offset).mean() * power(weights).sum(axis=1)
            carriers = weights @ offset
            carriers *= power(carriers) > 20 * stray
            bins[:, -self._wide.start] += carriers * np.sqrt(self._spectrum.size)

    def _occupied(self, powers: Real) -> Edges:
        first, last = np.searchsorted(np.cumsum(powers), np.multiply(_OCCUPIED, powers.sum()))
        cell_bins, size = self.n_samples / self._n_cells, self._spectrum.size
        low, high = (self._wide.start + cell_bins * np.array([first, last + 1])) / size
        return float(low), float(high)
