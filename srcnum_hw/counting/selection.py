"""Limits a count to a chosen band. A signal that reaches across it counts, and a skirt does not."""

import math
from dataclasses import replace

import numpy as np

from srcnum_hw.counting.bands import TONE_DB, Span, find_spans
from srcnum_hw.counting.islands import Islands
from srcnum_hw.types import Real

# An upper level's peak this near an edge may be a neighbour's overlap, smeared by the window.
_EDGE_BINS = 3
# A skirt falls by more than this over the outer quarter of the band.
_FALL_DB = 4.0


def spans_within(
    islands: Islands, counted: Islands, copies: Islands, heights: Real, limits: tuple[float, float]
) -> list[Span]:
    """What `find_spans` gives between two places in bins."""
    low, high = limits
    # A band may be so narrow that no bin is centred in it.
    first = min(math.ceil(low), round((low + high) / 2), heights.shape[1] - 1)
    stop = max(min(math.floor(high) + 1, heights.shape[1]), first + 1)

    def peaking_inside(some: Islands) -> Islands:
        return _cut(some[(some.peak >= first) & (some.peak < stop)], first, stop)

    present = _cut(_present(counted, heights, first, stop), first, stop)
    copies = peaking_inside(copies)
    if len(counted) and not len(present):
        # One tone of a transmitter may be here, while the one that was counted is not.
        least_db = heights[counted.level, counted.peak].max() - TONE_DB
        present = copies[np.flatnonzero(heights[copies.level, copies.peak] > least_db)[:1]]
    spans = find_spans(peaking_inside(islands), present, copies, heights)
    return [
        replace(s, low=min(max(s.low, low), high), high=max(min(s.high, high), low)) for s in spans
    ]


def _present(counted: Islands, heights: Real, first: int, stop: int) -> Islands:
    """The islands that stand for a transmitter in bins `first` to `stop` - 1, peaking there."""
    bins, margin = np.arange(heights.shape[1]), round((stop - first) / 4 - 0.01)
    cover = counted.cover(bins.size) & (bins >= first) & (bins < stop)
    curves = np.where(cover, heights[counted.level], -np.inf)
    middle = np.where((bins >= first + margin) & (bins < stop - margin), curves, -np.inf)
    # The span's own edges have no neighbours beyond them.
    depths = np.minimum(
        counted.peak - first if first else bins.size,
        stop - 1 - counted.peak if stop < bins.size else bins.size,
    )
    has_own_peak = depths >= _EDGE_BINS * (counted.level > 0)
    holds = has_own_peak | (middle.max(axis=1) > curves.max(axis=1) - _FALL_DB)
    inside = holds & (depths >= 0)
    # A neighbour's island also runs under any transmitter that has a peak of its own here.
    displaced = (cover[:, counted.peak] & (counted.level[:, None] == counted.level) & inside).any(1)
    peaks = np.where(inside, counted.peak, middle.argmax(axis=1))
    return replace(counted, peak=peaks)[inside | (holds & ~displaced)]


def _cut(islands: Islands, first: int, stop: int) -> Islands:
    return replace(islands, low=np.maximum(islands.low, first), high=np.minimum(islands.high, stop))
