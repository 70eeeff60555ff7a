"""Candidate transmitters, from the number of sources in each bin.

Draw that number against frequency. Every step up is one more transmitter, so each stretch in which
it stays at k or more (an island at level k) is a candidate. Neighbours that are joined by their
skirts may make no step, so islands are parted at deep valleys, and an island's further peaks are
candidates too.
"""

from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np

from srcnum_hw.types import Integers, Mask, Real

_MOST_ISLANDS = 128
# How far a further peak stands over its saddle, at the lowest levels.
_PROMINENCE_DB = np.array([7.0, 5.0, 5.0])
_PARTING_DB = 14.0
_VALLEY_BINS = 3


@dataclass(frozen=True, eq=False)
class Islands:
    """Candidates, as parallel arrays. Those of one group are in order of precedence.

    Attributes:
        group: The index of the estimator that proposed it.
        level: The index of its eigenvalue, from 0.
        low, high: It covers bins low to high - 1.
        peak: The bin in which its eigenvalue is largest.
        further: It is a further peak of an island.
    """

    group: Integers
    level: Integers
    low: Integers
    high: Integers
    peak: Integers
    further: Mask

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, chosen: Mask | Integers) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def cover(self, n_bins: int) -> Mask:
        """(islands, bins): the bins of each."""
        bins = np.arange(n_bins)
        return (bins >= self.low[:, None]) & (bins < self.high[:, None])


def heights_db(fine_db: Real) -> Real:
    """Eigenvalues (bins, M) smoothed a little over frequency, as (M, bins)."""
    padded = np.concatenate([fine_db[:1], fine_db, fine_db[-1:]]).T
    return (padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]) / 4


def find_islands(occupied: Mask, fine_db: Real, heights: Real) -> Islands:
    """The candidates in `occupied` (groups, M, bins), which is true where a level is filled."""
    # The overlap of two neighbours may be one bin wide, which smoothing would hide.
    curves = np.vstack([heights[:1], fine_db.T[1 : _PROMINENCE_DB.size]])
    tops, prominence_db = _prominent_peaks(curves)
    parted = np.zeros(occupied.shape[-1], bool)
    mountains = tops.peak[(tops.level == 0) & (prominence_db > _PARTING_DB)]
    parted[[a + curves[0, a:b].argmin() for a, b in pairwise(mountains.tolist())]] = True
    joined = np.zeros_like(occupied)
    joined[..., 1:] = occupied[..., 1:] & occupied[..., :-1]
    joined &= ~(parted & occupied[:, 1:2])
    group, level, low = np.nonzero(occupied & ~joined)
    high = np.nonzero(occupied & ~np.roll(joined, -1, axis=-1))[2] + 1
    bins = np.arange(parted.size)
    inside = (bins >= low[:, None]) & (bins < high[:, None])
    peak = np.where(inside, heights[level], -np.inf).argmax(axis=1)

    holds = inside[:, tops.peak] & (level[:, None] == tops.level)
    hosts, found = np.nonzero(holds & ((peak[:, None] < tops.low) | (peak[:, None] >= tops.high)))
    islands = Islands(
        np.concatenate([group, group[hosts]]),
        np.concatenate([level, level[hosts]]),
        np.concatenate([low, np.maximum(tops.low[found], low[hosts])]),
        np.concatenate([high, np.minimum(tops.high[found], high[hosts])]),
        np.concatenate([peak, tops.peak[found]]),
        np.arange(len(group) + len(hosts)) >= len(group),
    )
    # Two neighbours show better by their own peaks than by their overlap in the valley between.
    sides = heights[0].take(islands.peak + np.array([[-_VALLEY_BINS], [_VALLEY_BINS]]), mode="clip")
    in_valley = (islands.level > 0) & (sides.min(axis=0) > heights[0, islands.peak] + 1)
    in_valley &= islands.high - islands.low <= 4 * _VALLEY_BINS
    rank = np.where(in_valley, 3, islands.further * (1 + (islands.level == 0)))
    order = np.lexsort((-heights[islands.level, islands.peak], rank, islands.group))
    groups = islands.group[order]
    return islands[order[np.arange(order.size) - np.searchsorted(groups, groups) < _MOST_ISLANDS]]


def saddles(curves: Real, peaks: Integers) -> tuple[Real, Integers]:
    """For a peak on each curve (peaks, bins): the highest pass to higher ground, and its distance.

    The highest peak has no such pass, and gets the curve's minimum and its length.
    """
    n_bins = curves.shape[1]
    rows, offsets = np.arange(len(peaks))[:, None], np.arange(n_bins) - peaks[:, None]
    higher = curves > curves[rows, peaks[:, None]]
    passes, distances = [], []
    for ahead in (offsets, -offsets):
        distance = np.where(higher & (ahead > 0), ahead, n_bins).min(axis=1, initial=n_bins)
        between = (ahead >= 0) & (ahead < distance[:, None])
        lowest = np.where(between, curves, np.inf).min(axis=1, initial=np.inf)
        passes.append(np.where(distance < n_bins, lowest, curves.min(axis=1, initial=np.inf)))
        distances.append(distance)
    return np.maximum(*passes), np.minimum(*distances)


def _prominent_peaks(curves: Real) -> tuple[Islands, Real]:
    """The peaks of curves (levels, bins) that stand well over their saddles, and by how much."""
    needed_db = _PROMINENCE_DB[: len(curves)]
    summits = curves > np.maximum(curves.min(axis=1), 0)[:, None] + needed_db[:, None]
    summits[:, 1:] &= curves[:, 1:] > curves[:, :-1]
    summits[:, :-1] &= curves[:, :-1] >= curves[:, 1:]
    level, peak = np.nonzero(summits)
    passes_db, _ = saddles(curves[level], peak)
    prominence_db = curves[level, peak] - passes_db
    prominent = prominence_db > needed_db[level]
    level, peak, bins = level[prominent], peak[prominent], np.arange(curves.shape[1])
    sunk = curves[level] <= passes_db[prominent, None]
    low = np.where(sunk & (bins < peak[:, None]), bins, -1).max(axis=1) + 1
    high = np.where(sunk & (bins > peak[:, None]), bins, bins.size).min(axis=1)
    return Islands(0 * level, level, low, high, peak, level >= 0), prominence_db[prominent]
