"""Calibrating against a transmitter at a known bearing, and the wiring faults that it reveals."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from srcnum_hw.calibration.measure import Measurement
from srcnum_hw.calibration.model import Calibration, wrap_deg
from srcnum_hw.calibration.reference import (
    MIN_SNR_DB,
    check_samples,
    pair_snr,
    usable_bins,
)
from srcnum_hw.calibration.spectra import bin_count, cross_spectra, powers, runs
from srcnum_hw.geometry import SPEED_OF_LIGHT_M_S, Array
from srcnum_hw.types import Complex, Real

# Cables matched to a centimetre or so, and like antennas, leave a spread of less than this.
_MATCHED_DEG = 18.0
_CLEARLY_BETTER = 2.0
_BLIND_DEG = 25.0
# Lines this close, in cycles per sample, are taken for the sidebands of one signal.
_WIDEST_GAP = 0.01


def strongest_band(iq: Complex) -> tuple[float, float] | None:
    """The edges, in cycles per sample, of the strongest signal that some channels share."""
    check_samples(iq, "beacon")
    spectra = cross_spectra(iq, bin_count(iq.shape[1], snapshots=32, fewest=64, most=1024))
    others = pair_snr(spectra.covariances) * (1 - np.eye(len(iq)))
    heard = usable_bins(spectra) & (others.max(axis=(1, 2)) > 10 ** (MIN_SNR_DB / 10))
    power = powers(spectra.covariances).sum(axis=1) * heard
    reach = max(round(_WIDEST_GAP / 2 * len(heard)), 2)
    bands = runs(np.convolve(heard, np.ones(2 * reach + 1), "same") > 0)
    if not bands:
        return None
    frequencies = spectra.frequencies[max(bands, key=lambda run: power[run].sum())]
    return float(frequencies[0]), float(frequencies[-1])


def without_geometry(
    heard: Measurement, array: Array, bearing_deg: float, center_hz: float, rate_hz: float
) -> Measurement:
    """What is left of a beacon's measurement once the paths to the antennas are taken out."""
    found = heard.calibration
    bearing = np.radians(bearing_deg)
    leads_m = (array.points_m - array.points_m[0]) @ [np.cos(bearing), -np.sin(bearing)]
    leads_s = leads_m / SPEED_OF_LIGHT_M_S
    if heard.is_broad:
        found = replace(found, delay_samples=found.delay_samples + leads_s * rate_hz)
    else:
        center_hz += heard.middle * rate_hz
    phase_deg = wrap_deg(found.phase_deg - 360 * leads_s * center_hz)
    return replace(heard, calibration=replace(found, phase_deg=phase_deg))


def wiring_fault(
    errors: Calibration,
    array: Array,
    bearing_deg: float,
    frequency_hz: float,
    earlier_deg: float | None = None,
) -> str | None:
    """The swap of cables, or the other bearing, that explains a beacon's `errors`, if one does.

    Args:
        errors: What is left once the geometry and the receivers' own errors are taken out.
        earlier_deg: The bearing of an earlier beacon, if that is what gave the receivers' errors.
    """
    earlier = 1 if earlier_deg is None else array.steering(earlier_deg, frequency_hz)
    expected = array.steering(bearing_deg, frequency_hz) / earlier
    heard = np.exp(1j * np.radians(errors.phase_deg)) * expected
    faults = [(_spread_deg(heard / expected[order]), text) for order, text in _swaps(len(heard))]
    if len(heard) > 3:  # With fewer channels, some bearing fits almost any phases.
        spreads = _spread_deg(heard * earlier / array.steering(np.arange(360), frequency_hz))
        text = (
            f"The beacon seems to be at {spreads.argmin()} degrees, not {bearing_deg:g}. Check "
            "its bearing, and which antenna is on channel 0."
        )
        # A swap that fits as well is the likelier cause.
        faults.append((1.5 * spreads.min() + 1, text))
    best, text = min(faults)
    spread_deg, as_wired_deg = float(best), float(_spread_deg(heard / expected))
    if spread_deg < _MATCHED_DEG and as_wired_deg > max(_MATCHED_DEG, _CLEARLY_BETTER * spread_deg):
        return text
    return None


def blind_pairs(array: Array, bearing_deg: float, frequency_hz: float) -> list[tuple[int, int]]:
    """The channels that hear this bearing so alike that a swap between them would not show."""
    phases_deg = np.angle(array.steering(bearing_deg, frequency_hz), deg=True)
    return [
        (first, second)
        for first, second in combinations(range(array.n_sensors), 2)
        if abs(wrap_deg(phases_deg[first] - phases_deg[second])) < _BLIND_DEG
    ]


def _swaps(n_channels: int) -> Iterator[tuple[list[int], str]]:
    for first, second in combinations(range(n_channels), 2):
        order = list(range(n_channels))
        order[first], order[second] = second, first
        yield order, f"The cables of channels {first} and {second} seem to be swapped. Swap them."
    if n_channels > 3:
        text = (
            "The cables seem to be swapped end for end, or the bearing is mirrored. Number the "
            "antennas clockwise from above, or from left to right, and measure bearings clockwise."
        )
        backwards = list(range(n_channels))[::-1]
        yield backwards, text
        yield [0, *backwards[:-1]], text


def _spread_deg(phasors: Complex) -> Real:
    """The standard deviation of the phases along the last axis."""
    phases_deg = np.angle(phasors * phasors.sum(axis=-1, keepdims=True).conj(), deg=True)
    return phases_deg.std(axis=-1, ddof=1)
