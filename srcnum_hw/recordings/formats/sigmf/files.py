"""SigMF's files: recordings, the collections that list them and the archives that hold both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import cast

from srcnum_hw.errors import InputError
from srcnum_hw.files import MAX_DOCUMENT_BYTES, read_json
from srcnum_hw.recordings.formats.sigmf.archives import archive_members
from srcnum_hw.recordings.formats.sigmf.fields import Fields
from srcnum_hw.recordings.formats.sigmf.streams import Stream, take_of
from srcnum_hw.recordings.names import SIGMF_ARCHIVES, natural_key, sibling
from srcnum_hw.recordings.segment import Hints, Take
from srcnum_hw.recordings.storage import Extent

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
_LONGEST_NAME_BYTES = 240


@dataclass(frozen=True)
class _Document:
    """As much of a path as `read_json` uses, for a file that may be inside an archive."""

    name: str
    extent: Extent

    def open(self, mode: str) -> BytesIO:
        return BytesIO(self.extent.part(0, MAX_DOCUMENT_BYTES + 1).read())

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class _Folder:
    """Files on disk or in an archive. `find` gives None for one that is not there."""

    find: Callable[[Path], Extent | None]
    prefix: str = ""

    def document(self, path: Path) -> Fields:
        document = _Document(f"{self.prefix}{path}", self.need(path))
        return Fields(read_json(cast(Path, document), "SigMF file"), document.name)

    def need(self, path: Path) -> Extent:
        if (extent := self.find(path)) is not None:
            return extent
        raise InputError(
            f"{self.prefix}{path} is missing. Keep a recording's files together, "
            "under the names that they were given."
        )


def read(paths: Sequence[Path], hints: Hints) -> list[Take]:
    archives = [path for path in paths if path.name.lower().endswith(SIGMF_ARCHIVES)]
    takes = _takes(_Folder(_on_disk), [path for path in paths if path not in archives])
    for path in archives:
        members = archive_members(path)
        names = [name for name in members if name.suffix.lower() in (META, COLLECTION)]
        if not names:
            raise InputError(f"{path} holds no {META} file. Check that it is the right archive.")
        names.sort(key=lambda name: natural_key(str(name)))
        takes += _takes(_Folder(members.get, f"{path}: "), names)
    return takes


def _takes(folder: _Folder, paths: Sequence[Path]) -> list[Take]:
    """The collections among `paths`, and the recordings that are in none of them."""
    collections = [_listed(folder, path) for path in paths if path.suffix.lower() == COLLECTION]
    listed = {meta for metas in collections for meta in metas}
    metas = dict.fromkeys(p.with_suffix(META) for p in paths if p.suffix.lower() != COLLECTION)
    loose = [_stream(folder, meta) for meta in metas if meta not in listed]
    groups = [[_stream(folder, meta) for meta in metas] for metas in collections]
    if loose and all(stream.track.n_channels == 1 for stream in loose):
        return [*map(take_of, groups), take_of(loose)]
    return [*map(take_of, groups), *(take_of([stream]) for stream in loose)]


def _listed(folder: _Folder, path: Path) -> list[Path]:
    """The metadata files of a collection's streams."""
    document = folder.document(path)
    # The KrakenSDR's SigMF tool leaves the outer object out.
    collection = document.child("collection") if "collection" in document.values else document
    metas = []
    for entry in collection.get("core:streams", list) or []:
        match entry:
            case {"name": str(name)} | [str(name), *_]:
                name = _bare(name.removesuffix(META), document)
            case _:
                raise document.error("a stream has no name")
        places = [path.parent / f"{name}{META}", path.parent / name / f"{name}{META}"]
        metas.append(next((place for place in places if folder.find(place)), places[0]))
    if not metas or len(set(metas)) < len(metas):
        raise document.error("core:streams must list each channel's recording once")
    return metas


def _stream(folder: _Folder, meta: Path) -> Stream:
    document = folder.document(meta)
    dataset = document.child("global").get("core:dataset", str)
    data = meta.with_suffix(DATA) if dataset is None else meta.parent / _bare(dataset, document)
    return Stream.read(document, folder.need(data))


def _bare(name: str, document: Fields) -> str:
    is_path = name in ("", ".", "..") or set(name) & set("/\\\0")
    if is_path or len(name.encode(errors="replace")) > _LONGEST_NAME_BYTES:
        raise document.error(f"{name!r:.300} is not the name of a file in the same folder")
    return name


def _on_disk(path: Path) -> Extent | None:
    found = sibling(path, path.name)
    return None if found is None else Extent.of(found)
