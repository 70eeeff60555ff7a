"""Sound files as a source of real-valued frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from srcnum_hw.errors import InputError, needs_extra
from srcnum_hw.frame import MAX_CHANNELS, MIN_CHANNELS, Frame, Source
from srcnum_hw.types import Real

_BLOCK_SAMPLES = 2**18
_FASTEST_SOUND_HZ = 96_000
# |E[x^2]| / E[|x|^2] of a pair of channels read as I and Q. A receiver's is near 0.
_MOST_IMBALANCE = 0.3


class SoundFile(Source):
    """The channels of a WAV, FLAC or Ogg file, from `start_s` for `duration_s`."""

    def __init__(self, path: Path, start_s: float = 0, duration_s: float | None = None) -> None:
        self.name, self._path = path.name, path
        with _open(path) as file:
            self.sample_rate_hz, n_channels, n_stored = file.samplerate, file.channels, file.frames
        if not MIN_CHANNELS <= n_channels <= MAX_CHANNELS:
            raise InputError(
                f"{path} has {n_channels} channel{'s' * (n_channels > 1)}, and separating takes "
                f"{MIN_CHANNELS} to {MAX_CHANNELS}. Save one for each microphone."
            )
        self._first = round(min(start_s * self.sample_rate_hz, n_stored))
        wanted = np.inf if duration_s is None else duration_s * self.sample_rate_hz
        self.n_samples = round(min(n_stored - self._first, wanted))
        if not self.n_samples:
            raise InputError(f"{path} has no samples from {start_s:g} s on. Check it and --start.")

    def __iter__(self) -> Iterator[Frame]:
        with _open(self._path) as file:
            file.seek(self._first)
            for block in file.blocks(_BLOCK_SAMPLES, frames=self.n_samples):
                yield Frame(np.ascontiguousarray(block.T), self.sample_rate_hz)

    def close(self) -> None:
        """There is nothing to release."""


def holds_sound(path: Path) -> bool:
    """Whether a file is sound, as opposed to the I and Q of several receivers or anything else."""
    if path.suffix.lower() != ".wav" or not path.is_file():
        return path.suffix.lower() in (".flac", ".ogg")
    with _open(path) as file:
        if file.channels % 2 or file.channels < 2 * MIN_CHANNELS:
            return True
        if file.samplerate > _FASTEST_SOUND_HZ or not file.frames:
            return False
        block = file.read(_BLOCK_SAMPLES)
    pairs = (block - block.mean(axis=0)).view(complex)
    imbalances = np.abs((pairs * pairs).sum(axis=0)) / ((np.abs(pairs) ** 2).sum(axis=0) + 1e-30)
    return bool(imbalances.max() > _MOST_IMBALANCE)


def read_clip(path: Path, most_samples: int) -> Real:
    """The start of a sound file, with its channels averaged."""
    with _open(path) as file:
        return file.read(most_samples, always_2d=True).mean(axis=1)


def _open(path: Path) -> Any:
    with needs_extra("audio", f"Reading {path.name}"):
        import soundfile
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        return soundfile.SoundFile(path)
    except (soundfile.SoundFileError, TypeError) as error:
        raise InputError(f"{path} is not a sound file. Save it as WAV, FLAC or Ogg.") from error
