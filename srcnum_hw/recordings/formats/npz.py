"""NumPy's `.npz`: a zip archive of `.npy` files."""

from pathlib import Path

from srcnum_hw.recordings.arrays import from_variables
from srcnum_hw.recordings.formats.npy import open_array, pickled_objects
from srcnum_hw.recordings.segment import Hints, Segment, each_file
from srcnum_hw.recordings.storage import library_reading, zip_members


@each_file
def read(path: Path, hints: Hints) -> Segment:
    with library_reading(path, "a NumPy archive"):
        members = {
            name.removesuffix(".npy"): open_array(f"{name} in {path}", extent)
            for name, extent in zip_members(path, "Save it uncompressed, or as .npy.").items()
            if name.endswith(".npy")
        }
    arrays = {n: a for n, a in members.items() if a is not None and a.dtype.kind in "iufc"}
    if any(a is None for a in members.values()) and not any(a.shape for a in arrays.values()):
        raise pickled_objects(path)
    return from_variables(path, arrays, hints)
