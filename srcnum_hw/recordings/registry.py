"""Opens any recording: finds its reader, and joins its files into one source."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS, MAX_FRAME_SAMPLES, MIN_CHANNELS, MIN_FRAME_SAMPLES
from srcnum_hw.recordings.alignment import find_shifts
from srcnum_hw.recordings.combining import end_to_end, join_unbroken, side_by_side
from srcnum_hw.recordings.names import CONTAINERS, RAW_TYPES, find_files, format_by_suffix, sibling
from srcnum_hw.recordings.recording import Recording, excerpt
from srcnum_hw.recordings.segment import REFERENCE, Hints, Reader, Segment, Take, Track
from srcnum_hw.units import parse_positive_hz

_log = logging.getLogger(__name__)


def open_recording(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    format: str | None = None,
    channels: int | None = None,
    variable: str | None = None,
    rate: float | str | None = None,
    freq: float | str | None = None,
    frame: int | None = None,
    start: float | None = None,
    duration: float | None = None,
    align: bool = True,
    calibration: str | Path | Calibration | None = None,
    reference: bool = False,
) -> Recording:
    """Open a recording, to iterate over its frames.

    Args:
        paths: One file, one file for each channel, or the numbered parts of a series.
        format: A container such as "npy", or a raw type such as "cu8", if the name does not say.
        channels: How many channels there are, if the file does not say.
        variable: The array that holds the samples in a .mat or .npz file.
        rate, freq: Sample rate and centre frequency in Hz, or as text like "2.4M".
        frame: Samples per channel in each frame.
        start, duration: Read only this part, in seconds.
        align: Line up per-channel files that started at different times.
        calibration: What the frames will be counted with. Aligning leaves its delays in.
        reference: Open it to calibrate from: take the parts that are marked as calibration
            signal, if there are any, and align nothing.
    """
    _check_options(channels, frame, start, duration)
    tuning = {"sample_rate_hz": rate, "center_hz": freq}
    stated = {key: parse_positive_hz(value) for key, value in tuning.items() if value is not None}
    files = find_files([*map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)])
    takes = _read(files, Hints(format, channels, variable, frame))
    track = end_to_end(_join_channels(takes, align and not reference, calibration))
    _check_channels(track, channels)
    segments = [
        replace(segment, setup=replace(segment.setup, **stated))  # type: ignore[arg-type]
        for segment in _usable(track, reference)
    ]
    if start is not None or duration is not None:
        segments = excerpt(segments, start or 0.0, duration, whole_frames=frame is None)
    others = f" and {len(files) - 1} more" if files[1:] else ""
    return Recording(files[0].name + others, segments, frame)


def _check_options(
    channels: int | None, frame: int | None, start: float | None, duration: float | None
) -> None:
    for name, value, low, high in [
        ("channels", channels, 1, MAX_CHANNELS),
        ("frame", frame, MIN_FRAME_SAMPLES, MAX_FRAME_SAMPLES),
        ("start", start, 0, math.inf),
        ("duration", duration, 0, math.inf),
    ]:
        if value is not None and not low <= value <= high:
            raise InputError(f"--{name} cannot be {value}. Give a value from {low} to {high}.")


def _read(files: list[Path], hints: Hints) -> list[Take]:
    formats = {hints.format.strip().lower() if hints.format else _format_of(file) for file in files}
    if len(formats) > 1:
        raise InputError(
            f"The files are of different formats ({', '.join(sorted(formats))}). "
            "Give the files of one recording."
        )
    format = formats.pop()
    module = format if format in CONTAINERS else "raw"
    read: Reader = import_module(f"{__package__}.formats.{module}").read
    takes = read(files, replace(hints, format=format))
    for track in (track for take in takes for track in take):
        if not track.n_samples and not any(s.setup.unusable for s in track.segments):
            raise InputError(f"{track.name} holds no samples. Record or copy it again.")
    if all(len(take) == take[0].n_channels == 1 for take in takes):
        return [[track for (track,) in takes]]
    return takes


def _format_of(file: Path) -> str:
    if format := format_by_suffix(file.name):
        return format
    if sibling(file, f"{file.stem}.sigmf-meta"):
        return "sigmf"
    raise InputError(
        f"The name {file} does not say how its samples are stored. Give --format: "
        f"{', '.join(RAW_TYPES)} for raw samples (GNU Radio writes cf32, rtl_sdr cu8 and "
        f"iio_readdev ci16), or {', '.join(CONTAINERS)}."
    )


def _join_channels(
    takes: list[Take], align: bool, calibration: str | Path | Calibration | None
) -> list[Track]:
    tracks, left_out = [], 0
    for take in takes:
        if len(take) == 1:
            tracks += take
            continue
        shifts = [0] * len(take)
        if align and sum(track.n_channels for track in take) == len(take) <= MAX_CHANNELS:
            shifts = find_shifts(take, calibration)
            # A recorder that starts its channels together once does so every time.
            align = any(shifts)
        tracks.append(side_by_side(take, shifts))
        lengths = [t.n_samples - shift for t, shift in zip(take, shifts, strict=True)]
        left_out += max(lengths) - tracks[-1].n_samples
    if left_out:
        _log.info("Left out up to %d samples that are not in every channel's file.", left_out)
    return tracks


def _check_channels(track: Track, channels: int | None) -> None:
    if channels not in (None, 1, track.n_channels):
        raise InputError(
            f"{track.name} gives {track.n_channels} channels, but --channels says {channels}. "
            "Leave the option out, or check that every channel's file is named."
        )
    if track.n_channels < MIN_CHANNELS:
        raise InputError(
            f"{track.name} holds one channel, and counting needs at least {MIN_CHANNELS}. "
            "Name every channel's file, or record all channels of the array."
        )
    if track.n_channels > MAX_CHANNELS:
        raise InputError(
            f"{track.name} gives {track.n_channels} channels, over the limit of {MAX_CHANNELS}. "
            "Save or name fewer."
        )


def _usable(track: Track, reference: bool) -> list[Segment]:
    """The segments to count. Says what the others are."""
    has_reference = any(segment.setup.unusable == REFERENCE for segment in track.segments)
    wanted = REFERENCE if reference and has_reference else None
    skipped = Counter(
        s.setup.unusable or "data" for s in track.segments if s.setup.unusable != wanted
    )
    segments = join_unbroken([s for s in track.segments if s.setup.unusable == wanted])
    usable = [segment for segment in segments if segment.n_samples >= MIN_FRAME_SAMPLES]
    skipped.update([f"under {MIN_FRAME_SAMPLES} samples"] * (len(segments) - len(usable)))
    reasons = ", ".join(f"{number} ({reason})" for reason, number in skipped.items())
    if not usable:
        raise InputError(
            f"{track.name} holds nothing to count. Skipped frames: {reasons}. "
            "Record again, once the receiver has calibrated and is delivering data."
        )
    if skipped:
        _log.info("Skipped frames: %s.", reasons)
    return usable
