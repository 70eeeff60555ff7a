"""Calibration files, and the folder in which `live` looks for the one that matches its radio."""

import json
import logging
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from platformdirs import user_data_path

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.files import read_json, write_atomically
from srcnum_hw.frame import Frame

_log = logging.getLogger(__name__)
_LONG_AGO = datetime.fromtimestamp(0, UTC)


class Radio(Protocol):
    """What the store needs to know of a device."""

    identity: str
    keeps_phase: bool


def folder() -> Path:
    """Where calibrations are kept unless the user names a file."""
    return user_data_path("srcnum-hw") / "calibrations"


def load(path: str | Path) -> Calibration:
    """Read a calibration file."""
    document = read_json(Path(path), "calibration file")
    try:
        return Calibration.from_dict(document)
    except InputError as error:
        raise InputError(
            f"Cannot use the calibration file {path}: {error} "
            "`srcnum-hw calibrate` writes a new one."
        ) from error


def save(calibration: Calibration, path: str | Path | None = None) -> Path:
    """Write atomically to `path`, or to the store under device, frequency, rate and gain."""
    if path is None:
        folder().mkdir(parents=True, exist_ok=True)
        path = folder() / _file_name(calibration)
    write_atomically(Path(path), _as_text(calibration).encode())
    return Path(path)


def find(device: Radio, frame: Frame) -> Calibration | None:
    """What to apply to this radio's frames, if a stored calibration holds for them.

    The result includes `frame.calibration`. To follow a radio that recalibrates itself, call
    `lookup` once and then `Calibration.for_frame` on each frame.
    """
    stored = lookup(device, frame)
    return stored and stored.for_frame(frame)


def lookup(device: Radio, frame: Frame) -> Calibration | None:
    """The newest stored calibration that holds for `frame`. Logs its age, or why none holds."""
    stored = judged(device, frame)
    if not stored:
        return None
    path, calibration, reason = stored[0]
    if reason:
        _log.warning(
            "Not using the calibration %s: %s. Run `srcnum-hw calibrate` with these settings.",
            path,
            reason,
        )
        return None
    _log.info("Using the calibration %s%s.", path, _age(calibration))
    return calibration


def judged(device: Radio, frame: Frame) -> list[tuple[Path, Calibration, str | None]]:
    """This radio's calibrations, each with any reason why it does not hold: the best first."""
    entries = [
        (path, stored, stored.mismatch(frame) or _invalidation(stored, device, frame))
        for path, stored in _stored(device.identity)
    ]
    return sorted(entries, key=lambda entry: entry[2] is not None)


def corrects_itself(frame: Frame) -> bool:
    """Whether the source of `frame` has removed, or at least measured, its receivers' errors."""
    return frame.phase_aligned or frame.calibration is not None


def _invalidation(calibration: Calibration, device: Radio, frame: Frame) -> str | None:
    if calibration.relative != corrects_itself(frame):
        state = "running" if calibration.relative else "not running"
        return f"it was measured while the radio's own calibration was {state}"
    if not calibration.relative and not device.keeps_phase:
        return "this radio's phases change whenever it is tuned or powered up"
    return None


def _stored(identity: str) -> list[tuple[Path, Calibration]]:
    """This radio's calibrations, newest first."""
    found = []
    for path in sorted(folder().glob(f"{_slug(identity)}_*.json")):
        try:
            calibration = load(path)
        except InputError as error:
            _log.warning("%s", error)
            continue
        if calibration.device == identity:
            found.append((path, calibration))
    return sorted(found, key=lambda entry: entry[1].created or _LONG_AGO, reverse=True)


def _file_name(calibration: Calibration) -> str:
    conditions = [
        (calibration.center_hz, "Hz"),
        (calibration.sample_rate_hz, "Sps"),
        (calibration.receiver_gain_db, "dB"),
    ]
    parts = [f"{value:.10g}{unit}" for value, unit in conditions if value is not None]
    return f"{_slug(calibration.device or 'unknown')}_{'_'.join(parts)}.json"


def _slug(identity: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", identity)[:100]


def _age(calibration: Calibration) -> str:
    if calibration.created is None:
        return ""
    minutes = max((datetime.now(UTC) - calibration.created).total_seconds() / 60, 0)
    if minutes < 120:
        return f", measured {minutes:.0f} min ago"
    hours = minutes / 60
    return f", measured {f'{hours:.0f} hours' if hours < 48 else f'{hours / 24:.0f} days'} ago"


def _as_text(calibration: Calibration) -> str:
    """JSON with a line for each key, channel and noise bin."""

    def layout(value: object) -> str:
        if not isinstance(value, list):
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(item)}" for item in value) + "\n  ]"

    lines = [f'  "{key}": {layout(value)}' for key, value in calibration.to_dict().items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"
