"""Lines of styled text, and bar charts made of them.

Panels are built from rich's segments and not from its tables and layouts, which measure and wrap
every cell on every refresh.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike
from rich.segment import Segment
from rich.style import Style

Line = list[Segment]

PLAIN = Style()
BOLD = Style(bold=True)
FAINT = Style(color="bright_black")
LABEL = Style(dim=True)
ACCENT = Style(color="cyan")
SHARED = Style(color="magenta")
GOOD = Style(color="green")
WARNING = Style(color="yellow")
BADGE = Style(color="yellow", reverse=True)

GUTTER = 4
SHADES = " ░▒▓█"
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_ASCII = str.maketrans("▁▂▃▄▅▆▇█▀░▒▓─━·", "__..oo##'.:*-=|")


def fit(line: Line, width: int) -> Line:
    """Pad or cut a line to `width` cells."""
    return Segment.adjust_line_length(line, max(width, 0))


def block(lines: list[Line], width: int, height: int) -> list[Line]:
    """Pad or cut lines to a rectangle."""
    return [fit(line, width) for line in (lines + [[]] * height)[: max(height, 0)]]


def beside(*blocks: list[Line]) -> list[Line]:
    """Join rectangles of one height from left to right."""
    return [[segment for line in lines for segment in line] for lines in zip(*blocks, strict=True)]


def heading(title: str, width: int, note: str = "") -> Line:
    """A rule of `width` cells that starts with a title, and a note if there is room."""
    note = f" {note}" if note and len(title) + len(note) + 3 <= width else ""
    rule = "─" * (width - len(title) - len(note) - 3)
    line = [Segment(f" {title}", BOLD), Segment(note, LABEL), Segment(f" {rule}", FAINT)]
    return fit(line, width)


def bar_rows(shares: ArrayLike, height: int) -> list[str]:
    """One bar for each share from 0 to 1, top row first. NaN leaves a gap; 0 is a thin line."""
    eighths = np.nan_to_num(np.clip(np.rint(np.multiply(shares, 8 * height)), 1, 8 * height))
    cells = np.clip(eighths - 8 * np.arange(height)[::-1, None], 0, 8)
    return glyph_rows(cells, _EIGHTHS)


def glyph_rows(cells: ArrayLike, glyphs: str) -> list[str]:
    """Spell out (rows, columns) of indices into `glyphs`."""
    return ["".join(row) for row in np.array(list(glyphs))[np.asarray(cells, int)].tolist()]


def chart(shares: ArrayLike, styles: Sequence[Style], height: int, top: str) -> list[Line]:
    """Bars with a style each, right of a gutter that labels the scale from 0 to `top`."""
    runs, start = [], 0
    for style, run in groupby(styles):
        stop = start + len(list(run))
        runs.append((slice(start, stop), style))
        start = stop
    labels = {height - 1: "0", 0: top}
    return [
        [gutter(labels.get(index, "")), *(Segment(row[run], style) for run, style in runs)]
        for index, row in enumerate(bar_rows(shares, height))
    ]


def gutter(label: str = "") -> Segment:
    """The margin left of a chart."""
    return Segment(f"{label:>{GUTTER - 1}} ", LABEL)


def in_ascii(line: Line) -> Line:
    """The same line for a terminal that cannot show Unicode."""
    return [
        Segment(text.translate(_ASCII).encode("ascii", "replace").decode(), style)
        for text, style, _ in line
    ]
