"""Heimdall's recorder: a file for each frame as it is sent, followed by zeros."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from srcnum_hw.devices.kraken.heimdall_format import HEADER_BYTES, SYNC_WORD, FrameType, Header
from srcnum_hw.errors import InputError
from srcnum_hw.recordings.samples import SideBySide, Stored
from srcnum_hw.recordings.segment import REFERENCE, Hints, Segment, Setup, Take, Track
from srcnum_hw.recordings.storage import Extent
from srcnum_hw.sample_format import FLOAT32

_log = logging.getLogger(__name__)
_PADDING_BYTES, _SAMPLE_BYTES = 262144, 8


def read(paths: Sequence[Path], hints: Hints) -> list[Take]:
    frames: list[tuple[Header, Extent]] = []
    for path in paths:
        try:
            frames += list(_frames(Extent.of(path)))
        except InputError as error:
            if not frames and path == paths[-1]:
                raise InputError(
                    f"{path} is no Heimdall recording: {error}. "
                    "Copy it again, or name its real type with --format."
                ) from error
            _log.warning("Skipped %s: %s.", path, error)
    return [[Track(str(paths[0]), _segments(frames))]]


def _frames(rest: Extent) -> Iterator[tuple[Header, Extent]]:
    """The headers and payloads in a file. It has several if files or a stream were joined."""
    while True:
        header = Header.parse(rest.part(0, HEADER_BYTES).read())
        yield header, rest.part(HEADER_BYTES, header.payload_bytes)
        rest = rest.part(HEADER_BYTES + header.payload_bytes)
        if not _starts_frame(rest):
            rest = rest.part(_PADDING_BYTES)
        if not _starts_frame(rest):
            return


def _starts_frame(extent: Extent) -> bool:
    return extent.size >= HEADER_BYTES and extent.part(0, len(SYNC_WORD)).read() == SYNC_WORD


def _segments(frames: list[tuple[Header, Extent]]) -> list[Segment]:
    """Time counts from the first countable frame."""
    segments: list[Segment] = []
    last: Header | None = None
    end = 0
    for header, payload in frames:
        segment = _segment(header, payload)
        if not segment.setup.unusable:
            if last and header.sample_rate_hz != last.sample_rate_hz:
                raise InputError("The frames differ in sample rate. Give the files of one series.")
            after_gap = last is not None and (
                header.index != (last.index + 1) % 2**32 or bool(segments[-1].setup.unusable)
            )
            if last and after_gap:
                elapsed = (header.time_ms - last.time_ms) * header.sample_rate_hz // 1000
                end += max(elapsed - header.n_samples, 0)
            segment = replace(segment, position=end, after_gap=after_gap)
            last, end = header, end + header.n_samples
        segments.append(segment)
    return segments


def _segment(header: Header, payload: Extent) -> Segment:
    # Channel follows channel, so a file that is cut short lacks only the end of the last one.
    missing = -((payload.size - header.payload_bytes) // _SAMPLE_BYTES)
    n_samples = max(header.n_samples - missing, 0)
    channels = [
        payload.part(_SAMPLE_BYTES * header.n_samples * channel).array((n_samples,), "<c8")
        for channel in range(header.n_channels)
    ]
    setup = Setup(
        header.sample_rate_hz,
        header.center_hz or None,
        header.gain_db,
        phase_aligned=header.countable,
        frame_samples=header.n_samples,
        flags=("clipping",) if header.overdriven else (),
        unusable="cut short" if header.n_samples and not n_samples else _unusable(header),
    )
    return Segment(SideBySide([Stored.of(array, "n", FLOAT32) for array in channels]), setup)


def _unusable(header: Header) -> str | None:
    if header.countable:
        return None
    if not header.n_samples:
        return "dummy"
    return REFERENCE if header.frame_type == FrameType.CALIBRATION else "not synchronised"
