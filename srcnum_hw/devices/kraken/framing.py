"""Cuts and joins blocks into frames, never across a gap or a change of tuning."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.devices.kraken.route import Block
from srcnum_hw.frame import MIN_FRAME_SAMPLES, Frame
from srcnum_hw.sample_format import FLOAT32

_log = logging.getLogger(__name__)
_UNFINISHED_BEFORE_WARNING = 4


class Framer:
    """Call `take` until it returns None, then `add` the next block."""

    def __init__(self) -> None:
        self._last: Block | None = None
        self._pieces: list[NDArray[Any]] = []
        self._flags: set[str] = set()
        self._n_held = self._n_unfinished = 0
        self._origin_s = self._time_s = 0.0
        self._interrupted = False

    def add(self, block: Block) -> None:
        """Append a block. If it does not continue the last one, what is held is dropped."""
        if self._last is None:
            self._origin_s = block.earliest_s
        elif self._interrupted or not _continues(self._last, block):
            self._note_unfinished()
            self.interrupt()
            self._time_s = max(self._time_s, block.earliest_s - self._origin_s)
            self._flags = {"gap"}
        self._last, self._interrupted = block, False
        self._pieces.append(block.raw)
        self._flags.update(block.like.flags)
        self._n_held += block.n_samples

    def interrupt(self) -> None:
        """Drop what is held. The next frame is flagged "gap"."""
        if self._last is not None:
            self._time_s += self._n_held / self._last.rate_hz
        self._pieces, self._n_held, self._interrupted = [], 0, True

    def take(self, n_samples: int | None) -> Frame | None:
        """The next frame of `n_samples`, or with None of all that is held."""
        n_samples = n_samples or max(self._n_held, MIN_FRAME_SAMPLES)
        if self._last is None or n_samples > self._n_held:
            return None
        like = self._last.like
        *whole, last = self._pieces
        self._n_held -= n_samples
        used, rest = np.hsplit(last, [last.shape[1] - 2 * self._n_held])
        raw = np.hstack([*whole, used]) if whole else used
        ready = like.sample_format == FLOAT32 and raw.flags.c_contiguous
        iq = raw.view(np.complex64) if ready else like.sample_format.decode(raw)
        frame = replace(like, iq=iq, time_s=self._time_s, flags=tuple(sorted(self._flags)))
        self._pieces, self._flags = ([rest], set(like.flags)) if self._n_held else ([], set())
        self._time_s += n_samples / self._last.rate_hz
        self._n_unfinished = 0
        return frame

    def _note_unfinished(self) -> None:
        self._n_unfinished += self._n_held > 0
        if self._n_held and self._n_unfinished == _UNFINISHED_BEFORE_WARNING:
            _log.warning(
                "Samples keep being lost before a frame is full. Give --frame %d or less.",
                self._n_held,
            )


def _continues(earlier: Block, later: Block) -> bool:
    def tuning(block: Block) -> tuple[object, ...]:
        return len(block.raw), block.rate_hz, block.like.center_hz, block.like.gain_db

    return later.index == earlier.index + 1 and tuning(earlier) == tuning(later)
