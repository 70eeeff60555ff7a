"""Headerless I and Q: all channels interleaved in one file, or a file for each channel."""

from collections.abc import Sequence
from pathlib import Path

from srcnum_hw.errors import InputError
from srcnum_hw.recordings.datatypes import parse_datatype
from srcnum_hw.recordings.names import CONTAINERS, RAW_TYPES, format_by_suffix
from srcnum_hw.recordings.samples import Stored, usual_format
from srcnum_hw.recordings.segment import Hints, Segment, Take, Track
from srcnum_hw.recordings.storage import Extent

_GNU_RADIO_HEADER_BYTES = 149


def read(paths: Sequence[Path], hints: Hints) -> list[Take]:
    dtype = parse_datatype(format_by_suffix(f".{hints.format}") or str(hints.format))
    if dtype is None:
        raise InputError(
            f"{hints.format!r} is not a format. Give --format one of: "
            f"{', '.join([*RAW_TYPES, *CONTAINERS])}, or a SigMF type such as ci16_be."
        )
    n_channels = 1 if paths[1:] else hints.channels
    if n_channels is None:
        raise InputError(
            f"{paths[0]} does not say how many channels it holds. Give --channels if they are "
            "interleaved. If it is one channel, name the other channels' files too."
        )
    tracks = []
    for path in paths:
        extent = Extent.of(path)
        if b"rx_rate" in extent.part(0, _GNU_RADIO_HEADER_BYTES).read():
            raise InputError(
                f"{path} has GNU Radio's headers among its samples. Record with a File Sink, or "
                "set the File Meta Sink to detached headers."
            )
        array = extent.array((extent.size, n_channels, 2), dtype)
        tracks.append(Track(str(path), [Segment(Stored.of(array, "nmp", usual_format(dtype)))]))
    return [tracks]
