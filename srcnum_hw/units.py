"""Quantities as people type and read them."""

import math
import re
from decimal import Decimal

from srcnum_hw.errors import InputError

_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_FREQUENCY = re.compile(
    r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*([kmg]?)(?:hz|s/s|sps)?", re.IGNORECASE
)


def parse_hz(value: str | float) -> float:
    """Read a frequency or sample rate such as `433.92M`, `12.5 kHz` or `2.4e6`."""
    if isinstance(value, int | float) and math.isfinite(value):
        return float(value)
    match = _FREQUENCY.fullmatch(str(value).strip())
    if match is None:
        raise InputError(f"{value!r} is not a frequency. Write it like 433.92M, 12.5k or 2400000.")
    return float(Decimal(match[1]) * _PREFIXES[match[2].lower()])


def parse_positive_hz(value: str | float) -> float:
    """Read a tuned frequency or a sample rate, which must be above zero."""
    value_hz = parse_hz(value)
    if value_hz <= 0:
        raise InputError(
            f"{value!r} is not a frequency above zero. Write it like 433.92M or 2.4e6."
        )
    return value_hz


def parse_band(value: str | tuple[float, float]) -> tuple[float, float]:
    """Read `CENTRE:WIDTH`, or a pair of numbers, as (centre, width) in Hz."""
    parts = value.split(":") if isinstance(value, str) else value
    if len(parts) != 2:
        raise InputError(f"{value!r} is not a band. Write CENTRE:WIDTH, like 433.92M:25k.")
    center_hz, width_hz = map(parse_hz, parts)
    if width_hz <= 0:
        raise InputError(f"The band {value!r} has no width. Write it like 433.92M:25k.")
    return center_hz, width_hz


def format_hz(value_hz: float, digits: int = 6) -> str:
    """Write a frequency with its SI prefix, to at most `digits` significant figures."""
    step = min(int(math.log10(max(abs(value_hz), 1))) // 3, 3)
    rounded = float(f"{value_hz / 1000**step:.{digits}g}")
    return f"{rounded:.12g} {('', 'k', 'M', 'G')[step]}Hz"
