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
# In a tie the first wins. A comma comes late, since it may be the decimal mark.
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
            glimpse = [line[:1000] for line in lines]
            delimiter = max(_DELIMITERS, key=lambda each: _fit(_rows(glimpse, each)))
            head = list(_rows(lines, delimiter))
            first, columns = _layout(path, head)
            _check_grouping(path, head[first:])
            rows = islice(_rows(chain(lines, file), delimiter), first, None)
            table = _table(path, rows, columns)
        except csv.Error as error:
            raise _not_samples(path) from error
    titles = [cells for _, cells in head[:first]]
    headers = (cells for cells in reversed(titles) if len(cells) > columns[-1])
    header = next(headers, [""] * (columns[-1] + 1))
    samples = samples_of(path, table, [header[column] for column in columns], hints)
    return Segment(samples, _setup(titles))


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The lines that are not blank, without the empty cells at their ends."""
    for number, line in enumerate(lines, 1):
        line = line.strip(" \n")
        if '"' in line or delimiter == " ":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        else:
            cells = line.split(delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield number, cells


def _number(cell: str) -> complex | None:
    """Read `2.5`, `2,5`, NumPy's `(1+2j)` or MATLAB's `1 + 2i`, but not an accountant's `(2)`."""
    cell = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").strip()
    try:
        if cell.endswith(("i", "j", "j)")):
            return complex(cell.replace(" ", "").replace("+-", "-").replace("i", "j"))
        return float(cell)
    except ValueError:
        return None


def _numeric_columns(cells: list[str]) -> tuple[int, ...]:
    return tuple(column for column, cell in enumerate(cells) if _number(cell) is not None)


def _fit(rows: Iterable[Row]) -> tuple[float, bool]:
    """How well a delimiter fits: how much it makes numbers of, and whether it splits the rows."""
    filled = [[cell for cell in cells if cell.strip()] for _, cells in rows]
    shares = sum(len(_numeric_columns(cells)) / len(cells) for cells in filled)
    return round(shares, 6), 2 * sum(len(cells) > 1 for cells in filled) > len(filled)


def _layout(path: Path, head: list[Row]) -> tuple[int, tuple[int, ...]]:
    """The first row of samples, even if it is damaged, and the columns that hold numbers."""
    patterns = [_numeric_columns(cells) for _, cells in head]
    tally = Counter(chain.from_iterable(patterns))
    most = max(tally.values(), default=0)
    columns = tuple(sorted(column for column, n_rows in tally.items() if 4 * n_rows > most))
    for index, ((_, cells), pattern) in enumerate(zip(head, patterns, strict=True)):
        numbers = [cells[column].strip() for column in pattern]
        # pandas heads its columns 0, 1, 2 and so on.
        counts_up = any(numbers == [str(n + i) for i in range(len(numbers))] for n in (0, 1))
        if _holds_samples(cells, columns) and not counts_up:
            return index, columns
    raise _not_samples(path)


def _holds_samples(cells: list[str], columns: tuple[int, ...]) -> bool:
    return 2 * len(set(_numeric_columns(cells)).intersection(columns)) > len(columns)


def _check_grouping(path: Path, rows: list[Row]) -> None:
    """Whole numbers with a thousands mark would read as fractions."""
    cells = [(line, c.strip()) for line, row in rows for c in row if _number(c) is not None]
    marked = [(line, cell) for line, cell in cells if "." in cell or "," in cell]
    if 0 < len(marked) < len(cells) and all(_GROUPED.fullmatch(cell) for _, cell in marked):
        raise InputError(
            f"In {path}, line {marked[0][0]}, {marked[0][1]} may be a fraction or a whole number. "
            "Save the table without thousands separators."
        )


def _table(path: Path, rows: Iterator[Row], columns: tuple[int, ...]) -> Complex:
    """All rows as (rows, columns). Only the last may be unreadable, as when it was cut off."""
    blocks: list[Complex] = []
    block: list[complex] = []
    for line, cells in rows:
        if (values := _values(cells, columns)) is not None:
            block += values
            if len(block) >= _BLOCK_CELLS:
                blocks.append(np.array(block))
                block = []
        elif cells[0].startswith(("#", "%")) and not _holds_samples(cells, columns):
            continue
        elif next(rows, None) is None:
            _log.info("Left out line %d of %s, which is not a whole row.", line, path)
        else:
            raise InputError(
                f"In {path}, line {line} is not a row of {len(columns)} numbers: "
                f"{' | '.join(cells)!r:.100}. Correct or delete it."
            )
    return np.concatenate([*blocks, np.array(block)]).reshape(-1, len(columns))


def _values(cells: list[str], columns: tuple[int, ...]) -> list[complex] | None:
    """A row's numbers, if it has them in `columns` and nowhere else."""
    if len(cells) == len(columns) == columns[-1] + 1:
        try:
            # Several times faster, and enough for most files.
            return [*map(float, cells)]
        except ValueError:
            pass
    numbers = {i: n for i, cell in enumerate(cells) if (n := _number(cell)) is not None}
    values = [numbers[column] for column in columns if column in numbers]
    return values if len(values) == len(columns) and max(numbers) == columns[-1] else None


def _setup(titles: list[list[str]]) -> Setup:
    """The rate and frequency in the header of a VSA text file."""
    numbers = {cells[0]: (_number(cells[1]) or 0).real for cells in titles if len(cells) == 2}
    stated = {key: number for key, number in numbers.items() if 1e-12 < number < 1e12}
    period_s = stated.get("XDelta")
    return Setup(period_s and float(f"{1 / period_s:.9g}"), stated.get("InputCenter"))


def _not_samples(path: Path) -> InputError:
    return InputError(
        f"{path} has no rows of samples in its first {_HEAD_LINES} lines. "
        "Save it as UTF-8 text with a row for each instant: I1, Q1, I2, Q2 and so on."
    )
