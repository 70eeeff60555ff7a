"""Gives a band its units and its bearings."""

import math

import numpy as np

from srcnum_hw.bearings.music import music, search_grid_deg
from srcnum_hw.counting.cell import smoothed
from srcnum_hw.counting.findings import Found
from srcnum_hw.counting.levelling import transformed, whitening
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array
from srcnum_hw.report import Band
from srcnum_hw.types import Complex


def describe(found: Found, frame: Frame, antennas: Array | None, line: Complex | None) -> Band:
    """The band as it is reported.

    Args:
        antennas: None unless their phases can be trusted.
        line: The virtual line, when paths were counted.
    """
    (low, high), rate_hz = found.edges, frame.sample_rate_hz
    center_hz = (frame.center_hz or 0) + (rate_hz or 0) * (low + high) / 2
    values = found.values.tolist()
    floor = (
        min(1, sum(values[found.count :]) / len(values[found.count :]))
        if values[found.count :]
        else 1
    )
    locatable = antennas is not None and frame.center_hz is not None
    return Band(
        None if rate_hz is None else round(center_hz, 1),
        None if rate_hz is None else round(rate_hz * (high - low), 1),
        found.count,
        _rounded_db(sum(values) / len(values) / floor - 1),
        [_rounded_db(value) for value in values],
        _bearings_deg(found, antennas, center_hz, line) if antennas and locatable else None,
        found.full,
        (round(low, 7), round(high, 7)),
    )


def _bearings_deg(
    found: Found, antennas: Array, frequency_hz: float, line: Complex | None
) -> list[float] | None:
    covariance, noise = found.statistics()
    if line is None:
        whitener = whitening(noise)
        covariance = transformed(covariance, whitener)
    else:
        covariance, whitener = smoothed(covariance, noise, line)
    grid_deg = search_grid_deg(antennas)
    steering = antennas.steering(grid_deg, frequency_hz) @ np.transpose(whitener)
    return music(covariance, steering, grid_deg, found.count)


def _rounded_db(power: float) -> float:
    return round(10 * math.log10(max(power, 1e-10)), 1) + 0.0
