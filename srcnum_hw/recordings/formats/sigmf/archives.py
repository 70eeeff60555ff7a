"""The files in a SigMF archive, which is a tar or a zip."""

import tarfile
from pathlib import Path

from srcnum_hw.errors import InputError
from srcnum_hw.recordings.storage import Extent, check_loadable, library_reading, zip_members

_MOST_MEMBERS = 100_000
_UNPACK = "Unpack it, and open the files that it holds."


def archive_members(path: Path) -> dict[Path, Extent]:
    """An archive's files. Nothing is written to disk."""
    with library_reading(path, "a SigMF archive"):
        is_zip = path.name.lower().endswith(".zip")
        members = zip_members(path, _UNPACK) if is_zip else _tar_members(path)
    found = {}
    for name, extent in members.items():
        place = Path(name)
        if place.is_absolute() or ".." in place.parts:
            raise InputError(
                f"{path} holds {name}, which leaves the archive's folder. "
                "Do not unpack it; ask for a new copy."
            )
        # macOS adds a hidden twin of each file.
        if place.name and not place.name.startswith("._"):
            is_sigmf = place.suffix.lower().startswith(".sigmf-")
            found[place.with_suffix(place.suffix.lower()) if is_sigmf else place] = extent
    return found


def _tar_members(path: Path) -> dict[str, Extent]:
    members, loaded_bytes = {}, 0
    with path.open("rb") as file, tarfile.open(fileobj=file) as archive:
        is_compressed = archive.fileobj is not file
        for number, member in enumerate(archive):
            if number > _MOST_MEMBERS:
                raise InputError(f"{path} holds over {_MOST_MEMBERS} files. {_UNPACK}")
            if is_compressed or member.issparse():
                loaded_bytes += member.size
                check_loadable(path, loaded_bytes, _UNPACK)
            if not member.isfile():
                continue
            if is_compressed or member.issparse():
                members[member.name] = Extent.of(archive.extractfile(member).read())  # type: ignore[union-attr]
            else:
                members[member.name] = Extent.of(path).part(member.offset_data, member.size)
    return members
