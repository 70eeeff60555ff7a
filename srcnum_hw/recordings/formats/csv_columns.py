"""Decides which columns of a table of numbers are which channel's I and Q."""

import re
from pathlib import Path

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS
from srcnum_hw.recordings.arrays import from_array
from srcnum_hw.recordings.samples import Samples, Stored
from srcnum_hw.recordings.segment import Hints
from srcnum_hw.sample_format import FLOAT32
from srcnum_hw.types import Complex

# Noise keeps rising over this many rows once in 40320 tables.
_FEWEST_ROWS_OF_AN_INDEX = 8
_IN_PHASE, _QUADRATURE = {"i", "re", "real"}, {"q", "im", "imag", "imaginary"}


def samples_of(path: Path, table: Complex, header: list[str], hints: Hints) -> Samples:
    """The samples in (rows, columns), less any leading columns of times or row numbers."""
    while table.shape[1] > 1 and _is_index(table[:, 0]):
        table = table[:, 1:]
    if table.imag.any():
        return from_array(str(path), table.astype(np.complex64), hints).samples
    numbers = table.real.astype(np.float32)
    n_rows, n_columns = numbers.shape
    if n_columns > 2 * MAX_CHANNELS and hints.channels and n_rows == 2 * hints.channels:
        return Stored.of(numbers, "mn", FLOAT32)
    if n_columns % 2 or n_columns > 2 * MAX_CHANNELS:
        raise InputError(
            f"{path} has {n_columns} columns of samples, which are not the I and Q of up to "
            f"{MAX_CHANNELS} channels. Save a row for each instant: I1, Q1, I2, Q2 and so on."
        )
    return Stored.of(numbers[:, _pair_order(header[-n_columns:], n_columns)], "nm", FLOAT32)


def _is_index(column: Complex) -> bool:
    steps = np.diff(column.real)
    rises = (steps >= 0).all() and steps.any()
    return bool(len(column) >= _FEWEST_ROWS_OF_AN_INDEX and rises and not column.imag.any())


def _pair_order(header: list[str], n_columns: int) -> list[int]:
    """The columns as I1, Q1, I2, Q2. A header such as I1, I2, Q1, Q2 overrules their order."""
    words = [set(re.findall("[a-z]+", name.lower())) for name in header]
    in_phase = [i for i, name in enumerate(words) if name & _IN_PHASE and not name & _QUADRATURE]
    quadrature = [i for i, name in enumerate(words) if name & _QUADRATURE and not name & _IN_PHASE]
    if 2 * len(in_phase) == 2 * len(quadrature) == n_columns:
        return [column for pair in zip(in_phase, quadrature, strict=True) for column in pair]
    return list(range(n_columns))
