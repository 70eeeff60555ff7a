"""What the judge network is told about each island.

Three things mark a candidate as the receiver's or another transmitter's work: the shape of its
eigenvalues, a waveform that follows a stronger one, and a spatial signature that a stronger
candidate already has.
"""

import numpy as np

from srcnum_hw.counting.covariance import decibels, weighted_means
from srcnum_hw.counting.dependence import dependence
from srcnum_hw.counting.islands import Islands, saddles
from srcnum_hw.counting.rivalry import Probe, rivalry
from srcnum_hw.counting.survey import Survey
from srcnum_hw.estimators import NAMES
from srcnum_hw.estimators.features import compress
from srcnum_hw.types import Integers, Real

_CORE_DB = 6.0


def island_features(view: Survey, islands: Islands, support: Real, heights: Real) -> Real:
    """The judge's input (islands, features).

    Args:
        support: (groups, M, bins), how firmly each estimator fills each level, from 0 to 1.
        heights: (M, bins), from `heights_db`.
    """
    n_bins, rows = view.levelled.n_bins, np.arange(len(islands))
    cover, curves = islands.cover(n_bins), heights[islands.level]
    strength_db = curves[rows, islands.peak]
    core = cover & (curves > strength_db[:, None] - _CORE_DB)
    near = cover & (np.abs(np.arange(n_bins) - islands.peak[:, None]) <= 2)
    values, vectors = np.linalg.eigh(weighted_means(view.levelled.white, np.vstack([near, core])))
    values_db, vectors = decibels(values[:, ::-1]), vectors[: len(rows), :, ::-1]
    # The estimators mostly agree, so most islands have a twin whose samples are the same.
    keys = (islands.level * n_bins + islands.peak) * 9 + near.argmax(axis=1) - islands.peak + 2
    _, firsts, twins = np.unique(
        keys * 6 + near.sum(axis=1), return_index=True, return_inverse=True
    )
    waveforms, envelope = (
        part[twins] for part in dependence(view, islands[firsts], vectors[firsts])
    )
    core_low, core_high = core.argmax(axis=1), n_bins - core[:, ::-1].argmax(axis=1)
    probe = Probe(strength_db, core_low, core_high, vectors, envelope)

    views_db = [view.fine_db, view.wide_db, view.unique_db, view.correlation_db]
    spectra_db = [*(each[islands.peak] for each in views_db), *np.split(values_db, 2)]
    passes_db, distances = saddles(curves, islands.peak)
    firmness = support[islands.group, islands.level] * cover
    widths = islands.high - islands.low
    loudest = np.where(cover, heights[0], -np.inf).argmax(axis=1)
    offsets = np.abs(islands.peak / n_bins - 0.5)
    columns = [
        islands.group[:, None] == np.arange(len(NAMES)),
        islands.level[:, None] == np.arange(4),
        islands.level[:, None] == view.levelled.n_channels - np.arange(1, 4),
        islands.further,
        np.log([widths, core.sum(axis=1), core_high - core_low, distances]).T,
        widths / n_bins,
        offsets,
        np.exp(-n_bins / 2 * np.array([offsets, 0.5 - offsets])).T,
        np.log(1.0001 - firmness.max(axis=1)),
        firmness.sum(axis=1) / widths,
        np.log1p((firmness > 0.9).sum(axis=1)),
        _shape(np.stack(spectra_db, axis=1), islands.level),
        compress(strength_db - passes_db),
        compress(heights[0, loudest] - heights[0, islands.peak]),
        compress(strength_db - curves[rows, loudest]),
        np.clip(view.ghosts_db[islands.peak] - strength_db[:, None], -10, 50) / 10,
        (np.abs(vectors[rows, :, islands.level]) ** 2).max(axis=1),
        waveforms,
        *rivalry(view, islands, probe),
        np.broadcast_to(view.context, (len(rows), view.context.size)),
    ]
    return np.column_stack(columns).astype(np.float32)


def _shape(spectra_db: Real, level: Integers) -> Real:
    """An eigenvalue against the floor and its neighbours, in each of (islands, views, M)."""
    last = spectra_db.shape[-1] - 1
    picks = np.clip(level[:, None] + [0, -last, -1, 1, 2, last], 0, last)
    picked = np.take_along_axis(spectra_db, picks[:, None], axis=-1)
    own, others = picked[..., :1], picked[..., 1:]
    parts = [compress(own), (others[..., :1] - own) / 10, compress(others[..., 1:] - own)]
    return np.concatenate(parts, axis=-1).reshape(len(level), -1)
