"""Gathers one estimator's transmitters into bands."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from srcnum_hw.counting.islands import Islands
from srcnum_hw.types import Real

# A copy this close to a transmitter's strength is one of its tones, and belongs in its band.
TONE_DB = 8.0
# A neighbour's splatter passes through a band at about the height of the valley between them.
_OVER_VALLEY_DB = 5.0
_OUTSIDE_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Span:
    """A band before it has units: its edges in bins, and the islands counted in it."""

    low: float
    high: float
    members: Islands

    @property
    def count(self) -> int:
        return len(self.members)

    @property
    def bins(self) -> slice:
        return slice(
            int(self.low + 0.5), max(int(self.low + 0.5) + 1, int(np.ceil(self.high + 0.5)))
        )


def find_spans(islands: Islands, counted: Islands, copies: Islands, heights: Real) -> list[Span]:
    """The bands, from the lowest up. Each counted island is in exactly one.

    Args:
        islands: All of one estimator's candidates; `counted` and `copies` are some of them.
        heights: (M, bins), the smoothed eigenvalues in dB.
    """
    if not len(counted):
        return []
    peaks = islands[islands.level == 0]
    spans = []
    for low, high in _runs(peaks, counted, copies, heights[0]):
        members = counted[(counted.peak >= low) & (counted.peak < high)]
        here = peaks[(peaks.peak >= low) & (peaks.peak < high)]
        for start, stop, owned in _pieces(low, high, members, here, heights):
            spans.append(_trimmed(start, stop, owned, heights))
    return spans


def _runs(peaks: Islands, counted: Islands, copies: Islands, curve: Real) -> list[tuple[int, int]]:
    """The occupied stretches that hold a transmitter, each joined to its detached tones."""
    occupied = peaks.cover(curve.size).any(axis=0) | counted.cover(curve.size).any(axis=0)
    runs = np.flatnonzero(np.diff(occupied, prepend=False, append=False)).reshape(-1, 2)
    held = np.unique(np.searchsorted(runs[:, 1], counted.peak, side="right"))
    tops = np.maximum.reduceat(np.where(occupied, curve, -np.inf), runs[:, 0])
    joined = runs[held]
    for run in np.unique(np.searchsorted(runs[:, 1], copies.peak, side="right")).tolist():
        if run < len(runs) and run not in held:
            gaps = np.maximum(joined[:, 0] - runs[run, 1], runs[run, 0] - joined[:, 1])
            host = gaps.argmin()
            if abs(tops[run] - tops[held[host]]) < TONE_DB and gaps[host] < curve.size / 4:
                joined[host] = (
                    min(joined[host, 0], runs[run, 0]),
                    max(joined[host, 1], runs[run, 1]),
                )
    return [(low, high) for low, high in joined.tolist()]


def _pieces(
    low: int, high: int, members: Islands, peaks: Islands, heights: Real
) -> list[tuple[int, int, Islands]]:
    """Cut a run at its valleys, if it is plain which transmitters make which of its peaks."""
    whole = [(low, high, members)]
    if len(members) < 2 or len(peaks) < 2:
        return whole
    curve, tops = heights[0], np.sort(peaks.peak)
    cuts = np.array([low, *(a + curve[a:b].argmin() for a, b in pairwise(tops)), high])
    valleys = np.r_[-np.inf, curve[cuts[1:-1]], -np.inf]
    homes = np.searchsorted(cuts[1:], members.peak, side="right")
    passing = heights[members.level, members.peak] < (
        np.maximum(valleys[homes], valleys[homes + 1]) + _OVER_VALLEY_DB
    )
    passing &= members.level > 0
    for index in np.flatnonzero(passing):
        # It marks where two transmitters overlap, so it stands for a peak that has no owner yet.
        free = (cuts[:-1] <= members.high[index] + 1) & (cuts[1:] >= members.low[index] - 1)
        free[homes[~passing]] = False
        if not free.any():
            return whole
        homes[index], passing[index] = np.where(free, curve[tops], -np.inf).argmax(), False
    owned = sorted(Counter(homes.tolist()))
    if np.delete(curve[tops], owned).max(initial=-np.inf) > curve[tops[owned]].min() - TONE_DB:
        return whole
    edges = [low, *(a + int(curve[a:b].argmin()) for a, b in pairwise(tops[owned])), high]
    pieces = []
    for home, (start, stop) in zip(owned, pairwise(edges), strict=True):
        own = members[homes == home]
        if len(own) == 1:
            own = replace(
                own,
                level=own.level * 0,
                peak=tops[[home]],
                low=own.low * 0 + start,
                high=own.low * 0 + stop,
            )
        pieces.append((start, stop, own))
    return pieces


def _trimmed(low: int, high: int, members: Islands, heights: Real) -> Span:
    """The occupied bandwidth, with strong signals cut down to the weakest so that it shows too."""
    weakest_db = heights[members.level, members.peak].min()
    powers = 10 ** (np.minimum(heights[0, low:high], weakest_db) / 10)
    floor = min(1.0, powers.min() / 2)
    shares = np.r_[0, np.cumsum(powers - floor)]
    wanted = shares[-1] * np.array([_OUTSIDE_SHARE, 1 - _OUTSIDE_SHARE])
    start, stop = np.interp(wanted, shares, np.arange(low, high + 1) - 0.5).tolist()
    return Span(max(start, 0), stop, members)
