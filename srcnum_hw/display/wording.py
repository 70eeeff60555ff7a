"""The parts of a report in words, the same in every view. All of it is ASCII."""

from srcnum_hw.report import Band
from srcnum_hw.units import format_hz


def count_text(count: int | None, at_least: bool = False) -> str:
    """A count such as "3", "4+" when there may be more, or "-" when there is none."""
    return "-" if count is None else f"{count}{'+' if at_least else ''}"


def center_text(band: Band) -> str:
    """A band's centre: in Hz, or as a share of the sample rate fs when that is not known."""
    if band.center_hz is None:
        return f"{sum(band.edges) / 2:+.3f} fs"
    return format_hz(round(band.center_hz, -2 if abs(band.center_hz) >= 1e6 else 0), 7)


def width_text(band: Band) -> str:
    """A band's width, in the same unit as its centre."""
    if band.width_hz is None:
        return f"{band.edges[1] - band.edges[0]:.3f} fs"
    return format_hz(band.width_hz, 3)


def bearings_text(band: Band) -> str:
    """A band's bearings in whole degrees, or nothing."""
    return " ".join(str(round(bearing) % 360) for bearing in band.bearings_deg or ())
