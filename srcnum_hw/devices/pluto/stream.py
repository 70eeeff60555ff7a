"""The receive buffer: whole frames of checked samples, and notice of any that were lost."""

import time
import traceback
from contextlib import suppress
from typing import Any

import numpy as np

from srcnum_hw.devices.pluto.board import Board
from srcnum_hw.errors import DeviceLostError
from srcnum_hw.sample_format import SampleFormat
from srcnum_hw.types import Complex

TWELVE_BITS = SampleFormat("<i2", full_scale=2048)

_STATUS_REGISTER, _OVERFLOW = 0x80000088, 4
_QUEUED_BUFFERS = 4
_SMALLEST_BUFFER, _LARGEST_BUFFER, _LONGEST_BUFFER_S = 2**14, 2**20, 0.5
_CLOCK_SLACK_S = 0.5


class Stream:
    """Samples taken after its creation. Close it before its board is dropped.

    It reads libiio's buffer itself. pyadi-iio's `rx` would mask each value to 12 bits, which hides
    a corrupted transfer, and would go through complex128.

    Attributes:
        position_s: When the next sample was taken, on the clock of `time.monotonic`.
        dc: The largest DC offset at the start, against full scale.
    """

    def __init__(self, board: Board, rate_hz: float, frame_samples: int) -> None:
        import iio

        self._board, self._rate_hz = board, rate_hz
        largest = min(_LARGEST_BUFFER, _LONGEST_BUFFER_S * rate_hz)
        size = int(min(max(frame_samples, _SMALLEST_BUFFER), largest))
        self._queue_s = _QUEUED_BUFFERS * size / rate_hz
        for index in range(2 * board.n_channels):
            board.converter.find_channel(f"voltage{index}").enabled = True
        self._buffer: Any = iio.Buffer(board.converter, size)
        self._pending = np.zeros((board.n_channels, 0), np.complex64)
        self._doubtful_buffers = 0
        try:
            self.dc = float(np.abs(self._refill().mean(axis=1)).max())  # Dropped: it is settling.
            self._overflowed()
        except BaseException:
            self.close()
            raise
        self.position_s = time.monotonic()

    def read(self, n_samples: int) -> tuple[Complex, bool]:
        """The next (channels, n_samples), and whether samples may be missing before or in them."""
        pieces, gap = [self._pending], False
        missing = n_samples - self._pending.shape[1]
        while missing > 0:
            pieces.append(self._refill())
            missing -= pieces[-1].shape[1]
            if self._overflowed():
                # The loss lies somewhere behind the buffers that the radio has already queued.
                self._doubtful_buffers = _QUEUED_BUFFERS + 1
            gap |= self._doubtful_buffers > 0
            self._doubtful_buffers -= 1
        iq = np.hstack(pieces) if len(pieces) > 1 else self._pending
        self._pending = iq[:, n_samples:]
        self.position_s += n_samples / self._rate_hz
        backlog_s = time.monotonic() - self.position_s
        if backlog_s > self._queue_s + iq.shape[1] / self._rate_hz + _CLOCK_SLACK_S:
            self.position_s += backlog_s - self._queue_s
            gap = True
        return np.ascontiguousarray(iq[:, :n_samples]), gap

    def close(self) -> None:
        """Destroy the buffer, and with it whatever the radio had queued."""
        self._buffer = None

    def _refill(self) -> Complex:
        try:
            self._buffer.refill()
        except BaseException as error:
            # libiio crashes if the garbage collector frees a buffer after its context, so no
            # traceback may keep this one alive.
            traceback.clear_frames(error.__traceback__)
            raise
        raw, n_channels = self._buffer.read(), self._board.n_channels
        values = np.frombuffer(raw, "<i2", len(raw) // (4 * n_channels) * 2 * n_channels)
        if not values.size or values.min() < -2048 or values.max() > 2047:
            raise DeviceLostError("The Pluto sent something other than samples. Check its cable.")
        by_channel = values.view("<i4").reshape(-1, n_channels).T.copy()
        return TWELVE_BITS.decode(by_channel.view("<i2"))

    def _overflowed(self) -> bool:
        """Read and clear the radio's overflow flag. Not every firmware lets it be read."""
        converter = self._board.converter
        with suppress(OSError):
            if (status := converter.reg_read(_STATUS_REGISTER)) & _OVERFLOW:
                converter.reg_write(_STATUS_REGISTER, status)
                return True
        return False
