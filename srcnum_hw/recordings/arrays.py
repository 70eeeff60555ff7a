"""Finds the samples among a file's arrays, and which axis is which."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS
from srcnum_hw.recordings.names import natural_key, without_numbers
from srcnum_hw.recordings.samples import SideBySide, Stored, usual_format
from srcnum_hw.recordings.segment import Hints, Segment, Setup
from srcnum_hw.recordings.storage import StoredArray, check_loadable

_log = logging.getLogger(__name__)
_NEAR_SQUARE = 1.5
# A variable is taken for the samples if it is this many times as long as any other.
_CLEAR_LEAD = 4
_RATE_NAMES = {"fs", "samplerate", "samprate", "samplingrate", "sampleratehz", "fshz"}
_CENTER_NAMES = {"fc", "centerfreq", "centrefreq", "centerfrequency", "centerhz", "fchz", "rxlo"}


def from_array(name: str, array: StoredArray, hints: Hints) -> Segment:
    """The samples in one array. `name` stands for it in messages."""
    if array.dtype.kind not in "iufc":
        raise InputError(f"{name} holds {array.dtype}, not numbers. Save the samples as complex.")
    if not array.shape or 0 in array.shape:
        raise InputError(f"{name} holds no samples: its shape is {array.shape}. Save it again.")
    axes = _axes(name, array, hints)
    samples = Stored.of(array, axes, usual_format(array.dtype))
    if "f" not in axes:
        return Segment(samples)
    size = samples.frame_samples
    _log.info("Reading %s as %d frames of %d samples.", name, samples.n_samples // size, size)
    return Segment(samples, Setup(frame_samples=size))


def from_variables(path: Path, arrays: Mapping[str, StoredArray], hints: Hints) -> Segment:
    """The samples among numeric arrays: one of them, or a numbered vector for each channel."""
    names = _choose(path, arrays, hints)
    if len(arrays) > len(names):
        _log.info("Reading %s from %s.", ", ".join(names), path)
    if len(names) == 1:
        segment = from_array(f"{names[0]} in {path}", arrays[names[0]], hints)
    else:
        segment = _from_vectors(path, [arrays[name] for name in names])
    setup = Setup(
        _stated_hz(arrays, _RATE_NAMES),
        _stated_hz(arrays, _CENTER_NAMES),
        frame_samples=segment.setup.frame_samples,
    )
    return Segment(segment.samples, setup)


def _axes(name: str, array: StoredArray, hints: Hints) -> str:
    shape, pairs, per_channel = array.shape, "", 1
    if array.dtype.kind != "c":
        if shape[-1] == 2 and (len(shape) > 2 or hints.channels in (None, 1)):
            shape, pairs = shape[:-1], "p"
        elif hints.channels and len(shape) > 1:
            per_channel = 2
        else:
            raise InputError(
                f"{name} holds real numbers of shape {shape}. Save complex samples, or give "
                "--channels if one axis runs I1, Q1, I2, Q2 and so on."
            )
    if not 1 <= len(shape) <= 3:
        raise InputError(
            f"{name} has the shape {array.shape}. Save it as (channels, samples) or "
            "(frames, channels, samples)."
        )
    if len(shape) == 1:
        return "n" + pairs
    channel = _channel_axis(name, shape, hints.channels and per_channel * hints.channels)
    others = [axis for axis in range(len(shape)) if axis != channel]
    sample = max(
        others,
        key=lambda axis: (
            shape[axis] == hints.frame,
            # NumPy's users put the frames first, and MATLAB's put them last.
            hints.format != "mat" and axis == 2 and shape[axis] > shape[channel],
            shape[axis],
        ),
    )
    letters = {channel: "m", sample: "n"}
    return "".join(letters.get(axis, "f") for axis in range(len(shape))) + pairs


def _channel_axis(name: str, shape: tuple[int, ...], stated: int | None) -> int:
    preferred = [1, 2, 0] if len(shape) == 3 else [0, 1]
    if stated in shape:
        return next(axis for axis in preferred if shape[axis] == stated)
    fitting = [axis for axis in preferred if shape[axis] <= MAX_CHANNELS]
    if len(shape) == 3:
        fitting = [axis for axis in fitting if shape[axis] > 1]
        if fitting[:1] == [1] and shape[2] > MAX_CHANNELS:
            return 1
    elif 1 in shape:
        return shape.index(1)
    if not fitting or (stated or 1) > 1:
        raise InputError(
            f"{name} has the shape {shape}, with no axis for "
            f"{'the --channels given' if stated else f'2 to {MAX_CHANNELS} channels'}. "
            "Save it as (channels, samples)."
        )
    if len(fitting) > 1 or max(shape) < _NEAR_SQUARE * shape[fitting[0]]:
        raise InputError(
            f"{name} has the shape {shape}, which does not show which axis holds the channels. "
            "Give their number with --channels."
        )
    return fitting[0]


def _choose(path: Path, arrays: Mapping[str, StoredArray], hints: Hints) -> list[str]:
    found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items()) or "none"
    if hints.variable is not None:
        names = [name.strip() for name in hints.variable.split(",")]
        if all(name in arrays for name in names) and (
            len(names) == 1 or all(_is_vector(arrays[name]) for name in names)
        ):
            return names
        raise InputError(
            f"{path} has no array {hints.variable}. Give --variable one array, or a list of "
            f"vectors, from: {found}."
        )
    groups = defaultdict(list)
    for name in sorted(arrays, key=natural_key):
        if max(arrays[name].shape, default=0) > 1:
            groups[(without_numbers(name),) if _is_vector(arrays[name]) else name].append(name)

    def rank(names: list[str]) -> tuple[int, bool, bool]:
        array = arrays[names[0]]
        is_iq = array.dtype.kind == "c" or array.shape[2:][-1:] == (2,) or "voltage" in names[0]
        return max(array.shape), is_iq, len(names) > 1 or not _is_vector(array)

    # Time axes, labels and a transmitted waveform are real or single vectors, however long.
    longest = max((rank(names)[0] for names in groups.values()), default=0)
    long = [names for names in groups.values() if rank(names)[0] * _CLEAR_LEAD > longest]
    likely = [names for names in groups.values() if all(rank(names)[1:])]
    best = [names for names in likely if names in long] or long
    if len(best) != 1 or (len(best[0]) > 1 and not rank(best[0])[1]):
        raise InputError(
            f"{path} does not show which variable holds the samples. Its numeric arrays are: "
            f"{found}. Save the samples as one complex array, or name it with --variable."
        )
    return best[0]


def _is_vector(array: StoredArray) -> bool:
    return len(array.shape) in (1, 2) and sum(size > 1 for size in array.shape) == 1


def _from_vectors(path: Path, vectors: list[StoredArray]) -> Segment:
    """A complex vector for each channel, or real ones in the order I1, Q1, I2, Q2."""
    n_samples = min(max(vector.shape) for vector in vectors)
    if any(max(vector.shape) > n_samples for vector in vectors):
        _log.info("The channels differ in length. Reading the first %d samples.", n_samples)
    kinds = {vector.dtype.kind == "c" for vector in vectors}
    if kinds == {True}:
        channels = [from_array(str(path), vector, Hints()).samples for vector in vectors]
        return Segment(SideBySide([channel.window(0, n_samples) for channel in channels]))
    if len(kinds) > 1 or len(vectors) % 2:
        raise InputError(f"The vectors in {path} do not pair up as I and Q. Check --variable.")
    check_loadable(path, 8 * n_samples * len(vectors), "Save the samples as one complex array.")
    rows = np.stack([v[(slice(n_samples),) * len(v.shape)].ravel() for v in vectors])
    return Segment(Stored.of(rows, "mn", usual_format(rows.dtype)))


def _stated_hz(arrays: Mapping[str, StoredArray], names: set[str]) -> float | None:
    for name, array in arrays.items():
        is_number = set(array.shape) <= {1} and array.dtype.kind in "iuf"
        if is_number and name.lower().replace("_", "") in names:
            value_hz = float(array[(slice(None),) * len(array.shape)].item())
            # A smaller number is in some other unit, which the file does not name.
            if 1e4 <= value_hz <= 1e12:
                return value_hz
    return None
