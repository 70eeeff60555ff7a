"""Makes the recordings of one array agree on channel order, geometry and the origin of time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from srcnum_hw.geometry import Array
from srcnum_hw.recordings.formats.sigmf.captures import is_ours, read_segments
from srcnum_hw.recordings.formats.sigmf.fields import Fields
from srcnum_hw.recordings.segment import Segment, Take, Track
from srcnum_hw.recordings.storage import Extent


@dataclass(frozen=True)
class Stream:
    """One recording. `channel_index` is the number of its first channel in the array."""

    track: Track
    channel_index: int | None
    is_ours: bool

    @classmethod
    def read(cls, document: Fields, data: Extent) -> Self:
        track = Track(document.name, read_segments(document, data))
        index = document.child("global").integer("spatial:channel_index")
        return cls(track, index, is_ours(document))


def take_of(streams: Sequence[Stream]) -> Take:
    """The tracks of `streams`, which are the channels of one array."""
    if len({stream.channel_index for stream in streams} - {None}) == len(streams):
        streams = sorted(streams, key=lambda stream: stream.channel_index or 0)
    firsts = [stream.track.segments[0] for stream in streams]
    origin = 0 if streams[0].is_ours else max(first.position for first in firsts)
    n_channels = sum(stream.track.n_channels for stream in streams)
    # Each stream may give the whole array, or only its own elements.
    arrays = [first.setup.array for first in firsts if first.setup.array and streams[1:]]
    joined = Array(tuple(point for array in arrays for point in array.positions_m))

    def fits(array: Array | None) -> bool:
        return array is not None and n_channels == array.n_sensors == len(set(array.positions_m))

    def settled(segment: Segment) -> Segment:
        setup = replace(
            segment.setup,
            array=next(filter(fits, (segment.setup.array, joined)), None),
            # One phase for several channels says nothing about the differences between them.
            phases_deg=segment.setup.phases_deg if n_channels == len(streams) else (),
        )
        return replace(segment, setup=setup, position=segment.position - origin)

    return [Track(s.track.name, [*map(settled, s.track.segments)]) for s in streams]
