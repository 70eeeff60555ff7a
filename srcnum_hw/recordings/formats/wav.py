"""WAV and RF64 whose channels run I1, Q1, I2, Q2 and so on.

SciPy and libsndfile trust the stated length, which recorders get wrong past 4 GB or when killed.
"""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.errors import InputError
from srcnum_hw.recordings.samples import Stored, usual_format
from srcnum_hw.recordings.segment import Hints, Segment, Setup, each_file
from srcnum_hw.recordings.storage import Extent, StoredArray
from srcnum_hw.sample_format import SampleFormat

_CHUNK = struct.Struct("<4sI")
_FORMAT = struct.Struct("<HHI4xH10xH")
_AUXILIARY = struct.Struct("<32xI")
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_DTYPES = {(_PCM, 1): "u1", (_PCM, 2): "<i2", (_PCM, 3): "<i4", (_PCM, 4): "<i4"} | {
    (_FLOAT, 4): "<f4",
    (_FLOAT, 8): "<f8",
}
_MOST_CHUNKS = 64
_LARGEST_TRAILER_BYTES = 2**20


@each_file
def read(path: Path, hints: Hints) -> Segment:
    chunks = _chunks(Extent.of(path))
    if b"fmt " not in chunks or b"data" not in chunks:
        raise InputError(
            f"{path} has no WAV header. Copy it again, or name its real type with --format."
        )
    encoding, n_columns, rate_hz, row_bytes, extended = _unpack(_FORMAT, chunks[b"fmt "])
    if not n_columns or n_columns % 2:
        raise InputError(
            f"{path} has {n_columns} audio channels, which do not pair up as I and Q. "
            "Save it as I1, Q1, I2, Q2 and so on."
        )
    width = row_bytes / n_columns
    dtype = _DTYPES.get((extended if encoding == _EXTENSIBLE else encoding, width))
    if dtype is None:
        raise InputError(f"{path} is compressed or damaged. Save it as PCM or floating point.")
    data = chunks[b"data"]
    array = (
        _Widened(data.array((data.size, n_columns, 3), "u1"))
        if width == 3
        else data.array((data.size, n_columns), dtype)
    )
    sample_format = SampleFormat(dtype, 128, 128) if width == 1 else usual_format(array.dtype)
    setup = Setup(rate_hz or None, _center_hz(chunks.get(b"auxi")))
    return Segment(Stored.of(array, "nm", sample_format), setup)


def _chunks(file: Extent) -> dict[bytes, Extent]:
    head = file.part(0, 12).read()
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:] != b"WAVE":
        return {}
    chunks: dict[bytes, Extent] = {}
    rest = file.part(12)
    for _ in range(_MOST_CHUNKS):
        name, size = _unpack(_CHUNK, rest)
        rest = rest.part(_CHUNK.size)
        if name == b"data":
            if b"ds64" in chunks:
                size = int.from_bytes(chunks[b"ds64"].part(8, 8).read(), "little")
            if not _is_trailer(rest.part(size + size % 2)):
                size = rest.size
        chunks.setdefault(name, rest.part(0, size))
        rest = rest.part(size + size % 2)
    return chunks


def _is_trailer(rest: Extent) -> bool:
    """Whether what follows the stated end of the samples is another chunk, and not more of them."""
    name, size = _unpack(_CHUNK, rest)
    return name.replace(b" ", b"").isalnum() and size <= rest.size <= _LARGEST_TRAILER_BYTES


def _center_hz(chunk: Extent | None) -> float | None:
    """SpectraVue's chunk starts with a binary year. Other programs put text under its name."""
    if chunk is None or int.from_bytes(chunk.part(0, 2).read(), "little") > 2200:
        return None
    return _unpack(_AUXILIARY, chunk)[0] or None


def _unpack(layout: struct.Struct, extent: Extent) -> tuple[Any, ...]:
    """Fields past the end of `extent` are zero."""
    return layout.unpack(extent.part(0, layout.size).read().ljust(layout.size, b"\0"))


@dataclass(frozen=True)
class _Widened:
    """24-bit numbers, stored as (samples, columns, 3) bytes, as 32-bit ones."""

    stored: StoredArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape[:2]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("<i4")

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        padded = np.pad(self.stored[(*index, slice(None))], [(0, 0), (0, 0), (1, 0)])
        return padded.view(self.dtype)[..., 0]
