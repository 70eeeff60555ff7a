"""NumPy's `.npy`, read a frame at a time. Nothing is ever unpickled."""

import math
from pathlib import Path

from numpy.lib import format as npy_format

from srcnum_hw.errors import InputError
from srcnum_hw.recordings.arrays import from_array
from srcnum_hw.recordings.segment import Hints, Segment, each_file
from srcnum_hw.recordings.storage import Extent, StoredArray, Transposed, library_reading


@each_file
def read(path: Path, hints: Hints) -> Segment:
    with library_reading(path, "a NumPy array"):
        array = open_array(str(path), Extent.of(path))
    if array is None:
        raise pickled_objects(path)
    return from_array(str(path), array, hints)


def open_array(name: str, extent: Extent) -> StoredArray | None:
    """The array that `extent` holds, or None if it holds pickled objects."""
    with extent.open() as file:
        if npy_format.read_magic(file) == (1, 0):
            shape, is_reversed, dtype = npy_format.read_array_header_1_0(file)
        else:
            shape, is_reversed, dtype = npy_format.read_array_header_2_0(file)
        data = extent.part(file.tell() - extent.offset)
    if dtype.hasobject:
        return None
    stored_shape = shape[::-1] if is_reversed else shape
    missing = math.prod(shape) * dtype.itemsize - data.size
    if min(shape, default=0) < 0 or missing > data.size:
        raise InputError(
            f"{name} claims the shape {shape}, but has only {data.size} bytes of samples. "
            "Save or copy it again."
        )
    array = data.array(stored_shape, dtype)
    return Transposed(array) if is_reversed else array


def pickled_objects(path: Path) -> InputError:
    return InputError(
        f"{path} holds pickled objects, which could run code and are never loaded. "
        "Save the samples as one numeric array, e.g. numpy.save(name, numpy.stack(channels))."
    )
