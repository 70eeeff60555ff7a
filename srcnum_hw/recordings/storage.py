"""Arrays of stored numbers that stay on disk until a part of them is asked for."""

import math
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from srcnum_hw.errors import InputError, SrcnumError

MAX_LOADED_BYTES = 2**30
_ZIP_ENTRY_HEADER = struct.Struct("<26xHH")


class StoredArray(Protocol):
    """What a NumPy array has in common with one that stays in its file."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, index: tuple[slice, ...], /) -> NDArray[Any]: ...


@dataclass(frozen=True)
class Extent:
    """A run of bytes in a file or, if they had to be decompressed, in memory."""

    source: Path | bytes = field(repr=False)
    offset: int
    size: int

    @classmethod
    def of(cls, source: Path | bytes) -> Self:
        """The whole of `source`."""
        if isinstance(source, bytes):
            return cls(source, 0, len(source))
        # Absolute, because other processes read it too.
        return cls(source.absolute(), 0, source.stat().st_size)

    def part(self, offset: int, size: int | None = None) -> "Extent":
        """As many as exist of the `size` bytes from `offset` on."""
        offset = min(offset, self.size)
        rest = self.size - offset
        return Extent(self.source, self.offset + offset, rest if size is None else min(size, rest))

    def open(self) -> BinaryIO:
        """The source, positioned at the first byte."""
        file = BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb")
        file.seek(self.offset)
        return file

    def read(self) -> bytes:
        with self.open() as file:
            return file.read(self.size)

    def array(self, shape: tuple[int, ...], dtype: DTypeLike) -> StoredArray:
        """The bytes as an array in C order, with as many of its `shape[0]` rows as are whole."""
        if shape and (row_bytes := math.prod(shape[1:]) * np.dtype(dtype).itemsize):
            shape = (min(shape[0], self.size // row_bytes), *shape[1:])
        if isinstance(self.source, bytes):
            return np.ndarray(shape, dtype, self.source, self.offset)
        if math.prod(shape) <= 1:
            return np.ndarray(shape, dtype, self.part(0, np.dtype(dtype).itemsize).read())
        return _FileArray(self, shape, np.dtype(dtype))


@dataclass(frozen=True)
class _FileArray:
    """Reads instead of mapping, since a map takes address space and its pages stay resident."""

    extent: Extent
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        spans = [range(size)[part] for size, part in zip(self.shape, index, strict=True)]
        result = np.empty([len(span) for span in spans], self.dtype)
        # From the last axis that is cut onwards, the numbers are one run in the file.
        last_cut = np.flatnonzero(np.not_equal(result.shape, self.shape)).max(initial=0)
        with self.extent.open() as file:
            for run in np.ndindex(result.shape[:last_cut]):
                first = np.add([span.start for span in spans], run + (0,) * (len(spans) - len(run)))
                place = int(np.ravel_multi_index(tuple(first), self.shape))
                file.seek(self.extent.offset + place * self.dtype.itemsize)
                target = result[run].view(np.uint8)
                if file.readinto(target) != target.size:  # type: ignore[attr-defined]
                    raise InputError(f"{file.name} shrank while it was being read. Try again.")
        return result


@dataclass(frozen=True)
class Transposed:
    """An array that is stored with its axes reversed, as MATLAB and Fortran do."""

    stored: StoredArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape[::-1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.stored.dtype

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        return self.stored[index[::-1]].T


def zip_members(path: Path, remedy: str) -> dict[str, Extent]:
    """The files in a zip archive. Only those that are compressed are loaded."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        check_loadable(path, sum(m.file_size for m in members if m.compress_type), remedy)
        return {member.filename: _zip_member(path, archive, member) for member in members}


def _zip_member(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Extent:
    with archive.open(member) as file:
        if member.compress_type != zipfile.ZIP_STORED:
            return Extent.of(file.read(member.file_size))
    rest = Extent.of(path).part(member.header_offset)
    name_bytes, extra_bytes = _ZIP_ENTRY_HEADER.unpack(rest.part(0, _ZIP_ENTRY_HEADER.size).read())
    return rest.part(_ZIP_ENTRY_HEADER.size + name_bytes + extra_bytes, member.file_size)


def check_loadable(path: Path, n_bytes: int, remedy: str) -> None:
    """Refuse a file that can only be read whole, if that would take too much memory."""
    if n_bytes > MAX_LOADED_BYTES:
        raise InputError(
            f"{path} has to be loaded whole and claims {n_bytes / 2**30:.3g} GiB, over the limit "
            f"of {MAX_LOADED_BYTES // 2**30} GiB. {remedy}"
        )


@contextmanager
def library_reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file, which is never documented, into advice."""
    try:
        yield
    except SrcnumError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory. Save it as .npy or SigMF.") from error
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as {kind}: {error}. "
            "Save or copy it again, or name its real type with --format."
        ) from error
