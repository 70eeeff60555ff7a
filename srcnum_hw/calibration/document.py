"""A calibration as JSON, and the checks on one that comes from a file."""

from datetime import datetime
from typing import Any

import numpy as np

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS, MAX_FRAME_SAMPLES, MIN_CHANNELS
from srcnum_hw.geometry import Array
from srcnum_hw.types import Complex, Real

FORMAT_VERSION = 1
MAX_POINTS = 4096

# The largest size of each number, either side of zero.
_ERRORS = {"delay_samples": MAX_FRAME_SAMPLES, "gain_db": 100, "phase_deg": 3600}
_RIPPLES = {"ripple_db": 100, "ripple_deg": 3600}
_CONDITIONS = {"center_hz": 1e12, "sample_rate_hz": 1e12, "receiver_gain_db": 200}
_LABELS = {"device": str, "reference": str, "has_phase": bool, "relative": bool, "lasting": bool}


def encode(calibration: Calibration) -> dict[str, Any]:
    """The JSON object for `calibration`. Nothing is rounded, so it decodes to the same numbers."""
    values = vars(calibration)
    columns = {key: values[key].tolist() for key in _ERRORS | _RIPPLES if values[key] is not None}
    created, array, noise = calibration.created, calibration.array, calibration.noise
    return {
        "format_version": FORMAT_VERSION,
        "created": created and created.isoformat(timespec="seconds"),
        **{key: values[key] for key in _LABELS | _CONDITIONS},
        "positions_m": array and array.points_m.tolist(),
        "channels": [
            {key: column[channel] for key, column in columns.items()}
            for channel in range(calibration.n_channels)
        ],
        "noise": None if noise is None else np.stack([noise.real, noise.imag], -1).tolist(),
    }


def decode(document: object) -> Calibration:
    """Check a JSON object and build its calibration. Unknown keys are ignored."""
    if not isinstance(document, dict):
        raise InputError("it is not a JSON object.")
    _check_version(document.get("format_version"))
    channels = _channels(document.get("channels"))
    fields: dict[str, Any] = {key: _errors(channels, key) for key in _ERRORS}
    for key, limit in _RIPPLES.items():
        if any(key in channel for channel in channels):
            rows = [channel.get(key) for channel in channels]
            fields[key] = _numbers(rows, key, (len(channels), None), limit)
    given = {key: value for key, value in document.items() if value is not None}
    for key in _CONDITIONS.keys() & given.keys():
        fields[key] = float(_numbers(given[key], key, (), _CONDITIONS[key]))
    for key in _LABELS.keys() & given.keys():
        if not isinstance(given[key], _LABELS[key]):
            raise InputError(f"{key} must be {'text' if _LABELS[key] is str else 'true or false'}.")
        fields[key] = given[key]
    if "positions_m" in given:
        fields["array"] = _array(given["positions_m"], len(channels))
    if "noise" in given:
        fields["noise"] = _noise(given["noise"], len(channels))
    if "created" in given:
        fields["created"] = _time(given["created"])
    return Calibration(**fields)


def _check_version(version: object) -> None:
    if not isinstance(version, int | float) or not version >= 1:
        raise InputError(f"it needs a format_version, the number {FORMAT_VERSION}.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"its format_version is {version}, newer than the {FORMAT_VERSION} that this "
            "srcnum-hw reads. Upgrade srcnum-hw."
        )


def _channels(channels: object) -> list[dict[str, Any]]:
    if (
        isinstance(channels, list)
        and MIN_CHANNELS <= len(channels) <= MAX_CHANNELS
        and all(isinstance(channel, dict) for channel in channels)
    ):
        return channels
    raise InputError(
        f"channels must list {MIN_CHANNELS} to {MAX_CHANNELS} objects, "
        f"each with {', '.join(_ERRORS)}."
    )


def _errors(channels: list[dict[str, Any]], key: str) -> Real:
    return np.array(
        [
            _numbers(channel.get(key), f"{key} of channel {index}", (), _ERRORS[key])
            for index, channel in enumerate(channels)
        ]
    )


def _numbers(value: Any, name: str, shape: tuple[int | None, ...], limit: float) -> Real:
    """`value` as an array of `shape`, in which None stands for any length up to `MAX_POINTS`."""
    cells = np.array(value, dtype=object)
    if cells.ndim == len(shape) and all(
        size == wanted or (wanted is None and 0 < size <= MAX_POINTS)
        for size, wanted in zip(cells.shape, shape, strict=True)
    ):
        numbers = (type(cell) in (int, float) and abs(cell) <= limit for cell in cells.flat)
        if all(numbers):
            return cells.astype(float)
    sizes = " x ".join(str(size or "N") for size in shape)
    wanted = f"{sizes} numbers" if shape else "a number, without quotes,"
    raise InputError(f"{name} must be {wanted} from {-limit:g} to {limit:g}.")


def _array(positions: object, n_channels: int) -> Array:
    array = Array.from_points(_numbers(positions, "positions_m", (n_channels, 2), 1e6))
    if len(set(array.positions_m)) < n_channels:
        raise InputError("positions_m must give each channel a different point.")
    return array


def _noise(pairs: object, n_channels: int) -> Complex:
    noise = _numbers(pairs, "noise", (None, n_channels, n_channels, 2), 1e30) @ np.array([1, 1j])
    hermitian = np.allclose(noise, noise.conj().mT, atol=1e-6 * np.abs(noise).max())
    if not hermitian or np.linalg.eigvalsh(noise).min() <= 0:
        raise InputError("noise must hold positive definite covariance matrices.")
    return noise


def _time(text: object) -> datetime:
    try:
        return datetime.fromisoformat(str(text)).astimezone()
    except (ValueError, OverflowError) as error:
        raise InputError("created must be a time like 2026-03-01T12:00:00Z.") from error
