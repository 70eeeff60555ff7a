"""Antenna positions and their steering vectors.

Axes are right-handed and seen from above: x points forward and y to the left, as in SigMF and the
KrakenSDR software. Bearings are compass degrees, clockwise from forward.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from srcnum_hw.errors import InputError
from srcnum_hw.files import SHIPPED, read_toml
from srcnum_hw.types import Complex, Real

SPEED_OF_LIGHT_M_S = 299_792_458.0
_PRESETS = SHIPPED / "calibration" / "arrays"


@dataclass(frozen=True)
class Array:
    """An antenna array: one (x, y) position in metres for each channel, in channel order."""

    positions_m: tuple[tuple[float, float], ...]

    @classmethod
    def from_points(cls, points_m: ArrayLike) -> Self:
        """Build an array from (n_sensors, 2) coordinates."""
        return cls(tuple((x, y) for x, y in np.asarray(points_m, dtype=float).tolist()))

    @classmethod
    def circle(cls, n_sensors: int, radius_m: float) -> Self:
        """A uniform circle with channel 0 forward, numbered clockwise."""
        angles = 2 * np.pi * np.arange(n_sensors) / n_sensors
        return cls.from_points(radius_m * np.column_stack([np.cos(angles), -np.sin(angles)]))

    @classmethod
    def line(cls, n_sensors: int, spacing_m: float) -> Self:
        """A uniform line that faces forward, numbered from left to right."""
        return cls.from_points([(0, -spacing_m * index) for index in range(n_sensors)])

    @property
    def n_sensors(self) -> int:
        return len(self.positions_m)

    @property
    def points_m(self) -> Real:
        """The positions as an (n_sensors, 2) array."""
        return np.array(self.positions_m)

    @property
    def spacing_m(self) -> float:
        """The largest distance from any element to its nearest neighbour."""
        distances = np.linalg.norm(self.points_m[:, None] - self.points_m, axis=-1)
        return float(np.sort(distances, axis=1)[:, 1].max())

    @property
    def is_straight(self) -> bool:
        """The elements lie on one line, so the array cannot tell its two sides apart."""
        length, width = np.linalg.svd(self.points_m - self.points_m.mean(axis=0), compute_uv=False)
        return bool(width < 1e-3 * length)

    def steering(self, bearings_deg: ArrayLike, frequency_hz: float) -> Complex:
        """Plane-wave responses exp(j 2 pi (x cos b - y sin b) / wavelength): (..., n_sensors)."""
        bearings = np.radians(np.asarray(bearings_deg, dtype=float))[..., None]
        x, y = self.points_m.T
        path_m = x * np.cos(bearings) - y * np.sin(bearings)
        return np.exp(2j * np.pi * frequency_hz / SPEED_OF_LIGHT_M_S * path_m)


def preset_names() -> list[str]:
    """The arrays that ship with the product."""
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def load_array(spec: str | Path | Array, n_sensors: int | None) -> Array:
    """Resolve `uca:RADIUS_M`, `ula:SPACING_M`, a preset or a TOML file for `n_sensors` channels.

    With no `n_sensors`, a preset or a file may have any number, and a shape has five.
    """
    array = spec if isinstance(spec, Array) else _parse(str(spec), n_sensors or 5)
    if n_sensors not in (None, array.n_sensors):
        raise InputError(
            f"The array has {array.n_sensors} elements, but there are {n_sensors} channels. "
            "Give --array one position for each channel."
        )
    return array


def _parse(spec: str, n_sensors: int) -> Array:
    shape, colon, size = spec.strip().lower().partition(":")
    if colon and shape in _SHAPES:
        return _uniform(shape, size, n_sensors)
    if shape in preset_names():
        return _read(_PRESETS / f"{shape}.toml")
    if not Path(spec).exists():
        raise InputError(
            f"{spec!r} is not an array. Give uca:RADIUS_M, ula:SPACING_M, a TOML file or one of: "
            f"{', '.join(preset_names())}."
        )
    return _read(Path(spec))


def _uniform(shape: str, size: object, n_sensors: int) -> Array:
    try:
        size_m = float(str(size))
    except ValueError:
        size_m = math.nan
    if not 0 < size_m < math.inf:
        raise InputError(f"{size!r} is not a length. Give it in metres, like {shape}:0.15.")
    return _SHAPES[shape](n_sensors, size_m)


def _read(path: Path) -> Array:
    match read_toml(path, "array file"):
        case {"shape": "uca", "elements": int(n), "radius_m": size} if 2 <= n <= 16:
            return _uniform("uca", size, n)
        case {"shape": "ula", "elements": int(n), "spacing_m": size} if 2 <= n <= 16:
            return _uniform("ula", size, n)
        case {"positions_m": list(points)} if 2 <= len(points) <= 16 and all(
            map(_is_point, points)
        ):
            array = Array.from_points(points)
            if len(set(array.positions_m)) == len(points):
                return array
    raise InputError(
        f"The array file {path} needs positions_m = [[x, y], ...] with a different point in metres "
        'for each channel, or shape = "uca" with elements and radius_m, or shape = "ula" with '
        "elements and spacing_m."
    )


def _is_point(point: object) -> bool:
    match point:
        case [int(x) | float(x), int(y) | float(y)]:
            return abs(x) < 1e6 and abs(y) < 1e6
    return False


_SHAPES = {"uca": Array.circle, "ula": Array.line}
