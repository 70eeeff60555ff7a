"""Samples that are read only when asked for. They pickle, so other processes can do the reading."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.recordings.storage import StoredArray
from srcnum_hw.sample_format import FLOAT32, SampleFormat
from srcnum_hw.types import Complex

# Converting this many samples at a time, over all channels, keeps the work in the cache.
_BLOCK_SAMPLES = 2**16


class Samples(ABC):
    """A (channels, samples) array that has not been read yet."""

    n_channels: int
    n_samples: int
    sample_format: SampleFormat

    @abstractmethod
    def window(self, start: int, count: int) -> "Samples":
        """`count` of the samples, from `start` on."""

    @abstractmethod
    def read_into(self, iq: Complex) -> None:
        """Fill `iq`, which is (n_channels, n_samples)."""

    def read(self, buffer: Complex | None = None) -> Complex:
        """The samples as complex64, in `buffer` if that has their shape."""
        shape = self.n_channels, self.n_samples
        iq = (
            buffer
            if buffer is not None and buffer.shape == shape
            else np.empty(shape, np.complex64)
        )
        self.read_into(iq)
        return iq


@dataclass(frozen=True, eq=False)
class Stored(Samples):
    """The samples in one array.

    Attributes:
        axes: A letter for each axis: "n" samples and, if present, "m" channels, "f" frames and
            "p" I and Q. In a real array without "p", axis "m" holds I1 Q1 I2 Q2 and so on.
        start: The first sample, counted through all frames.
    """

    array: StoredArray
    axes: str
    sample_format: SampleFormat
    n_channels: int
    n_samples: int
    start: int = 0

    @classmethod
    def of(cls, array: StoredArray, axes: str, sample_format: SampleFormat) -> "Stored":
        """All the samples in `array`."""
        sizes = {"f": 1, "m": 1} | dict(zip(axes, array.shape, strict=True))
        n_channels = sizes["m"] if "p" in axes or array.dtype.kind == "c" else sizes["m"] // 2
        return cls(array, axes, sample_format, n_channels, sizes["f"] * sizes["n"])

    @property
    def frame_samples(self) -> int:
        return self.array.shape[self.axes.index("n")]

    def window(self, start: int, count: int) -> Samples:
        window = replace(self, start=self.start + start, n_samples=count)
        frame, first = divmod(window.start, self.frame_samples)
        if isinstance(self.array, np.ndarray) and first + count <= self.frame_samples:
            # A view of just these samples, so that pickling does not send the whole array.
            return replace(window, array=self._fetch(frame, first, count), start=0)
        return window

    def read_into(self, iq: Complex) -> None:
        done = 0
        while done < self.n_samples:
            frame, first = divmod(self.start + done, self.frame_samples)
            count = min(self.n_samples - done, self.frame_samples - first)
            self._decode(self._arrange(self._fetch(frame, first, count)), iq[:, done:][:, :count])
            done += count

    def _fetch(self, frame: int, first: int, count: int) -> NDArray[Any]:
        parts = {"f": slice(frame, frame + 1), "n": slice(first, first + count)}
        return self.array[tuple(parts.get(axis, slice(None)) for axis in self.axes)]

    def _arrange(self, numbers: NDArray[Any]) -> NDArray[Any]:
        """One frame's numbers as complex (channels, samples) or real (channels, samples, 2)."""
        order = [self.axes.index(axis) for axis in "fmpn" if axis in self.axes]
        numbers = numbers.transpose(order)
        if numbers.dtype.kind == "c":
            return numbers.reshape(self.n_channels, -1)
        return numbers.reshape(self.n_channels, 2, -1).transpose(0, 2, 1)

    def _decode(self, numbers: NDArray[Any], iq: Complex) -> None:
        dtype, step = numbers.dtype, max(_BLOCK_SAMPLES // self.n_channels, 1)
        if dtype.kind != "c" and numbers.strides[2] == dtype.itemsize:
            # Moving I and Q as one item is many times faster than moving them one by one.
            numbers = numbers.view(f"V{2 * dtype.itemsize}")[..., 0]
        # A value that float32 cannot hold becomes infinite, and its frame is flagged.
        with np.errstate(over="ignore", invalid="ignore"):
            for first in range(0, iq.shape[1], step):
                block = numbers[:, first : first + step]
                if dtype.kind != "c":
                    block = np.ascontiguousarray(block).view(dtype).reshape(self.n_channels, -1)
                    block = self.sample_format.decode(block)
                iq[:, first : first + step] = block


class SideBySide(Samples):
    """Channels of one length that are stored apart."""

    def __init__(self, parts: Sequence[Samples]) -> None:
        self._parts = parts
        self.n_channels = sum(part.n_channels for part in parts)
        self.n_samples = parts[0].n_samples
        formats = {part.sample_format for part in parts}
        self.sample_format = formats.pop() if len(formats) == 1 else FLOAT32

    def window(self, start: int, count: int) -> Samples:
        return SideBySide([part.window(start, count) for part in self._parts])

    def read_into(self, iq: Complex) -> None:
        for part in self._parts:
            part.read_into(iq[: part.n_channels])
            iq = iq[part.n_channels :]


class EndToEnd(Samples):
    """Stretches of time that are stored apart."""

    def __init__(self, parts: Sequence[Samples]) -> None:
        self._parts = parts
        *self._starts, self.n_samples = accumulate((part.n_samples for part in parts), initial=0)
        self.n_channels, self.sample_format = parts[0].n_channels, parts[0].sample_format

    def window(self, start: int, count: int) -> Samples:
        index = bisect_right(self._starts, start) - 1
        start -= self._starts[index]
        windows = []
        while count:
            part = self._parts[index]
            windows.append(part.window(start, min(count, part.n_samples - start)))
            index, start, count = index + 1, 0, count - windows[-1].n_samples
        return EndToEnd(windows)

    def read_into(self, iq: Complex) -> None:
        for part, start in zip(self._parts, self._starts, strict=True):
            part.read_into(iq[:, start : start + part.n_samples])


def usual_format(dtype: np.dtype[Any]) -> SampleFormat:
    """The scale of numbers whose file states none. Unsigned ones are centred like an RTL-SDR's."""
    if dtype.kind in "fc" or dtype.itemsize > 4:
        return FLOAT32
    half_range = 2.0 ** (8 * dtype.itemsize - 1)
    name = dtype.str.lstrip("|")
    if dtype.kind == "u":
        return SampleFormat(name, half_range - 0.5, half_range - 0.5)
    return SampleFormat(name, 0.0, half_range)
