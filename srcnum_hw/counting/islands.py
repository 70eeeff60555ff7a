"""Candidate transmitters, from the number of sources in each bin.

Draw that number against frequency. Every step up is one more transmitter, so each stretch in which
it stays at k or more (an island at level k) is a candidate. Two transmitters that share a bearing
and are joined by their splatter make no step, so each further peak of an island at the lowest level
is a candidate too.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from srcnum_hw.types import Integers, Mask, Real

_MOST_ISLANDS = 64
_LEAST_PROMINENCE_DB = 7.0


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


def find_islands(occupied: Mask, heights: Real) -> Islands:
    """The candidates in `occupied` (groups, M, bins), which is true where a level is filled."""
    n_bins = occupied.shape[-1]
    edges = np.diff(occupied, axis=-1, prepend=False, append=False)
    group, level, place = np.nonzero(edges)
    group, level, low, high = group[::2], level[::2], place[::2], place[1::2]
    bins = np.arange(n_bins)
    inside = (bins >= low[:, None]) & (bins < high[:, None])
    peak = np.where(inside, heights[level], -np.inf).argmax(axis=1)

    tops, starts, stops = _prominent_peaks(heights[0])
    hosts, found = np.nonzero(inside[:, tops] & (level == 0)[:, None] & (peak[:, None] != tops))
    islands = Islands(
        np.r_[group, group[hosts]],
        np.r_[level, level[hosts]],
        np.r_[low, np.maximum(starts[found], low[hosts])],
        np.r_[high, np.minimum(stops[found], high[hosts])],
        np.r_[peak, tops[found]],
        np.arange(len(group) + len(hosts)) >= len(group),
    )
    strength = heights[islands.level, islands.peak]
    order = np.lexsort((-strength, islands.further, islands.group))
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


def _prominent_peaks(curve: Real) -> tuple[Integers, Integers, Integers]:
    """Peaks that stand well over their saddles, with the first and the stop bin of each."""
    padded = np.r_[-np.inf, curve, -np.inf]
    tall = curve > curve.min() + _LEAST_PROMINENCE_DB
    peaks = np.flatnonzero(tall & (curve > padded[:-2]) & (curve >= padded[2:]))
    passes, _ = saddles(np.broadcast_to(curve, (peaks.size, curve.size)), peaks)
    prominent = curve[peaks] - passes > _LEAST_PROMINENCE_DB
    peaks, bins = peaks[prominent], np.arange(curve.size)
    sunk = curve <= passes[prominent, None]
    starts = np.where(sunk & (bins < peaks[:, None]), bins, -1).max(axis=1) + 1
    stops = np.where(sunk & (bins > peaks[:, None]), bins, curve.size).min(axis=1)
    return peaks, starts, stops
