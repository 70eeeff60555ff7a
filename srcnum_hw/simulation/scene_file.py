"""Scenes that users describe in TOML."""

import math
from dataclasses import fields
from pathlib import Path
from typing import Any

from srcnum_hw.errors import InputError
from srcnum_hw.files import read_toml
from srcnum_hw.frame import MAX_CHANNELS, MIN_CHANNELS
from srcnum_hw.geometry import load_array
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import (
    DEFAULT_CENTER_HZ,
    DEFAULT_SAMPLE_RATE_HZ,
    Echo,
    Emitter,
    Scene,
    demo_emitters,
    make_scene,
)
from srcnum_hw.simulation.waveforms import WAVEFORMS
from srcnum_hw.units import format_hz, parse_hz

MAX_EMITTERS = 64
_SCENE_KEYS = {"center_hz", "sample_rate_hz", "channels", "array", "seed", "receiver", "emitter"}
_WHOLE_NUMBERS = {"bits", "channels", "channels_per_oscillator", "seed", "spurs"}
# Looked up by a key's full name first, then by its unit.
_RANGES = {
    "bits": (2, 16),
    "center_hz": (1, 1e12),
    "channels": (MIN_CHANNELS, MAX_CHANNELS),
    "channels_per_oscillator": (1, MAX_CHANNELS),
    "compression": (0, 0.5),
    "delay_samples": (-32, 32),
    "doppler_hz": (-1000, 1000),
    "impulse_rate": (0, 0.1),
    "noise_coherence": (0, 0.99),
    "offset_hz": (-1e12, 1e12),
    "passband": (0.01, 1),
    "period_s": (1e-6, 1e9),
    "phase_noise_width": (1e-6, 0.5),
    "seed": (0, 2**63),
    "skew_samples": (0, 65536),
    "spurs": (0, 64),
    "db": (-100, 100),
    "dbfs": (-100, 20),
    "deg": (-360, 360),
    "hz": (1, 1e12),
    "s": (-1e9, 1e9),
}


def load_scene(
    path: str | Path | None,
    *,
    center_hz: float | None = None,
    sample_rate_hz: float | None = None,
    n_channels: int | None = None,
    array: str | None = None,
    seed: int | None = None,
) -> Scene:
    """Read a scene file, or make the demo scene if `path` is None. Keywords override the file."""
    document = {} if path is None else read_toml(Path(path), "scene file")
    overrides = {
        "center_hz": center_hz,
        "sample_rate_hz": sample_rate_hz,
        "channels": n_channels,
        "array": array,
        "seed": seed,
    }
    document |= {key: value for key, value in overrides.items() if value is not None}
    try:
        return _scene(document, demo=path is None)
    except InputError as error:
        raise InputError(f"In the scene{f' {path}' if path else ''}: {error}") from error


def _scene(document: dict[str, Any], demo: bool) -> Scene:
    _check_keys(document, _SCENE_KEYS)
    center_hz = _number("center_hz", document.get("center_hz", DEFAULT_CENTER_HZ))
    rate_hz = _number("sample_rate_hz", document.get("sample_rate_hz", DEFAULT_SAMPLE_RATE_HZ))
    n_channels = _number("channels", document.get("channels", 5))
    emitters = [_emitter(table, center_hz, rate_hz) for table in _tables(document, "emitter")]
    return make_scene(
        *(demo_emitters(rate_hz) if demo else emitters),
        n_channels=n_channels,
        array=load_array(document["array"], n_channels) if "array" in document else None,
        impairments=Impairments(**_numbers(document.get("receiver", {}), _keys(Impairments))),
        center_hz=center_hz,
        sample_rate_hz=rate_hz,
        seed=_number("seed", document.get("seed", 0)),
    )


def _emitter(table: dict[str, Any], center_hz: float, rate_hz: float) -> Emitter:
    numbers = _numbers(table, _keys(Emitter) - {"echoes"} | {"frequency_hz", "echo"})
    kind = str(table.get("kind", Emitter.kind)).strip().lower()
    if kind not in WAVEFORMS:
        raise InputError(f"{kind!r} is not a kind of emitter. Use one of: {', '.join(WAVEFORMS)}.")
    if "frequency_hz" in numbers:
        if "offset_hz" in numbers:
            raise InputError("an emitter has both frequency_hz and offset_hz. Remove one.")
        numbers["offset_hz"] = numbers.pop("frequency_hz") - center_hz
    echoes = [_numbers(echo, _keys(Echo)) for echo in _tables(table, "echo")]
    if not all("bearing_deg" in echo for echo in echoes):
        raise InputError("an echo has no bearing_deg. Add one.")
    emitter = Emitter(kind, echoes=tuple(Echo(**echo) for echo in echoes), **numbers)
    if emitter.bandwidth_hz > 2 * rate_hz:
        raise InputError("an emitter's bandwidth_hz is over twice the sample rate. Lower it.")
    if abs(emitter.offset_hz) > 100 * rate_hz:
        raise InputError(
            f"an emitter at {format_hz(center_hz + emitter.offset_hz)} is far outside the span "
            f'around {format_hz(center_hz)}. Frequencies are in Hz, or text like "433.92M".'
        )
    if emitter.stop_s <= emitter.start_s:
        raise InputError("an emitter's stop_s is not after its start_s. Correct one of them.")
    return emitter


def _keys(kind: type) -> set[str]:
    return {field.name for field in fields(kind)}


def _check_keys(table: object, known: set[str]) -> None:
    if not isinstance(table, dict):
        raise InputError(f"expected a table, not {table!r}. Use [receiver] or [[emitter]].")
    if unknown := sorted(table.keys() - known):
        raise InputError(f"{unknown[0]!r} is not a setting. Use: {', '.join(sorted(known))}.")


def _tables(table: dict[str, Any], key: str) -> list[Any]:
    tables = table.get(key, [])
    if not isinstance(tables, list) or len(tables) > MAX_EMITTERS:
        raise InputError(f"write each {key} under double brackets, {MAX_EMITTERS} at most.")
    return tables


def _numbers(table: dict[str, Any], known: set[str]) -> dict[str, Any]:
    _check_keys(table, known)
    return {key: _number(key, value) for key, value in table.items() if key not in {"kind", "echo"}}


def _number(key: str, value: object) -> Any:
    low, high = _RANGES.get(key) or _RANGES[key.rpartition("_")[2]]
    number = parse_hz(value) if key.endswith("_hz") and isinstance(value, str) else value
    whole = key in _WHOLE_NUMBERS
    if not isinstance(number, int | float) or (whole and isinstance(number, float)):
        number = math.nan
    if not low <= number <= high:
        raise InputError(
            f"{key} is {value!r}. Give a {'whole ' * whole}number from {low:g} to {high:g}."
        )
    return number
