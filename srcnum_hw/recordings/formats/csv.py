"""Tables of text with a row for each instant: complex cells, or real ones in I and Q pairs."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.recordings.formats.csv_columns import samples_of
from srcnum_hw.recordings.segment import Hints, Segment, Setup, each_file
from srcnum_hw.types import Complex

_log = logging.getLogger(__name__)
MAX_TEXT_BYTES = 256 * 2**20
_HEAD_LINES, _BLOCK_CELLS = 400, 2**16
# A comma is last but for the space, since it may be the decimal mark.
_DELIMITERS = (";", "\t", "|", ",", " ")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

# A line's number and its cells.
Row: TypeAlias = tuple[int, list[str]]


@each_file
def read(path: Path, hints: Hints) -> Segment:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} is over {MAX_TEXT_BYTES // 2**20} MiB, the limit for text. "
            "Save the samples as .npy or SigMF."
        )
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = list(islice(file, _HEAD_LINES))
        try:
            delimiter = max(_DELIMITERS, key=lambda d: _fit(_rows(lines, d)))
            head = list(_rows(lines, delimiter))
            first = _first_samples(path, head)
            rows = islice(_rows(chain(lines, file), delimiter), first, None)
            table = _table(path, rows, len(head[first][1]))
        except csv.Error as error:
            raise _not_samples(path) from error
    titles = [cells for _, cells in head[:first]]
    return Segment(samples_of(path, table, titles[-1] if titles else [], hints), _setup(titles))


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The lines that are not blank, without empty cells at either end."""
    for number, line in enumerate(lines, 1):
        line = line.strip().strip(f"{delimiter} ")
        if '"' in line or delimiter == " ":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        else:
            cells = line.split(delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield number, cells


def _number(cell: str) -> complex:
    """Read `2.5`, `2,5`, NumPy's `(1+2j)` or MATLAB's `1 + 2i`."""
    try:
        return complex(cell)
    except ValueError:
        cell = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").strip()
        if cell.endswith(("i", "j", ")")):
            cell = cell.replace(" ", "").replace("+-", "-").replace("i", "j")
        return complex(cell)


def _is_numeric(cells: list[str]) -> bool:
    try:
        for cell in cells:
            _number(cell)
    except ValueError:
        return False
    return True


def _fit(rows: Iterable[Row]) -> tuple[int, bool]:
    """How well a delimiter fits: the rows that it makes numbers of, and whether it splits them."""
    widths = [len(cells) for _, cells in rows if _is_numeric(cells)]
    return len(widths), 2 * widths.count(1) < len(widths)


def _first_samples(path: Path, head: list[Row]) -> int:
    """The first row that is as wide as most, and no title or header."""
    widths = Counter(len(cells) for _, cells in head if _is_numeric(cells))
    if not widths:
        raise _not_samples(path)
    width = widths.most_common(1)[0][0]
    numbering = [[str(n) for n in range(first, first + width)] for first in (0, 1)]
    rows = [
        index
        for index, (_, cells) in enumerate(head)
        if len(cells) == width and _is_numeric(cells) and cells not in numbering
    ]
    if not rows:
        raise _not_samples(path)
    _check_grouping(path, [head[index] for index in rows])
    return rows[0]


def _check_grouping(path: Path, rows: list[Row]) -> None:
    """Whole numbers with a thousands mark would read as fractions."""
    cells = [(number, cell.strip()) for number, row in rows for cell in row]
    marked = [(number, cell) for number, cell in cells if "." in cell or "," in cell]
    if 0 < len(marked) < len(cells) and all(_GROUPED.fullmatch(cell) for _, cell in marked):
        raise InputError(
            f"In {path}, line {marked[0][0]}, {marked[0][1]} may be a fraction or a whole number. "
            "Save the table without thousands separators."
        )


def _table(path: Path, rows: Iterator[Row], width: int) -> Complex:
    """All rows as (rows, width). Only the last may be unreadable, as when it was cut off."""
    blocks: list[Complex] = []
    block: list[complex] = []
    for number, cells in rows:
        try:
            values = [*map(_number, cells)]
        except ValueError:
            values = []
        if len(values) == width:
            block += values
            if len(block) >= _BLOCK_CELLS:
                blocks.append(np.array(block))
                block = []
        elif cells[0].startswith(("#", "%")):
            continue
        elif next(rows, None) is None:
            _log.info("Left out line %d of %s, which is not a whole row.", number, path)
        else:
            raise InputError(
                f"In {path}, line {number} is not a row of {width} numbers: "
                f"{' | '.join(cells)!r:.100}. Correct or delete it."
            )
    return np.concatenate([*blocks, np.array(block, complex)]).reshape(-1, width)


def _setup(titles: list[list[str]]) -> Setup:
    """The rate and frequency in the header of a VSA text file."""
    pairs = (cells for cells in titles if len(cells) == 2 and _is_numeric(cells[1:]))
    stated = {key: number for key, value in pairs if 1e-12 < (number := _number(value).real) < 1e12}
    period_s = stated.get("XDelta")
    return Setup(period_s and float(f"{1 / period_s:.9g}"), stated.get("InputCenter"))


def _not_samples(path: Path) -> InputError:
    return InputError(
        f"{path} has no rows of numbers in its first {_HEAD_LINES} lines. "
        "Save it as UTF-8 text with a row for each instant: I1, Q1, I2, Q2 and so on."
    )
