"""Decides which columns of a table of numbers are which channel's I and Q."""

import re
from pathlib import Path

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS
from srcnum_hw.recordings.arrays import from_array
from srcnum_hw.recordings.names import in_order
from srcnum_hw.recordings.samples import Samples, Stored
from srcnum_hw.recordings.segment import Hints
from srcnum_hw.sample_format import FLOAT32
from srcnum_hw.types import Complex

# Noise keeps rising over this many rows once in 40320 columns.
_FEWEST_ROWS_OF_AN_INDEX = 8
_IN_PHASE = re.compile("(?<![a-z])(i|re|real)(?![a-z])")
_QUADRATURE = re.compile("(?<![a-z])(q|im|imag|imaginary)(?![a-z])")


def samples_of(path: Path, table: Complex, header: list[str], hints: Hints) -> Samples:
    """The samples in (rows, columns), less any columns of times or row numbers."""
    kept = np.arange(table.shape[1])
    # A table wider than that has a row for each channel.
    if len(table) >= _FEWEST_ROWS_OF_AN_INDEX and table.shape[1] <= 4 * MAX_CHANNELS:
        kept = np.flatnonzero([not _is_index(column) for column in table.T])
    with np.errstate(over="ignore"):
        numbers = table.astype(np.complex64 if np.iscomplexobj(table) else np.float32)[:, kept]
    if np.iscomplexobj(numbers):
        return from_array(str(path), numbers, hints).samples
    n_rows, n_columns = numbers.shape
    if n_columns > 2 * MAX_CHANNELS and hints.channels and n_rows == 2 * hints.channels:
        return Stored.of(numbers, "mn", FLOAT32)
    if n_columns % 2 or not 0 < n_columns <= 2 * MAX_CHANNELS:
        raise InputError(
            f"{path} has {n_columns} columns of samples, which are not the I and Q of up to "
            f"{MAX_CHANNELS} channels. Save a row for each instant: I1, Q1, I2, Q2 and so on."
        )
    order = _pair_order([header[column].strip("#% ").lower() for column in kept])
    return Stored.of(np.take(numbers, order, axis=1), "nm", FLOAT32)


def _is_index(column: Complex) -> bool:
    times = column.real[np.isfinite(column)]
    rises = (times[1:] >= times[:-1]).all() and (times[1:] > times[:-1]).any()
    return bool(rises and not column.imag.any())


def _pair_order(header: list[str]) -> list[int]:
    """The columns as I1, Q1, I2, Q2. A header such as I1, I2, Q1, Q2 overrules their order."""
    in_phase, quadrature = (
        {part.sub("", name): column for column, name in enumerate(header) if part.search(name)}
        for part in (_IN_PHASE, _QUADRATURE)
    )
    if in_phase.keys() == quadrature.keys() and 2 * len(in_phase) == len(header):
        return [part[name] for name in in_order(list(in_phase)) for part in (in_phase, quadrature)]
    return list(range(len(header)))
