"""Cuts a stream of frames into overlapping segments, for filtering by overlap-save."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from srcnum_hw.frame import Frame

_GUARDS_IN_SEGMENT = 32


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch of unbroken samples, of which the ends are shared with its neighbours.

    Attributes:
        start: The place of its first sample in channel 0, less any samples that were lost.
        kept: The samples that this segment alone answers for.
        guard: A power of two. Within an unbroken run, segments start whole guards apart.
    """

    frame: Frame
    start: int
    kept: slice
    guard: int

    @property
    def size(self) -> int:
        """The length of its spectrum: whole guards, which keeps a mixer's phase continuous."""
        return -(-self.frame.n_samples // self.guard) * self.guard


def cut(frames: Iterable[Frame], length: int) -> Iterator[Segment]:
    """Segments of about `length` samples. None spans a gap or a retune, and no sample is left out.

    A frame's whole-sample delays are taken out, if its calibration has any.
    """
    n_gaps = start = 0

    def conditions(frame: Frame) -> object:
        nonlocal n_gaps
        n_gaps += "gap" in frame.flags
        return n_gaps, frame.n_channels, frame.sample_rate_hz, frame.center_hz, frame.gain_db

    for _, run in groupby(frames, conditions):
        for segment in _cut_run(run, length, start):
            yield segment
        start = segment.start + segment.kept.stop


def _cut_run(frames: Iterator[Frame], length: int, start: int) -> Iterator[Segment]:
    waiting: list[Frame] = []
    guard, head = _guard(length), 0
    length -= length % guard
    for frame in frames:
        if not waiting and frame.calibration:
            start += int(frame.calibration.whole_delays[0] - frame.calibration.whole_delays.min())
        waiting.append(frame)
        # The last segment takes the remainder with it, so that none is too short to learn from.
        while sum(each.n_samples for each in waiting) >= 1.5 * length + _spread(frame):
            whole = _joined(waiting)
            part = replace(whole, iq=whole.iq[:, : length + _spread(whole)])
            yield Segment(_aligned(part), start, slice(head, length - guard), guard)
            step, head = length - 2 * guard, guard
            start, waiting = start + step, [_from(whole, step)]
    rest = _aligned(_joined(waiting))
    yield Segment(rest, start, slice(head, rest.n_samples), head or _guard(rest.n_samples))


def _guard(length: int) -> int:
    return 1 << max((length // _GUARDS_IN_SEGMENT).bit_length() - 1, 0)


def _joined(frames: list[Frame]) -> Frame:
    iq = np.hstack([frame.iq for frame in frames]) if frames[1:] else frames[0].iq
    return replace(frames[-1], iq=iq, time_s=frames[0].time_s)


def _from(frame: Frame, first: int) -> Frame:
    time_s = frame.time_s
    if time_s is not None and frame.sample_rate_hz:
        time_s += first / frame.sample_rate_hz
    return replace(frame, iq=frame.iq[:, first:], time_s=time_s)


def _spread(frame: Frame) -> int:
    return int(np.ptp(frame.calibration.whole_delays)) if frame.calibration else 0


def _aligned(frame: Frame) -> Frame:
    if frame.calibration is None or not _spread(frame):
        return frame
    errors = frame.calibration
    fractions = replace(errors, delay_samples=errors.delay_samples - errors.whole_delays)
    return replace(frame, iq=errors.align(frame.iq), calibration=fractions)
