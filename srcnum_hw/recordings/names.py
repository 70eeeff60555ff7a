"""What file names say: the format, and the order of channels or parts."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from srcnum_hw.errors import InputError

Name = TypeVar("Name", str, Path)

SIGMF_ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
# Each is a module of `formats`.
CONTAINERS = {
    "sigmf": (".sigmf-collection", ".sigmf-meta", *SIGMF_ARCHIVES, ".sigmf-data"),
    "iqf": (".iqf",),
    "npy": (".npy",),
    "npz": (".npz",),
    "mat": (".mat",),
    "wav": (".wav", ".rf64"),
    "csv": (".csv", ".tsv", ".txt"),
}
RAW_TYPES = {
    "cf32": (".cf32", ".fc32", ".cfile"),
    "cf64": (".cf64", ".fc64"),
    "ci16": (".ci16", ".cs16", ".sc16"),
    "ci8": (".ci8", ".cs8", ".sc8"),
    "cu8": (".cu8",),
}
_NUMBER = re.compile(r"([0-9]+)")


def format_by_suffix(name: str) -> str | None:
    """The format that the end of `name` stands for, in either case."""
    formats = (CONTAINERS | RAW_TYPES).items()
    return next((format for format, ends in formats if name.lower().endswith(ends)), None)


def natural_key(name: str) -> list[str | int]:
    """Sorts `ch2` before `ch10`."""
    return [int(part) if i % 2 else part for i, part in enumerate(_NUMBER.split(name.lower()))]


def without_numbers(name: str) -> str:
    """The same for names that differ in nothing but their numbers."""
    return _NUMBER.sub("0", name.lower())


def in_order(names: list[Name]) -> list[Name]:
    """In natural order if they differ in nothing but their numbers, and otherwise as they are."""
    if len({without_numbers(str(name)) for name in names}) > 1:
        return names
    return sorted(names, key=lambda name: natural_key(str(name)))


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The files that `paths` stand for, in order."""
    files = [file for path in paths for file in _expand(path)]
    if not files:
        raise InputError("No recording was named. Give its file, or one file for each channel.")
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("The same file is named twice. Name each file once.")
    for file in files:
        if not file.is_file():
            raise InputError(f"{file} is not a regular file. Save the samples to one first.")
        # A recorder that was stopped leaves the last of a series empty. Its reader skips that.
        if not file.stat().st_size and not (files[1:] and format_by_suffix(file.name) == "iqf"):
            raise InputError(f"{file} is empty. Record or copy it again.")
    return in_order(files)


def sibling(path: Path, name: str) -> Path | None:
    """The file `name` beside `path`, in whatever case it is spelled there."""
    if (exact := path.parent / name).is_file():
        return exact
    others = path.parent.iterdir() if path.parent.is_dir() else ()
    return next((other for other in others if other.name.lower() == name.lower()), None)


def _expand(path: Path) -> list[Path]:
    if not path.exists() or path.is_dir():
        for suffix in CONTAINERS["sigmf"]:
            if found := sibling(path, path.name + suffix):
                return [found]
    if not path.exists():
        raise InputError(f"There is no file {path}. Check the path.")
    return _series_in(path) if path.is_dir() else [path]


def _series_in(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    for suffix in (".iqf", ".sigmf-collection"):
        if series := [file for file in files if file.name.lower().endswith(suffix)]:
            return sorted(series, key=lambda file: natural_key(file.name))
    raise InputError(
        f"{folder} is a folder with no series of .iqf files or SigMF collections. Name the files "
        "in it, after converting them to SigMF if they are Digital RF."
    )
