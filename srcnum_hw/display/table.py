"""Reports as CSV, with a row for each frame."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from srcnum_hw.errors import InputError
from srcnum_hw.estimators import NAMES
from srcnum_hw.report import Report

_OF_FRAME = ("time_s", "count", "confidence", "at_least")
_OF_BANDS = ("center_hz", "width_hz", "count", "snr_db")
_COLUMNS = (*_OF_FRAME, *NAMES, "flags", *(f"band_{key}" for key in _OF_BANDS), "band_bearings_deg")


def check_replaceable(path: Path) -> None:
    """Samples come as CSV too, so only an earlier table of reports is ever written over."""
    if path.is_file() and path.stat().st_size:
        ours = ",".join(_OF_FRAME).encode()
        with path.open("rb") as file:
            if file.read(len(ours)) != ours:
                raise InputError(f"{path} exists and is no table of reports. Choose another name.")


@contextmanager
def open_table(path: Path) -> Iterator[Callable[[Report], object]]:
    """A function that adds a report's row. In a band column, semicolons divide the bands."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        yield lambda report: writer.writerow(_row(report))


def _row(report: Report) -> list[object]:
    values = report.to_dict()
    return [
        *(values[key] for key in _OF_FRAME),
        *(report.estimates.get(name) for name in NAMES),
        " ".join(report.flags),
        *(_joined(band[key] for band in values["bands"]) for key in _OF_BANDS),
        _joined(" ".join(map(str, band.bearings_deg or ())) for band in report.bands),
    ]


def _joined(values: Iterable[object]) -> str:
    cells = ["" if value is None else str(value) for value in values]
    return ";".join(cells) if any(cells) else ""
