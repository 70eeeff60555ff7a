"""MATLAB files. Up to version 7 they are loaded whole; 7.3 is HDF5, read a frame at a time."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.errors import needs_extra
from srcnum_hw.recordings.arrays import from_variables
from srcnum_hw.recordings.segment import Hints, Segment, each_file
from srcnum_hw.recordings.storage import (
    Extent,
    StoredArray,
    Transposed,
    check_loadable,
    library_reading,
)

_HDF5_SIGNATURE, _MATLAB_HEADER_BYTES = b"\x89HDF", 512
_PART_BYTES = {"double": 8, "single": 4} | {
    f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_KIND = "a MATLAB file"


@each_file
def read(path: Path, hints: Hints) -> Segment:
    head = Extent.of(path).part(0, _MATLAB_HEADER_BYTES + len(_HDF5_SIGNATURE)).read()
    is_hdf5 = head.startswith(_HDF5_SIGNATURE) or head.endswith(_HDF5_SIGNATURE)
    with library_reading(path, _KIND):
        arrays = _open_hdf5(path) if is_hdf5 else _load(path)
    return from_variables(path, arrays, hints)


def _load(path: Path) -> dict[str, StoredArray]:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        # The listing does not say which are complex, so all are taken to be.
        sizes = {
            name: 2 * _PART_BYTES[kind] * math.prod(shape)
            for name, shape, kind in whosmat(file)
            if kind in _PART_BYTES
        }
        check_loadable(path, sum(sizes.values()), "Save it with save(..., '-v7.3').")
        variables = loadmat(file, variable_names=list(sizes))
    return {name: variables[name] for name in sizes if isinstance(variables[name], np.ndarray)}


def _open_hdf5(path: Path) -> dict[str, StoredArray]:
    with needs_extra("hdf5", "Reading a MATLAB 7.3 file"):
        import h5py

    arrays: dict[str, StoredArray] = {}
    with h5py.File(path, "r") as file:
        for name in file:
            # Links, virtual datasets and external storage would read other files.
            if not isinstance(file.get(name, getlink=True), h5py.HardLink):
                continue
            item = file[name]
            if not isinstance(item, h5py.Dataset) or item.is_virtual or item.external:
                continue
            dtype = np.dtype("c8") if item.dtype.names == ("real", "imag") else item.dtype
            is_text = item.attrs.get("MATLAB_class") in (b"char", b"logical", "char", "logical")
            if dtype.kind in "iufc" and not is_text and item.id.get_storage_size():
                _check_written(path, item)
                arrays[name] = Transposed(_Dataset(path.absolute(), name, item.shape, dtype))
    return arrays


def _check_written(path: Path, dataset: Any) -> None:
    """HDF5 makes up the chunks that were never written, so a small file can claim any size."""
    if dataset.chunks:
        chunk_size = math.prod(dataset.chunks)
        check_loadable(path, chunk_size * dataset.dtype.itemsize, "Save it in smaller chunks.")
        if 2 * dataset.id.get_num_chunks() * chunk_size < dataset.size:
            raise ValueError(f"most of the shape {dataset.shape[::-1]} was never written")


@dataclass(frozen=True)
class _Dataset:
    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        import h5py

        with library_reading(self.path, _KIND), h5py.File(self.path, "r") as file:
            numbers = np.asarray(file[self.name][index])
        if not numbers.dtype.names:
            return numbers
        values = np.empty(numbers.shape, self.dtype)
        values.real, values.imag = numbers["real"], numbers["imag"]
        return values
