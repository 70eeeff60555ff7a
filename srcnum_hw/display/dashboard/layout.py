"""Shares out the terminal among the panels."""

from dataclasses import dataclass

from rich.segment import Segment, Segments

from srcnum_hw.display.dashboard.band_panels import bands_panel, eigenvalues_panel
from srcnum_hw.display.dashboard.count_panels import (
    FONT_HEIGHT,
    count_panel,
    estimates_panel,
    history_panel,
)
from srcnum_hw.display.dashboard.drawing import LABEL, Line, beside, block, fit, in_ascii
from srcnum_hw.display.dashboard.receiver_panels import health_lines, message_lines, title_line
from srcnum_hw.display.dashboard.spectrum_panels import spectrum_panel, waterfall_panel
from srcnum_hw.display.dashboard.state import Reading, State

# A narrower terminal shows the left part of this width.
_NARROWEST = 44
_ESTIMATES_WIDTH, _EIGENVALUES_WIDTH = 14, 37
_FEWEST_SPECTRUM_ROWS, _FEWEST_WATERFALL_ROWS = 5, 5


@dataclass(frozen=True)
class Notices:
    """The words on the dashboard that come from no frame.

    Attributes:
        name: The source's.
        status: What the radio is doing while it delivers no frames.
        message: The latest thing said on stderr.
        hint: For the bottom right corner.
    """

    name: str
    status: str | None = None
    message: str | None = None
    hint: str = ""


def draw(
    state: State, notices: Notices, width: int, height: int, ascii_only: bool = False
) -> Segments:
    """The whole dashboard: exactly `height` lines of `width` cells, with no final newline."""
    lines = block(_lines(state, notices, max(width, _NARROWEST), height), width, height)
    if ascii_only:
        lines = [fit(in_ascii(line), width) for line in lines]
    return Segments([segment for line in lines for segment in (*line, Segment.line())][:-1])


def _lines(state: State, notices: Notices, width: int, height: int) -> list[Line]:
    stale = bool(notices.status)
    title = title_line(notices.name, state, width)
    footer = message_lines(notices.status or notices.message or "", stale, width)
    if state.steady is None:
        return [title, [], [Segment(" Waiting for the first frame.", LABEL)], [], *footer]
    health, levels = health_lines(state, width)
    if Segment.get_line_length(health) + len(notices.hint) + 2 <= width:
        health = [*fit(health, width - len(notices.hint) - 1), Segment(notices.hint, LABEL)]
    footer += [levels] if stale else [health, levels]
    top = _top(state, state.steady, stale, width, large=height >= 46 and width >= 120)
    n_rows = height - 1 - len(top) - len(footer)
    return [title, *top, *_middle(state, state.steady, width, n_rows), *footer]


def _top(state: State, steady: Reading, stale: bool, width: int, large: bool) -> list[Line]:
    height = FONT_HEIGHT * (2 if large else 1) + 2
    count_width = 32 if large else 24
    panels = [
        count_panel(steady.report, stale, count_width, height),
        estimates_panel(steady, _ESTIMATES_WIDTH, height),
    ]
    rest = width - count_width - _ESTIMATES_WIDTH
    if rest >= 2 * _EIGENVALUES_WIDTH - 4:
        panels.append(eigenvalues_panel(steady.report, _EIGENVALUES_WIDTH, height))
        rest -= _EIGENVALUES_WIDTH
    return beside(*panels, history_panel(state, rest, height))


def _middle(state: State, steady: Reading, width: int, height: int) -> list[Line]:
    """The spectrum and the bands. Spare rows go to a waterfall, unless the bands need them."""
    report = steady.report
    band_rows = min(max(height - 8, 3), 6)
    if height - band_rows < _FEWEST_SPECTRUM_ROWS:
        return bands_panel(report, width, height)
    spectrum_rows = min(height - band_rows, max(9, height // 3 + 1))
    spare = height - band_rows - spectrum_rows
    more_bands = min(max(len(report.bands) + 1 - band_rows, spare // 5), spare)
    band_rows, spare = band_rows + more_bands, spare - more_bands
    waterfall_rows = spare if spare >= _FEWEST_WATERFALL_ROWS else 0
    return [
        *spectrum_panel(state, report.bands, width, spectrum_rows + spare - waterfall_rows),
        *bands_panel(report, width, band_rows),
        *(waterfall_panel(state, width, waterfall_rows) if waterfall_rows else []),
    ]
