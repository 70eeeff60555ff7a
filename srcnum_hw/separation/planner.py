"""Counts each segment, or finds that the last count still holds."""

import numpy as np

from srcnum_hw.counting.counter import Counter
from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame
from srcnum_hw.separation.plan import WHOLE_SPAN, Edges, Job, plan
from srcnum_hw.separation.segments import Segment
from srcnum_hw.separation.spectrum import Spectrum

_MOST_REUSES = 7


class Planner:
    """Gives the bands to separate. If `thrifty`, an unchanged spectrum is seldom counted again."""

    def __init__(self, counter: Counter, sources: int | None, thrifty: bool) -> None:
        self._counter, self._sources = counter, sources
        self._most_reuses = _MOST_REUSES if thrifty else 0
        self._counted: Spectrum | None = None
        self._jobs: list[Job] = []
        self._n_reuses = 0

    def jobs(self, segment: Segment, spectrum: Spectrum) -> list[Job]:
        """The jobs for the next segment."""
        follows_on = segment.kept.start > 0 and self._n_reuses < self._most_reuses
        if follows_on and self._counted is not None and spectrum.resembles(self._counted):
            self._n_reuses += 1
            return self._jobs
        frame = segment.frame
        jobs = plan(self._counter.count(frame).bands, frame, self._sources, self._within(frame))
        if self._sources and self._counted is None and jobs[0].count > frame.n_channels:
            raise InputError(
                f"{frame.n_channels} channels cannot split {self._sources} sources that share a "
                "band. Give fewer --sources, or take one --band at a time."
            )
        self._counted, self._jobs, self._n_reuses = spectrum, jobs, 0
        return jobs

    def _within(self, frame: Frame) -> Edges:
        if self._counter.band_hz is None or not frame.sample_rate_hz:
            return WHOLE_SPAN
        center_hz, width_hz = self._counter.band_hz
        edges_hz = center_hz - (frame.center_hz or 0) + np.array([-0.5, 0.5]) * width_hz
        low, high = np.clip(edges_hz / frame.sample_rate_hz, *WHOLE_SPAN).tolist()
        return low, high
