"""Chooses how reports reach stdout: as the dashboard, plain lines or JSON lines."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Protocol

from srcnum_hw.display.frame_info import FrameInfo
from srcnum_hw.display.wording import bearings_text, center_text, count_text, width_text
from srcnum_hw.frame import Source
from srcnum_hw.report import Band, Report
from srcnum_hw.text import printable

__all__ = ["FrameInfo", "View", "json_line", "open_view", "plain_line"]


class View(Protocol):
    """Somewhere for reports to go."""

    def show(self, info: FrameInfo, report: Report) -> None:
        """Present the report of one frame."""


def open_view(source: Source, *, as_json: bool = False) -> AbstractContextManager[View]:
    """The view that suits stdout, for a `with` block: the dashboard on a terminal, or lines."""
    if as_json:
        return nullcontext(_Lines(json_line))
    if not sys.stdout.isatty() or os.environ.get("TERM") in ("dumb", "unknown"):
        return nullcontext(_Lines(plain_line))
    from srcnum_hw.display.dashboard.terminal import open_dashboard

    return open_dashboard(source)


def json_line(info: FrameInfo, report: Report) -> str:
    """A report as one JSON object. The simulator's also has `true_count`."""
    truth = {} if info.true_count is None else {"true_count": info.true_count}
    return json.dumps(report.to_dict() | truth)


def plain_line(info: FrameInfo, report: Report) -> str:
    """A report as one line for people, logs and grep."""
    parts = [] if report.time_s is None else [f"{report.time_s:8.3f} s"]
    parts.append(f"count {count_text(report.count, report.at_least)}")
    if info.true_count is not None:
        parts.append(f"true {info.true_count}")
    if report.confidence is not None:
        parts.append(f"confidence {report.confidence:.2f}")
    parts.append(" ".join(f"{name} {count_text(n)}" for name, n in report.estimates.items()))
    if report.flags:
        parts.append(f"[{printable(' '.join(report.flags))}]")
    return " | ".join(["  ".join(parts), *map(_band_phrase, report.bands)])


def _band_phrase(band: Band) -> str:
    phrase = (
        f"{count_text(band.count, band.at_least)} at {center_text(band)}, "
        f"{width_text(band)} wide, {band.snr_db:.0f} dB"
    )
    return f"{phrase}, from {bearings_text(band)} deg" if band.bearings_deg else phrase


@dataclass(frozen=True)
class _Lines:
    line: Callable[[FrameInfo, Report], str]

    def show(self, info: FrameInfo, report: Report) -> None:
        line = f"{self.line(info, report)}\n"
        try:
            # One write, so that a signal cannot fall between a line and its end.
            sys.stdout.write(line)
            sys.stdout.flush()
        except KeyboardInterrupt:
            # If the reader has stalled, Python would wait at exit to flush this line.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise
