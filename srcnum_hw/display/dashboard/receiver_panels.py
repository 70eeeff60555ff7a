"""The dashboard's first and last lines: the source, its health and its messages."""

import textwrap

import numpy as np
from rich.segment import Segment

from srcnum_hw.display.dashboard.drawing import (
    ACCENT,
    BADGE,
    BOLD,
    GOOD,
    LABEL,
    PLAIN,
    WARNING,
    Line,
    bar_rows,
    fit,
)
from srcnum_hw.display.dashboard.state import State
from srcnum_hw.text import printable
from srcnum_hw.types import Real
from srcnum_hw.units import format_hz

_QUIETEST_DBFS = -60
_MESSAGE_LINES = 3


def title_line(name: str, state: State, width: int) -> Line:
    """The source, its tuning and its clock. A long name gives way to the rest."""
    tuning, clock = "", ""
    if state.n_frames:
        info, time_s = state.latest.info, state.latest.report.time_s
        rate_hz = info.sample_rate_hz
        facts = [
            format_hz(info.center_hz, 7) if info.center_hz else "",
            format_hz(rate_hz).replace("Hz", "S/s") if rate_hz else "rate unknown",
            f"{info.n_channels} channels",
            "" if info.gain_db is None else f"gain {info.gain_db:g} dB",
        ]
        tuning = "".join(f" · {fact}" for fact in facts if fact)
        clock = f" frame {state.n_frames} " if time_s is None else f" {_clock(time_s)} "
    name = f" {_one_line(name)}"
    room = max(width - len(tuning) - len(clock), 12)
    name = name if len(name) <= room else f"{name[: room - 3]}..."
    line = fit([Segment(name, BOLD + ACCENT), Segment(tuning)], width - len(clock))
    return [*line, Segment(clock, LABEL)]


def health_lines(state: State, width: int) -> list[Line]:
    """Levels, calibration and dropped frames, and then the recent flags or "ok"."""
    info, levels_db = state.latest.info, state.latest.report.levels_db
    facts = [
        Segment("  calibration ", LABEL),
        Segment(info.calibration or "none"),
        Segment("  dropped ", LABEL),
        Segment(str(info.dropped), WARNING if info.dropped else PLAIN),
    ]
    badges = [
        segment
        for flag in state.flags()
        for segment in (Segment(" "), Segment(f" {_one_line(flag)} ", BADGE))
    ]
    levels = _levels(levels_db, width - Segment.get_line_length(facts))
    health = [Segment(" Receiver", BOLD), *(badges or [Segment(" ok", GOOD)])]
    return [health, [*levels, *facts]]


def message_lines(message: str, urgent: bool, width: int) -> list[Line]:
    """A message, wrapped to a few lines."""
    rows = textwrap.wrap(_one_line(message), width - 2, max_lines=_MESSAGE_LINES)
    return [[Segment(f" {row:{width - 1}}", BADGE if urgent else WARNING)] for row in rows]


def _levels(levels_db: Real, width: int) -> Line:
    """A bar for each channel, with each one's level if there is room, or else their range."""
    if levels_db.size == 0:
        return []
    levels_db = np.clip(np.nan_to_num(levels_db, nan=-np.inf), -199, 199)
    (bars,) = bar_rows(1 - levels_db / _QUIETEST_DBFS, 1)
    text = " ".join(f"{level:z.0f}" for level in levels_db)
    if len(bars) + len(text) + len(" levels   dBFS") > width:
        text = f"{levels_db.min():z.0f} to {levels_db.max():z.0f}"
    return [Segment(" levels ", LABEL), Segment(bars, GOOD), Segment(f" {text} dBFS")]


def _clock(time_s: float) -> str:
    minutes, tenths = divmod(round(time_s * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{f'{hours}:{minutes:02}' if hours else minutes}:{tenths / 10:04.1f}"


def _one_line(text: str) -> str:
    return printable(" ".join(text.splitlines()))
