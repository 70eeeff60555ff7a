"""The waterfall with its bands marked, over the count."""

from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from srcnum_hw.display.summary import Transmitter
from srcnum_hw.errors import InputError, needs_extra
from srcnum_hw.files import write_atomically
from srcnum_hw.report import Report
from srcnum_hw.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_COLUMNS, _ROWS = 1200, 512
_MOST_RETUNES_NAMED = 8


class Plot:
    """Gathers reports on a fixed grid, so that a recording's length costs no memory.

    Where frames share a column, it shows their highest power and the range of their counts.

    Args:
        span: The first and last time: in seconds, or in samples if `sample_rate_hz` is None.
    """

    def __init__(
        self, path: Path, title: str, span: tuple[float, float], sample_rate_hz: float | None
    ) -> None:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"Cannot draw {path}. End its name in one of: {', '.join(_SUFFIXES)}.")
        with needs_extra("plot", "--plot"):
            from matplotlib.figure import Figure

        self._figure = Figure(figsize=(10, 6.2), dpi=160, layout="constrained")
        self._path, self._title, self._rate_hz = path, title, sample_rate_hz
        self._times = np.linspace(span[0], max(span[1], span[0] + 1e-9), _COLUMNS + 1)
        self._power_db = np.full((_ROWS, _COLUMNS), np.nan, np.float32)
        self._in_band = np.zeros((_ROWS, _COLUMNS), bool)
        self._fewest, self._most, self._centers_hz = np.full((3, _COLUMNS), np.nan)

    def add(self, start: float, stop: float, report: Report, center_hz: float | None) -> None:
        """Take in the report of the frame between two times."""
        if report.count is None:
            return
        first, last = np.interp([start, stop], self._times, range(_COLUMNS + 1)).round().astype(int)
        first = min(first, _COLUMNS - 1)
        columns = slice(first, max(last, first + 1))
        if n_bins := report.spectrum_db.size:
            # A bin is centred on its frequency, and DC is bin n_bins // 2.
            bins = (np.arange(_ROWS) / _ROWS - 0.5) * n_bins + n_bins // 2 + 0.5
            rows = np.maximum.reduceat(report.spectrum_db, bins.astype(int).clip(0, n_bins - 1))
            self._power_db[:, columns] = np.fmax(self._power_db[:, columns], rows[:, None])
        for band in report.bands:
            low, high = (int((edge + 0.5) * _ROWS) for edge in band.edges)
            self._in_band[max(low - 1, 0) : high + 2, columns] = True
        self._fewest[columns] = np.fmin(self._fewest[columns], report.count)
        self._most[columns] = np.fmax(self._most[columns], report.count)
        self._centers_hz[columns] = center_hz or 0

    def save(self, transmitters: list[Transmitter]) -> None:
        """Draw and write the file. `transmitters` are numbered as in the summary."""
        waterfall, counts = self._figure.subplots(2, sharex=True, height_ratios=[4, 1])
        waterfall.set_title(printable(self._title), loc="left", parse_math=False)
        origin, scale = self._frequency_axis(waterfall)
        self._draw_waterfall(waterfall, origin - scale / 2, origin + scale / 2)
        self._number(waterfall, transmitters, origin, scale)
        self._draw_counts(counts)
        self._figure.align_ylabels()
        image = BytesIO()
        self._figure.savefig(image, format=self._path.suffix[1:].lower())
        write_atomically(self._path, image.getvalue())

    def _frequency_axis(self, axes: "Axes") -> tuple[float, float]:
        """Label the axis and any retunes. Returns its value at DC and over one sample rate."""
        if self._rate_hz is None:
            axes.set_ylabel("Frequency (cycles per sample)")
            return 0, 1
        known = np.flatnonzero(~np.isnan(self._centers_hz))
        tunings = [(hz, next(run)) for hz, run in groupby(known, self._centers_hz.__getitem__)]
        if len(tunings) == 1 and tunings[0][0]:
            axes.set_ylabel("Frequency (MHz)")
            return tunings[0][0] / 1e6, self._rate_hz / 1e6
        axes.set_ylabel("Offset from the tuned frequency (kHz)")
        if 1 < len(tunings) <= _MOST_RETUNES_NAMED:
            for center_hz, column in tunings:
                axes.axvline(self._times[column], color="white", linestyle=":", linewidth=1)
                place = self._times[column], self._rate_hz / 2e3
                _label(axes, f"{center_hz / 1e6:.9g} MHz", place, (4, -12))
        return 0, self._rate_hz / 1e3

    def _draw_waterfall(self, axes: "Axes", low: float, high: float) -> None:
        extent = (self._times[0], self._times[-1], low, high)
        top_db = float(np.nanmax(self._power_db, initial=10))
        axes.set_facecolor("0.85")
        image = axes.imshow(
            self._power_db, aspect="auto", origin="lower", extent=extent, vmin=-3, vmax=top_db
        )
        if self._in_band.any():
            # The border closes the outlines of bands that reach an edge.
            outlined = np.pad(self._in_band[1:-1, 1:-1], 1)
            axes.contour(outlined, [0.5], colors="white", linewidths=0.8, extent=extent)
        axes.ticklabel_format(useOffset=False)
        self._figure.colorbar(image, ax=axes, pad=0.015, label="Power over the noise floor (dB)")

    def _number(
        self, axes: "Axes", transmitters: list[Transmitter], origin: float, scale: float
    ) -> None:
        places: list[tuple[float, float]] = []
        width = np.ptp(self._times) / 30
        for number, transmitter in enumerate(transmitters, 1):
            time = max(transmitter.periods, key=lambda period: period[1] - period[0])[0]
            edge = min(transmitter.band.edges[1], 0.44)
            while any(abs(time - t) < width * 0.99 and abs(edge - e) < 0.04 for t, e in places):
                time += width
            places.append((time, edge))
            _label(axes, f"#{number}", (time, origin + scale * edge), (3, 5))

    def _draw_counts(self, axes: "Axes") -> None:
        from matplotlib.ticker import MaxNLocator

        axes.stairs(self._most, self._times, fill=True, alpha=0.15, color="C0")
        axes.stairs(self._fewest, self._times, fill=True, alpha=0.15, color="C0")
        axes.stairs(self._most, self._times, baseline=None, color="C0", linewidth=1.5)
        axes.set_ylim(-0.2, np.nanmax(self._most, initial=1) + 0.5)
        axes.set_xlim(self._times[0], self._times[-1])
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set(xlabel="Time (s)" if self._rate_hz else "Sample", ylabel="Transmitters")
        axes.grid(axis="y", alpha=0.3)


def _label(
    axes: "Axes", text: str, place: tuple[float, float], offset: tuple[float, float]
) -> None:
    axes.annotate(text, place, offset, textcoords="offset points", color="white", fontsize=9)
