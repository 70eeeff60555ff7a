"""What one metadata file says about its samples: core, `spatial` and our own `srcnum` keys."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS, MAX_FRAME_SAMPLES
from srcnum_hw.geometry import Array
from srcnum_hw.recordings.combining import samples_lost
from srcnum_hw.recordings.datatypes import parse_datatype
from srcnum_hw.recordings.formats.sigmf.fields import Fields
from srcnum_hw.recordings.samples import Samples, Stored, usual_format
from srcnum_hw.recordings.segment import REFERENCE, Segment, Setup
from srcnum_hw.recordings.storage import Extent

FORMAT_VERSION = 1
_FLAG = re.compile(r"\w[\w-]*")
_MOST_SAMPLES_LOST = 2**50


def is_ours(document: Fields) -> bool:
    """Whether `record` wrote it. Then its times and gaps are stated, not worked out."""
    version = document.child("global").integer("srcnum:format_version")
    if version is not None and version > FORMAT_VERSION:
        raise InputError(f"{document.name} was made by a newer srcnum-hw. Upgrade to read it.")
    return version is not None


def read_segments(document: Fields, data: Extent) -> list[Segment]:
    """A segment for each capture that has samples in `data`, at its index in the whole stream."""
    top, ours = document.child("global"), is_ours(document)
    calibrations = [_calibration(fields) for fields in top.children("srcnum:calibrations")]
    plain = Setup(top.number("core:sample_rate", 1e-3, 1e12))
    segments: list[Segment] = []
    stamped: Segment | None = None
    for capture, samples in _captured_samples(document, data):
        last = segments[-1] if segments else None
        setup = _setup(capture, plain if ours or last is None else last.setup)
        segment = Segment(samples, setup, last.end if last else top.integer("core:offset") or 0)
        if ours:
            segment = _as_recorded(segment, capture, calibrations)
        else:
            segment = _placed(segment, capture, stamped, is_first=last is None)
            stamped = stamped if segment.clock_s is None else segment
        segments.append(segment)
    if not segments:
        raise InputError(f"The data file of {document.name} holds no samples. Record it again.")
    return segments


def _captured_samples(document: Fields, data: Extent) -> Iterator[tuple[Fields, Samples]]:
    top = document.child("global")
    name = top.get("core:datatype", str)
    if name is None or (dtype := parse_datatype(name)) is None:
        raise top.error(f"core:datatype must be a complex type such as cf32_le, not {name!r:.40}")
    usual = usual_format(dtype)
    zero = top.number("srcnum:zero")
    sample_format = replace(
        usual,
        zero=usual.zero if zero is None else zero,
        full_scale=top.number("srcnum:full_scale", 1e-15) or usual.full_scale,
    )
    n_channels = top.integer("core:num_channels", 1, MAX_CHANNELS) or 1
    data = data.part(0, max(data.size - (top.integer("core:trailing_bytes") or 0), 0))
    captures, starts = _captures_in_order(document)
    for capture, start, stop in zip(captures, starts, [*starts[1:], None], strict=True):
        data = data.part(capture.integer("core:header_bytes") or 0)
        array = data.array((data.size if stop is None else stop - start, n_channels, 2), dtype)
        if array.shape[0]:
            yield capture, Stored.of(array, "nmp", sample_format)
        if stop is not None:
            data = data.part((stop - start) * n_channels * 2 * dtype.itemsize)


def _captures_in_order(document: Fields) -> tuple[list[Fields], list[int]]:
    """The captures and their first samples in the file, with a blank one for any lead-in."""
    captures = document.children("captures")
    starts = [capture.integer("core:sample_start") or 0 for capture in captures]
    if starts != sorted(starts):
        raise document.error("the captures are not in order of core:sample_start")
    offset = document.child("global").integer("core:offset") or 0
    # Indices should count from core:offset, but some writers count from 0 all the same.
    if starts and starts[0] >= offset:
        starts = [start - offset for start in starts]
    if not starts or starts[0]:
        return [Fields({}, document.name), *captures], [0, *starts]
    return captures, starts


def _setup(capture: Fields, last: Setup) -> Setup:
    """What a capture leaves unsaid is as it was in the last one."""
    phase_deg = capture.number("spatial:phase_offset")
    is_reference = capture.values.get("spatial:calibration") is not None
    return Setup(
        last.sample_rate_hz,
        capture.number("core:frequency", -1e12, 1e12) or last.center_hz,
        array=_geometry(capture) or last.array,
        phases_deg=last.phases_deg if phase_deg is None else (phase_deg,),
        unusable=REFERENCE if is_reference else None,
    )


def _geometry(capture: Fields) -> Array | None:
    points = []
    for element in capture.children("spatial:element_geometry"):
        match element.values.get("point"):
            case [int(x) | float(x), int(y) | float(y), *_] if abs(x) < 1e6 and abs(y) < 1e6:
                points.append((x, y))
            case None:
                return None
            case _:
                raise capture.error("each point of the geometry must be [x, y, z] in metres")
    return Array.from_points(points) if points else None


def _placed(segment: Segment, capture: Fields, stamped: Segment | None, is_first: bool) -> Segment:
    """Move `segment` past lost samples. `stamped` is the last one whose time of day is known."""
    index, clock_s = capture.integer("core:global_index"), _clock_s(capture)
    rate_hz, lost = segment.setup.sample_rate_hz, 0
    if index is not None:
        if is_first:
            return replace(segment, position=index, clock_s=clock_s)
        lost = index - round(segment.position)
    elif rate_hz and clock_s is not None and stamped and stamped.clock_s is not None:
        lost = samples_lost(clock_s - stamped.clock_s, segment.position - stamped.position, rate_hz)
        # A time in whole seconds may be up to one off.
        if clock_s % 1 == stamped.clock_s % 1 == 0 and abs(lost) < rate_hz:
            lost = 0
    position = segment.position + (lost if 0 < lost < _MOST_SAMPLES_LOST else 0)
    return replace(segment, position=position, after_gap=lost != 0, clock_s=clock_s)


def _clock_s(capture: Fields) -> float | None:
    try:
        moment = datetime.fromisoformat(str(capture.values.get("core:datetime")))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _as_recorded(segment: Segment, capture: Fields, calibrations: list[Calibration]) -> Segment:
    """Add what `SigmfWriter` noted about the frames."""
    flags = capture.items("srcnum:flags", str)
    if not all(_FLAG.fullmatch(flag) for flag in flags):
        raise capture.error("each of srcnum:flags must be a word")
    choice = capture.integer("srcnum:calibration", 0, len(calibrations) - 1)
    setup = replace(
        segment.setup,
        gain_db=capture.number("srcnum:gain_db"),
        phase_aligned=bool(capture.get("srcnum:phase_aligned", bool)),
        calibration=None if choice is None else calibrations[choice],
        frame_samples=capture.integer("srcnum:frame_samples", 1, MAX_FRAME_SAMPLES),
        flags=tuple(flags),
    )
    if setup.calibration and setup.calibration.n_channels != segment.samples.n_channels:
        raise capture.error("the calibration is for another number of channels")
    time_s, index = capture.number("srcnum:time_s"), capture.integer("core:global_index")
    position = segment.position if index is None else index
    if time_s is not None and setup.sample_rate_hz:
        position = time_s * setup.sample_rate_hz
    return Segment(segment.samples, setup, position, "gap" in flags, _clock_s(capture))


def _calibration(fields: Fields) -> Calibration:
    try:
        return Calibration.from_dict(fields.values)
    except InputError as error:
        raise fields.error(f"a calibration is damaged ({error})") from error
