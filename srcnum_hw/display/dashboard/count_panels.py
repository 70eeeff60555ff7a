"""The top of the dashboard: the large count, the four estimates and the history."""

import math

from rich.segment import Segment
from rich.style import Style

from srcnum_hw.display.dashboard.drawing import (
    ACCENT,
    BOLD,
    FAINT,
    GOOD,
    GUTTER,
    LABEL,
    PLAIN,
    WARNING,
    Line,
    block,
    chart,
    heading,
)
from srcnum_hw.display.dashboard.state import Reading, State
from srcnum_hw.display.wording import count_text
from srcnum_hw.report import Report

# Three pixels by five, row by row.
_FONT = {
    "0": "### #.# #.# #.# ###",
    "1": "##. .#. .#. .#. ###",
    "2": "### ..# ### #.. ###",
    "3": "### ..# ### ..# ###",
    "4": "#.# #.# ### ..# ..#",
    "5": "### #.. ### ..# ###",
    "6": "### #.. ### #.# ###",
    "7": "### ..# ..# ..# ..#",
    "8": "### #.# ### #.# ###",
    "9": "### #.# ### ..# ###",
    "+": "... .#. ### .#. ...",
    "-": "... ... ### ... ...",
}
FONT_HEIGHT = 5
_DOUBTFUL = 0.8
# In the usual six rows of history, one transmitter is then one row.
_LOWEST_TOP = 6


def count_panel(report: Report, stale: bool, width: int, height: int) -> list[Line]:
    """The count in large figures, grey when it is `stale` because no frames arrive."""
    doubtful = report.count is None or (
        report.confidence is not None and report.confidence < _DOUBTFUL
    )
    style = FAINT if stale else WARNING if doubtful else ACCENT
    text = count_text(report.count, report.at_least)
    caption = "last known count" if stale else _caption(report)
    lines = [
        heading("Transmitters", width),
        *([Segment(row.center(width), style)] for row in _large(text, width - 2, height - 2)),
        [Segment(caption.center(width), WARNING if stale or doubtful else PLAIN)],
    ]
    return block(lines, width, height)


def estimates_panel(reading: Reading, width: int, height: int) -> list[Line]:
    """Each estimator's count, and the true one on the simulator."""

    def row(name: str, count: int | None, style: Style) -> Line:
        return [Segment(f" {name:7}", LABEL), Segment(f"{count_text(count):>3}", style)]

    report, truth = reading.report, reading.info.true_count
    lines = [heading("Estimates", width)]
    for name, count in report.estimates.items():
        label = name.upper().replace("NET", "Net")
        lines.append(row(label, count, BOLD if count == report.count else PLAIN))
    if truth is not None:
        lines += [[], row("true", truth, BOLD + (GOOD if truth == report.count else WARNING))]
    return block(lines, width, height)


def history_panel(state: State, width: int, height: int) -> list[Line]:
    """The steady count over time, newest at the right."""
    n_columns = width - GUTTER - 1
    slots = state.last_slots(n_columns)
    counts = [math.nan if slot.count is None else slot.count for slot in slots]
    top = max([_LOWEST_TOP, *(slot.count or 0 for slot in slots)])
    shares = [math.nan] * (n_columns - len(slots)) + [count / top for count in counts]
    styles = [PLAIN] * (n_columns - len(slots)) + [ACCENT + LABEL] * len(slots)
    seconds = sum(slot.seconds for slot in slots)
    note = f"last {len(slots)} frames" if math.isnan(seconds) else f"last {seconds:.0f} s"
    lines = [
        heading("History", width, note if len(slots) > 1 else ""),
        *chart(shares, styles, height - 1, str(top)),
    ]
    return block(lines, width, height)


def _caption(report: Report) -> str:
    if report.count is None:
        return "no usable samples"
    words = [f"at least {report.count}"] if report.at_least else []
    if report.confidence is not None:
        words.append(f"{min(report.confidence, 0.99):.0%} sure")
    return ", ".join(words)


def _large(text: str, width: int, height: int) -> list[str]:
    """`text` in `height` rows, with pixels as large as will fit."""
    rows = [".".join(parts) for parts in zip(*(_FONT[c].split() for c in text), strict=True)]
    tall = height // FONT_HEIGHT
    wide = min(2 * tall, width // len(rows[0]))
    if wide == 0:
        return [text, *[""] * (height - 1)]
    pixels = {ord("#"): "█" * wide, ord("."): " " * wide}
    return [row.translate(pixels) for row in rows for _ in range(tall)]
