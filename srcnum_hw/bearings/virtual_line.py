"""Spatial smoothing needs a uniform line. A circle becomes one through its phase modes."""

from functools import lru_cache

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.geometry import Array
from srcnum_hw.types import Complex

_TOLERANCE = 0.01
# A mode is used if this much of it, in amplitude, is a plain phase ramp with bearing...
_LEAST_PURITY = 30.0
# ...and if it has this share of an element's amplitude, so that it is not all noise.
_LEAST_MODE = 0.08
_FEWEST_MODES = 5


@lru_cache(maxsize=8)
def virtual_line(array: Array, frequency_hz: float | None) -> Complex:
    """A matrix (virtual elements, channels) that turns the array into a uniform line."""
    places = array.points_m @ np.array([1, 1j])
    n_sensors = array.n_sensors
    if array.is_straight:
        along = ((places - places[0]) / (places[1] - places[0])).real
        gaps = np.diff(np.sort(along))
        if np.ptp(gaps) < _TOLERANCE * gaps.mean():
            return np.eye(n_sensors, dtype=complex)[np.argsort(along)]
    places -= places.mean()
    turns = np.sort(np.angle(places / places[0]) % (2 * np.pi - _TOLERANCE)) / (2 * np.pi)
    regular = np.abs(turns * n_sensors - np.arange(n_sensors)).max() < _TOLERANCE * n_sensors
    if not regular or np.ptp(np.abs(places)) > _TOLERANCE * np.abs(places[0]):
        raise InputError(
            "Counting paths needs evenly spaced antennas on a line or a circle. "
            "Leave out --coherent, or correct --array."
        )
    if frequency_hz is None:
        raise InputError("Counting paths on a circle needs the centre frequency. Give --freq.")
    return _phase_modes(array, places, frequency_hz)


def _phase_modes(array: Array, places: Complex, frequency_hz: float) -> Complex:
    """Mode m of a circle responds as J_m(kr) exp(j m bearing), plus aliases from m +- channels."""
    bearings_deg = np.arange(0, 360, 2.0)
    centred = Array.from_points(np.column_stack([places.real, places.imag]))
    steering = centred.steering(bearings_deg, frequency_hz)
    for highest in range((array.n_sensors - 1) // 2, _FEWEST_MODES // 2 - 1, -1):
        modes = np.arange(-highest, highest + 1)
        beams = np.exp(-1j * np.outer(modes, np.angle(places))) / array.n_sensors
        responses = steering @ beams.T / np.exp(1j * np.outer(np.radians(bearings_deg), modes))
        gains = responses.mean(axis=0)
        if np.all(np.abs(gains) > np.maximum(_LEAST_PURITY * responses.std(axis=0), _LEAST_MODE)):
            return beams / gains[:, None]
    raise InputError(
        f"Paths cannot be counted on this circle of {array.n_sensors} at this frequency: it does "
        f"not have {_FEWEST_MODES} clean phase modes, which takes 7 or more antennas well under "
        "half a wavelength apart. Put the antennas on a line, or leave out --coherent."
    )
