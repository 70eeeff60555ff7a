"""Each channel's delay, gain and phase across the band, from a signal that all of them share."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from srcnum_hw.calibration.fitting import fit_curve
from srcnum_hw.calibration.model import RIPPLE_FREQUENCIES, Calibration, shift, through, wrap_deg
from srcnum_hw.calibration.reference import (
    MIN_SAMPLES,
    UnusableReferenceError,
    check_samples,
    pair_snr,
    reference_bins,
    usable_bins,
)
from srcnum_hw.calibration.spectra import CrossSpectra, bin_count, cross_spectra, powers, runs
from srcnum_hw.types import Complex, Integers, Mask, Real

MAX_DELAY_SAMPLES = 2**17

_SEARCH_SAMPLES = 3 * MAX_DELAY_SAMPLES
_PEAK_DEVIATIONS = 6.0
_POINT_BINS = 8
_BROAD_SPAN = 0.4
# The highest degree of polynomial over the whole span, and how far beyond its data it is used.
_MAX_DEGREE, _MARGIN = 10, 0.05
_LARGEST_IMAGE = 0.15
_LARGEST_MISFIT_DEG, _LARGEST_RIPPLE_DEG = 5.0, 60.0


@dataclass(frozen=True, eq=False)
class Measurement:
    """A calibration with the quality of its reference.

    Attributes:
        snr_db: (channels,), within the reference's band.
        edges: The lowest and highest frequency measured, in cycles per sample.
    """

    calibration: Calibration
    snr_db: Real
    edges: tuple[float, float]

    @property
    def middle(self) -> float:
        return (self.edges[0] + self.edges[1]) / 2

    @property
    def is_broad(self) -> bool:
        """The reference spans enough of the band to show delay and ripple."""
        return self.edges[1] - self.edges[0] > _BROAD_SPAN

    def errors(self) -> Calibration:
        """Only what the reference showed for sure: if narrow, gain and phase at its frequency."""
        found = self.calibration
        if self.is_broad:
            return found
        phase_deg = wrap_deg(found.phase_deg - 360 * self.middle * found.delay_samples)
        return Calibration(np.zeros(found.n_channels), found.gain_db, phase_deg)


def measure(iq: Complex) -> Calibration:
    """The errors in (channels, samples) of a broadband reference that reaches every input alike.

    Raises:
        UnusableReferenceError: The reference is absent, weak or clipped.
    """
    return examine(iq).calibration


def examine(
    iq: Complex,
    *,
    known: Calibration | None = None,
    band: tuple[float, float] | None = None,
    allow_narrow: bool = False,
) -> Measurement:
    """Like `measure`, with the quality of the reference.

    Args:
        known: Errors to take out first. The result is then what they leave.
        band: Look only between these frequencies, in cycles per sample.
        allow_narrow: Accept tones, or a signal that fills less than half the span. A delay that
            such a reference cannot reveal is given as 0.
    """
    iq = np.asarray(iq, np.complex64)
    if known:
        iq = known.align(iq)
    check_samples(iq)
    iq = _without_images(iq)
    lags = whole_lags(iq)
    iq = shift(iq, lags)
    spectra = cross_spectra(iq, bin_count(iq.shape[1], snapshots=32, fewest=64, most=1024))
    if known:
        correction = 1 / known.response(spectra.frequencies)
        spectra = replace(spectra, covariances=through(spectra.covariances, correction))
    frequencies, covariances, snapshots = _points(
        spectra, reference_bins(spectra, band, allow_narrow)
    )
    snr = pair_snr(covariances)[:, 0]
    deviations = np.sqrt((2 * snr + 1) / (2 * snapshots[:, None])) / snr
    covariances = _less_noise(covariances, spectra)
    gains_db = _gains_db(covariances)
    columns = [
        _fit_channel(frequencies, covariances[:, k, 0], gains_db[:, k], deviations[:, k], lags[k])
        for k in range(1, len(iq))
    ]
    delay_samples, gain_db, phase_deg, ripple_db, ripple_deg = (
        np.insert(np.array(values), 0, 0, axis=0) for values in zip(*columns, strict=True)
    )
    snr[:, 0] = snr[:, 1:].max(axis=1)
    return Measurement(
        Calibration(delay_samples, gain_db, phase_deg, ripple_db, ripple_deg),
        10 * np.log10(np.median(snr, axis=0)),
        (float(frequencies[0]), float(frequencies[-1])),
    )


def whole_lags(iq: Complex) -> Integers:
    """Each channel's lag behind channel 0 to the nearest sample, or 0 where none stands out.

    The phase transform (Knapp and Carter, 1976) keeps DC and spurs from hiding the peak.
    """
    iq = iq[:, :_SEARCH_SAMPLES]
    reach = max(min(MAX_DELAY_SAMPLES, iq.shape[1] - MIN_SAMPLES), iq.shape[1] // 4)
    spectra = fft.fft(iq - iq.mean(axis=1, keepdims=True), fft.next_fast_len(iq.shape[1] + reach))
    spectra /= np.abs(spectra) + np.float32(1e-30)
    lags = np.r_[0 : reach + 1, -reach:0]
    correlations = np.abs(fft.ifft(spectra[1:] * spectra[0].conj(), norm="ortho")[:, lags])
    clear = correlations.max(axis=1) > _PEAK_DEVIATIONS
    found = np.r_[0, np.where(clear, lags[correlations.argmax(axis=1)], 0)]
    return found if np.ptp(found) <= iq.shape[1] - MIN_SAMPLES // 2 else np.zeros_like(found)


def _without_images(iq: Complex) -> Complex:
    """Undo IQ imbalance: x + e conj(x) of a circular signal has E[y^2] = 2 e E[|y|^2]."""
    iq = iq - iq.mean(axis=1, keepdims=True)
    for row in iq:
        image = np.mean(row * row) / (2 * np.vdot(row, row).real / row.size)
        if abs(image) < _LARGEST_IMAGE:
            row -= image * row.conj()
    return iq


def _points(spectra: CrossSpectra, bins: Mask) -> tuple[Real, Complex, Real]:
    """Pool neighbouring bins, so that a tone is one point: frequencies, covariances, snapshots."""
    indices = np.arange(len(bins))
    groups = [
        group
        for run in runs(bins)
        for group in np.array_split(indices[run], -(-len(indices[run]) // _POINT_BINS))
    ]
    weights, frequencies = np.abs(spectra.covariances[:, 1, 0]), spectra.frequencies
    return (
        np.array([np.average(frequencies[group], weights=weights[group]) for group in groups]),
        np.array([spectra.covariances[group].mean(axis=0) for group in groups]),
        np.array([len(group) * spectra.n_snapshots for group in groups]),
    )


def _less_noise(covariances: Complex, spectra: CrossSpectra) -> Complex:
    """Subtract the noise, if the reference leaves enough bins empty to show it."""
    usable = spectra.covariances[usable_bins(spectra)]
    empty = usable[pair_snr(usable)[:, 0, 1] < 1]
    if len(empty) < len(usable) / 16:
        return covariances
    noise = np.median(empty.real, axis=0) + 1j * np.median(empty.imag, axis=0)
    credible = (powers(noise) / powers(covariances)).max(axis=1) < 0.5
    return covariances - np.multiply.outer(credible, noise)


def _gains_db(covariances: Complex) -> Real:
    """Gains (points, channels) against channel 0 that unequal noise floors do not bias.

    Products of different channels hold no noise, and three channels give enough of them. Two
    channels have to use their powers.
    """
    n_channels = covariances.shape[1]
    if n_channels == 2:
        levels_db = 10 * np.log10(powers(covariances))
    else:
        products_db = 20 * np.log10(np.abs(covariances)) * (1 - np.eye(n_channels))
        levels_db = products_db.sum(axis=2) / (n_channels - 2)
    return levels_db - levels_db[:, :1]


def _fit_channel(
    frequencies: Real, products: Complex, gains_db: Real, deviations: Real, lag: int
) -> tuple[float, float, Real, Real, Real]:
    """One channel's delay, gain, phase, and ripple of gain and phase, as `Calibration` has them."""
    middle = np.angle(np.sum(products / np.abs(products)))
    phases = middle + np.angle(products * np.exp(-1j * middle)) - 2 * np.pi * frequencies * lag
    low, high = frequencies[[0, -1]]
    if high - low > _BROAD_SPAN or min(-low, high) > _MARGIN:
        most = int(np.clip((len(frequencies) - 1) // 2, 1, round(_MAX_DEGREE * (high - low))))
        gain_degrees, phase_degrees = range(most + 1), range(1, most + 1)
    else:
        gain_degrees, phase_degrees = range(1), range(min(len(frequencies), 2))
    phase = fit_curve(frequencies, phases, deviations, phase_degrees)
    gain = fit_curve(frequencies, gains_db, deviations * 20 / np.log(10), gain_degrees)
    delay = float(-phase.deriv()(0) / (2 * np.pi))
    known = np.clip(RIPPLE_FREQUENCIES, low - _MARGIN, high + _MARGIN)
    ripple_deg = np.degrees(phase(known) - phase(0)) + 360 * known * delay
    misses = np.abs(phases - phase(frequencies)) - 2 * deviations
    if (
        np.degrees(np.quantile(misses, 0.8)) > _LARGEST_MISFIT_DEG
        or np.abs(ripple_deg).max() > _LARGEST_RIPPLE_DEG
    ):
        raise UnusableReferenceError(
            "The channels hear several signals, or strong echoes, instead of one reference. "
            "Switch the others off, or name the reference's band with --band."
        )
    phase_deg = wrap_deg(np.degrees(phase(0)))
    return delay, float(gain(0)), phase_deg, (gain(known) - gain(0)).round(4), ripple_deg.round(3)
