"""Counts many frames in one call, for Monte Carlo work."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from srcnum_hw.counting.cell import path_cell, sample_covariances, snapshot_cell
from srcnum_hw.counting.counter import Counter, count
from srcnum_hw.counting.covariance import choose_n_bins, diagonals
from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame, as_samples, check_shape
from srcnum_hw.types import Integers
from srcnum_hw.units import parse_positive_hz

_SCENES_AT_A_TIME = 256


def count_batch(
    iq: ArrayLike,
    sample_rate: float | str | None = None,
    *,
    freq: float | str | None = None,
    **options: Any,
) -> Integers:
    """The counts (scenes,) that `count` gives for each of (scenes, channels, samples).

    Frames that are too short for bins are counted together, which is many times faster.
    """
    scenes, counter = as_samples(iq), Counter(**options)
    if scenes.ndim != 3 or not len(scenes):
        raise InputError(f"Give (scenes, channels, samples), not the shape {scenes.shape}.")
    check_shape(scenes.shape[1:])
    _, n_channels, n_samples = scenes.shape
    counts = np.full(len(scenes), -1)
    plain = counter.calibration is None and counter.band_hz is None
    if plain and choose_n_bins(n_channels, n_samples) == 1:
        first = Frame(scenes[0], center_hz=None if freq is None else parse_positive_hz(freq))
        setup, every = counter.setup(first), np.arange(n_channels)
        line = setup.line(every, first.center_hz) if counter.coherent else None
        for start in range(0, len(scenes), _SCENES_AT_A_TIME):
            with np.errstate(invalid="ignore"):
                covariances = sample_covariances(scenes[start : start + _SCENES_AT_A_TIME])
                powers = np.sort(diagonals(covariances), axis=1)
                # Dead, duplicate and broken channels need the checks that `count` makes.
                healthy = (np.diff(powers, axis=1, prepend=0) > 0).all(axis=1)
            covariances = covariances[healthy]
            found = snapshot_cell(covariances, n_samples - 1).count(
                counter.estimator, counter.models
            )
            if line is not None:
                cell = path_cell(
                    covariances, np.eye(n_channels, dtype=complex), line, n_samples - 1
                )
                found = np.maximum(
                    found, cell.count(counter.estimator, counter.models) * (found > 0)
                )
            counts[start + np.flatnonzero(healthy)] = found
    for index in np.flatnonzero(counts < 0):
        counts[index] = count(scenes[index], sample_rate, freq=freq, **options).count
    return counts
