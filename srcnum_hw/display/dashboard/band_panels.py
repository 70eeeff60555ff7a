"""A row for each band, and the eigenvalues of one band against the noise floor."""

import math
from string import ascii_letters

import numpy as np
from rich.segment import Segment
from rich.style import Style

from srcnum_hw.display.dashboard.drawing import (
    ACCENT,
    BOLD,
    FAINT,
    GUTTER,
    LABEL,
    SHARED,
    Line,
    bar_rows,
    block,
    chart,
    heading,
)
from srcnum_hw.display.wording import bearings_text, center_text, count_text, width_text
from srcnum_hw.report import Band, Report


def band_letter(index: int) -> str:
    """What marks a band in the spectrum and in its row."""
    return ascii_letters[index].swapcase() if index < len(ascii_letters) else "*"


def band_style(band: Band) -> Style:
    """A band that several transmitters share stands out."""
    return SHARED if band.count > 1 else ACCENT


def scale_top_db(peak_db: float) -> int:
    """A round top for a scale in dB over the noise."""
    return 10 * math.ceil(min(max(peak_db, 20), 200) / 10)


def bands_panel(report: Report, width: int, height: int) -> list[Line]:
    """The bands in order of frequency. If they do not all fit, the weakest share the last row."""
    bands = report.bands
    n_shown = len(bands) if len(bands) < height else max(height - 2, 0)
    by_strength = sorted(range(len(bands)), key=lambda index: -bands[index].snr_db)
    shown, hidden = sorted(by_strength[:n_shown]), by_strength[n_shown:]
    longest = max((len(bearings_text(bands[index])) for index in shown), default=0)
    bearings_width = longest and max(longest, 15) + 2
    top_db = scale_top_db(max((band.eigenvalues_db[0] for band in bands), default=0))

    title = f"Band {'Centre':>10} {'Width':>9} Count {'SNR':>6}  "
    title += f"{'Bearings, deg' if longest else '':{bearings_width}}Eigenvalues"
    lines = [heading(title, width, "dB over noise")]
    for index in shown:
        band = bands[index]
        line = _band_row(band_letter(index), band, bearings_width)
        lines.append(line + _eigenvalue_row(band, top_db, width - Segment.get_line_length(line)))
    if hidden:
        total = sum(bands[index].count for index in hidden)
        lines.append([Segment(f"    and {len(hidden)} weaker bands that hold {total}", LABEL)])
    if not bands and report.count is not None:
        lines.append([Segment("    nothing on the air", LABEL)])
    return block(lines, width, height)


def eigenvalues_panel(report: Report, width: int, height: int) -> list[Line]:
    """The eigenvalues of the fullest band as bars. Those that count as transmitters are lit."""
    if not report.bands:
        return block([heading("Eigenvalues", width)], width, height)
    index, band = max(enumerate(report.bands), key=lambda item: (item[1].count, item[1].snr_db))
    top_db = scale_top_db(band.eigenvalues_db[0])
    pitch = min(max((width - GUTTER - 1) // len(band.eigenvalues_db), 1), 6)
    bars = np.repeat(np.array(band.eigenvalues_db)[:, None] / top_db, pitch, axis=1)
    bars[:, max(pitch - 1, 1) :] = np.nan
    styles = [band_style(band) if i < band.count * pitch else FAINT for i in range(bars.size)]
    lines = [
        heading(f"Eigenvalues of {band_letter(index)}", width, "dB over noise"),
        *chart(bars.ravel(), styles, height - 1, str(top_db)),
    ]
    return block(lines, width, height)


def _band_row(letter: str, band: Band, bearings_width: int) -> Line:
    count = count_text(band.count, band.at_least)
    return [
        Segment(f" {letter} ", BOLD + band_style(band)),
        Segment(f"{center_text(band):>13} {width_text(band):>9} "),
        Segment(f"{count if band.at_least else count + ' ':>5} ", BOLD + band_style(band)),
        Segment(f"{band.snr_db:3.0f} dB  {bearings_text(band):{bearings_width}}"),
    ]


def _eigenvalue_row(band: Band, top_db: int, width: int) -> Line:
    """A small bar for each eigenvalue, and then as many of their values as fit."""
    (bars,) = bar_rows(np.array(band.eigenvalues_db) / top_db, 1)
    values = [f"{value:z3.0f}" for value in band.eigenvalues_db]
    values = values[: max(width - len(bars) - 2, 0) // 3]
    return [
        Segment(bars[: band.count], band_style(band)),
        Segment(f"{bars[band.count :]} ", FAINT),
        Segment("".join(values[: band.count])),
        Segment("".join(values[band.count :]), LABEL),
    ]
