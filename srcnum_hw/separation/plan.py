"""Turns a count into the bands to filter to."""

from dataclasses import dataclass
from itertools import pairwise

from srcnum_hw.frame import Frame
from srcnum_hw.report import Band
from srcnum_hw.types import Complex

Edges = tuple[float, float]
WHOLE_SPAN = (-0.5, 0.5)
_MARGIN = 0.3


@dataclass(frozen=True, eq=False)
class Job:
    """One band to separate. Frequencies are in cycles per sample.

    Attributes:
        edges: Where its transmitters stand clear of the noise, which is where they are learnt.
        reach: What is kept, with room for their skirts.
        steering: (transmitters, channels), if their bearings are known.
    """

    edges: Edges
    reach: Edges
    count: int
    steering: Complex | None = None


def plan(bands: list[Band], frame: Frame, sources: int | None, within: Edges) -> list[Job]:
    """A job for each band. `sources` that differ from the count share one job over them all."""
    bands = sorted((band for band in bands if band.count), key=lambda band: band.edges)
    if sources not in (None, sum(band.count for band in bands)):
        # With a source on every channel there is no noise to see, and so no telling where they are.
        unseen = not bands or sources >= frame.n_channels
        edges = within if unseen else (bands[0].edges[0], bands[-1].edges[1])
        return [Job(edges, _widened(edges, within), sources or 0)]
    between = [(a.edges[1] + b.edges[0]) / 2 for a, b in pairwise(bands)]
    fences = [within[0], *between, within[1]]
    return [
        Job(band.edges, _widened(band.edges, (low, high)), band.count, _steering(band, frame))
        for band, low, high in zip(bands, fences, fences[1:], strict=False)
    ]


def joined(first: Job, second: Job) -> Job | None:
    """One job for two neighbours, the lower first, if they are near enough to be one band."""
    if first.reach[1] < second.reach[0]:
        return None
    edges, reach = (first.edges[0], second.edges[1]), (first.reach[0], second.reach[1])
    return Job(edges, reach, first.count + second.count)


def overlap(first: Edges, second: Edges) -> bool:
    """Whether two bands share any frequency."""
    return first[0] <= second[1] and second[0] <= first[1]


def _widened(edges: Edges, limits: Edges) -> Edges:
    low, high = edges
    margin = _MARGIN * (high - low)
    return min(max(low - margin, limits[0]), low), max(min(high + margin, limits[1]), high)


def _steering(band: Band, frame: Frame) -> Complex | None:
    if not band.bearings_deg or frame.array is None or frame.center_hz is None:
        return None
    return frame.array.steering(band.bearings_deg, band.center_hz or frame.center_hz)
