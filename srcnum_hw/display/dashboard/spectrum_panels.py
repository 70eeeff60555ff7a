"""The spectrum with its bands marked, and the waterfall under it."""

import math
from itertools import groupby

import numpy as np
from rich.segment import Segment

from srcnum_hw.display.dashboard.band_panels import band_letter, band_style, scale_top_db
from srcnum_hw.display.dashboard.drawing import (
    ACCENT,
    BOLD,
    FAINT,
    GUTTER,
    LABEL,
    SHADES,
    Line,
    block,
    chart,
    glyph_rows,
    gutter,
    heading,
)
from srcnum_hw.display.dashboard.state import State
from srcnum_hw.display.frame_info import FrameInfo
from srcnum_hw.report import Band
from srcnum_hw.types import Real
from srcnum_hw.units import format_hz

# The waterfall's shades start here, clear of the ripple of the noise.
_VISIBLE_DB = 3


def spectrum_panel(state: State, bands: list[Band], width: int, height: int) -> list[Line]:
    """The newest spectrum, with `bands` coloured and lettered, over a frequency axis."""
    n_columns = width - GUTTER - 1
    styles, marks = [FAINT] * n_columns, [" "] * n_columns
    # The strongest band comes last, so that it wins a column that several share.
    for index, band in sorted(enumerate(bands), key=lambda item: item[1].snr_db):
        columns = _columns(band, n_columns)
        for column in columns:
            styles[column], marks[column] = band_style(band), "━"
        marks[columns[(len(columns) - 1) // 2]] = band_letter(index)
    mark_row = [
        Segment("".join(mark for _, mark in run), BOLD + style)
        for style, run in groupby(zip(styles, marks, strict=True), key=lambda cell: cell[0])
    ]
    top_db = scale_top_db(state.peak_db())
    spectrum_db = _resample(state.latest.report.spectrum_db, n_columns)
    lines = [
        heading("Spectrum", width, "dB over noise"),
        *chart(spectrum_db / top_db, styles, height - 3, str(top_db)),
        [gutter(), *mark_row],
        [gutter(), Segment(_axis(state.latest.info, n_columns), LABEL)],
    ]
    return block(lines, width, height)


def waterfall_panel(state: State, width: int, height: int) -> list[Line]:
    """Past spectra in shades, newest at the top."""
    n_columns, top_db = width - GUTTER - 1, scale_top_db(state.peak_db())
    spectra_db = [_resample(slot.spectrum_db, n_columns) for slot in state.last_slots(height - 1)]
    steps_db = np.linspace(_VISIBLE_DB, top_db, len(SHADES))[:-1]
    rows = glyph_rows(np.digitize(np.nan_to_num(spectra_db[::-1]), steps_db), SHADES)
    lines = [[gutter(), Segment(row, ACCENT)] for row in rows]
    return block([heading("Waterfall", width, "newest first"), *lines], width, height)


def _resample(spectrum_db: Real, n_columns: int) -> Real:
    """The highest bin in each column, so that a narrow signal is never lost."""
    if spectrum_db.size == 0:
        return np.full(n_columns, np.nan)
    # Bin 0 is centred on the left edge, so a column starts at the bin nearest to its own.
    starts = np.rint(np.arange(n_columns) * spectrum_db.size / n_columns).astype(int)
    return np.fmax.reduceat(spectrum_db, starts.clip(max=spectrum_db.size - 1))


def _columns(band: Band, n_columns: int) -> range:
    low, high = ((edge + 0.5) * n_columns for edge in band.edges)
    first = min(max(math.floor(low), 0), n_columns - 1)
    return range(first, min(max(math.ceil(high), first + 1), n_columns))


def _axis(info: FrameInfo, n_columns: int) -> str:
    """Frequencies at the two ends and evenly between them."""
    n_steps = 8 if n_columns >= 150 else 4 if n_columns >= 70 else 2
    axis = ""
    for step in range(n_steps + 1):
        offset = step / n_steps - 0.5
        if info.sample_rate_hz is None:
            label = f"{offset:+g} fs" if offset else "0"
        else:
            label = format_hz((info.center_hz or 0) + offset * info.sample_rate_hz, 7)
        start = min(step * n_columns // n_steps - len(label) // 2, n_columns - len(label))
        axis = f"{axis:{max(start, 0)}}{label}"
    return axis
