"""The output folder: a take for each transmitter, and nobody's files replaced unasked."""

import logging
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.separation.output.takes import RadioTake, SoundTake
from srcnum_hw.separation.pieces import Piece

_log = logging.getLogger(__name__)
MOST_TRANSMITTERS = 200
_OUR_NAMES = re.compile(r"(transmitter|mixture)-\d+(_.*)?\.(wav|sigmf-meta|sigmf-data)", re.I)


class OutputFolder:
    """Writes pieces as they come. Use it in a `with` block. The folder is made when first needed.

    Args:
        audio: "fm" or "am" for a WAV beside each recording.
        inputs: Files that must not be replaced even with `overwrite`.

    Attributes:
        files: The paths written for each transmitter's index.
    """

    def __init__(
        self, path: Path, *, audio: str | None, overwrite: bool, inputs: Iterable[str] = ()
    ) -> None:
        self._path, self._audio = path, audio
        present = path.iterdir() if path.exists() else ()
        self._earlier = sorted(file for file in present if _OUR_NAMES.fullmatch(file.name))
        stems = {Path(each).resolve().with_suffix("") for each in inputs}
        for file in self._earlier:
            if file.resolve().with_suffix("") in stems:
                raise InputError(f"The input {file} could be replaced. Choose another --output.")
        if self._earlier and not overwrite:
            raise InputError(
                f"{self._earlier[0]} exists. Choose another --output, or give --overwrite."
            )
        self.files: dict[int, list[Path]] = {}
        self._takes: dict[int, RadioTake | SoundTake] = {}
        self._n_takes: dict[int, int] = {}

    def write(self, piece: Piece) -> None:
        """Append a piece. A transmitter that outgrows its recording's band gets a further one."""
        index = piece.transmitter.index
        if index in self._takes and not self._takes[index].fits(piece):
            self._takes.pop(index).close()
        if index not in self._takes:
            take = self._takes[index] = self._open(piece)
            self.files.setdefault(index, []).extend(take.paths)
        self._takes[index].write(piece)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with ExitStack() as stack:
            for take in self._takes.values():
                stack.callback(take.close)
        if stale := sorted(set(self._earlier).difference(*self.files.values())):
            _log.warning("Left from before: %s.", ", ".join(file.name for file in stale))

    def _open(self, piece: Piece) -> RadioTake | SoundTake:
        transmitter = piece.transmitter
        if transmitter.index >= MOST_TRANSMITTERS:
            raise InputError(
                f"There are over {MOST_TRANSMITTERS} transmitters, the limit. What came before is "
                "saved. Narrow the search with --band."
            )
        number = self._n_takes[transmitter.index] = self._n_takes.get(transmitter.index, 0) + 1
        name = f"{'mixture' if piece.extraction.problem else 'transmitter'}-{transmitter.index + 1}"
        stem = self._path / (f"{name}_part{number}" if number > 1 else name)
        self._path.mkdir(parents=True, exist_ok=True)
        if np.iscomplexobj(piece.extraction.values):
            return RadioTake(stem, piece, self._audio)
        return SoundTake(stem, piece)
