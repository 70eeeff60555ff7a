"""A recording as a source of frames."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_FRAME_SAMPLES, MIN_FRAME_SAMPLES, Frame, Source
from srcnum_hw.recordings.segment import Segment

_LONGEST_DEFAULT, _SHORTEST_DEFAULT = 2**20, 2**16
_DEFAULT_OVER_ALL_CHANNELS = 6 * 2**20


class Recording(Source):
    """Frames from files. It can be iterated any number of times, and holds no file open.

    Every sample is in one frame, and no frame spans a gap or a retune. A tail of under half a
    frame joins the frame before it. If there is none, it is a frame with the flag "short".

    Attributes:
        n_samples: Per channel, in all frames together.
        span: Where its first frame starts and its last one ends, in sample periods.
    """

    def __init__(self, name: str, segments: Sequence[Segment], frame: int | None = None) -> None:
        self.name = name
        self._segments, self._frame = segments, frame
        self.n_channels = segments[0].samples.n_channels
        self.n_samples = sum(segment.n_samples for segment in segments)
        self.span = segments[0].position, segments[-1].end
        self.sample_rate_hz = segments[0].setup.sample_rate_hz

    def __iter__(self) -> Iterator[Frame]:
        return (piece.read() for piece in self.pieces())

    def close(self) -> None:
        """There is nothing to release."""

    def pieces(self) -> Iterator[Segment]:
        """The frames, not yet read. Each pickles, and its `read` gives the frame."""
        for segment in self._segments:
            size = self._frame or segment.setup.frame_samples or self._default_frame()
            size = max(size, MIN_FRAME_SAMPLES)
            if 2 * segment.n_samples < size and len(self._segments) > 1:
                flags = (*segment.setup.flags, "short")
                segment = replace(segment, setup=replace(segment.setup, flags=flags))
            start = 0
            while rest := segment.n_samples - start:
                is_last = rest < max(1.5 * size, size + MIN_FRAME_SAMPLES)
                count = rest if is_last else size
                if count > MAX_FRAME_SAMPLES:
                    count //= 2
                yield segment.window(start, count)
                start += count

    def _default_frame(self) -> int:
        """A Kraken's frame, halved while it lasts over a second or takes much more memory."""
        size = _LONGEST_DEFAULT
        most = min(self.sample_rate_hz or size, _DEFAULT_OVER_ALL_CHANNELS / self.n_channels)
        while size > max(most, _SHORTEST_DEFAULT):
            size //= 2
        return size


def excerpt(
    segments: Sequence[Segment], start_s: float, duration_s: float | None, whole_frames: bool
) -> list[Segment]:
    """The samples from `start_s` on. With `whole_frames`, no stored frame is cut."""
    rate_hz = segments[0].setup.sample_rate_hz
    if not rate_hz:
        raise InputError("--start and --duration need the sample rate. Give it with --rate.")
    stop_s = math.inf if duration_s is None else start_s + duration_s
    kept = []
    for segment in segments:
        step = (whole_frames and segment.setup.frame_samples) or 1
        first, last = (
            round(min(max(time_s * rate_hz - segment.position, 0), segment.n_samples))
            for time_s in (start_s, stop_s)
        )
        if last - first >= MIN_FRAME_SAMPLES:
            first, last = first // step * step, min(-(-last // step) * step, segment.n_samples)
            kept.append(segment.window(first, last - first))
    if not kept:
        raise InputError(
            f"There are no samples in the time asked for: the recording runs from "
            f"{segments[0].position / rate_hz:g} to {segments[-1].end / rate_hz:g} s. "
            "Change --start or --duration."
        )
    return kept
