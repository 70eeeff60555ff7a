"""The tuners' asynchronous streams, read in step with each other."""

import math
import queue
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.devices.kraken.background import in_background
from srcnum_hw.devices.kraken.tuners import POWER_ADVICE
from srcnum_hw.errors import DeviceLostError

# Five tuners take 10 of usbfs's 16 MB. Long transfers make few callbacks, each of which has to
# wait for the interpreter lock, and at 2.4 MS/s they leave 0.44 s of slack.
_N_TRANSFERS, _TRANSFER_SAMPLES = 16, 65536
USBFS_MB = 5 * _N_TRANSFERS * 2 * _TRANSFER_SAMPLES // 2**20
_BACKLOG_TRANSFERS = 192
# A change to the radio shows this many transfers later, at any rate.
_LATE_TRANSFERS = 4
_TICK_S, _STALL_TICKS = 0.1, 30


class LeavingError(Exception):
    """The route is being closed."""


class Streams:
    """Starts every tuner's stream. Apart from `shift`, it takes or drops from all alike."""

    def __init__(self, tuners: Sequence[Any], rate_hz: float, leaving: threading.Event) -> None:
        self.rate_hz = rate_hz
        start = threading.Barrier(len(tuners))
        self._streams = [_Stream(tuner, rate_hz, start, leaving) for tuner in tuners]

    @property
    def earliest_s(self) -> float:
        """`time.monotonic()` before which none of the samples yet to be taken was received."""
        return min(stream.arrived_s for stream in self._streams) - _TRANSFER_SAMPLES / self.rate_hz

    def was_starved(self) -> bool:
        """Whether some tuner has run out of transfers, and so lost samples, since the last call."""
        starved = any(stream.starved for stream in self._streams)
        for stream in self._streams:
            stream.starved = False
        return starved

    def take(self, n_samples: int) -> NDArray[np.uint8]:
        """The next (channels, 2 * n_samples) bytes."""
        raw = np.empty((len(self._streams), 2 * n_samples), np.uint8)
        for row, stream in zip(raw, self._streams, strict=True):
            np.concatenate(stream.take(n_samples), out=row)
        return raw

    def settle(self, seconds: float) -> None:
        """Drop all that has come so far, and `seconds` more."""
        n_waiting = min(stream.transfers.qsize() for stream in self._streams)
        n_more = max(math.ceil(seconds * self.rate_hz / _TRANSFER_SAMPLES), _LATE_TRANSFERS)
        for _ in range(n_waiting + n_more):
            self.shift([_TRANSFER_SAMPLES] * len(self._streams))

    def shift(self, n_samples: Iterable[int]) -> None:
        """Drop that many samples from each channel."""
        for stream, count in zip(self._streams, n_samples, strict=True):
            stream.take(count)

    def close(self) -> bool:
        """Stop the streams. Says whether they all did stop."""
        for _ in range(_STALL_TICKS):
            for stream in self._streams:
                stream.cancel()
            if not wait([stream.reading for stream in self._streams], _TICK_S).not_done:
                return True
        return False


class _Stream:
    def __init__(
        self, tuner: Any, rate_hz: float, start: threading.Barrier, leaving: threading.Event
    ) -> None:
        self.transfers: queue.Queue[tuple[bytes, float]] = queue.Queue(_BACKLOG_TRANSFERS)
        self.starved = False
        self.arrived_s = time.monotonic()
        self._tuner, self._start, self._leaving = tuner, start, leaving
        self._slack_s = _N_TRANSFERS * _TRANSFER_SAMPLES / rate_hz
        self._rest = np.zeros(0, np.uint8)
        self._called_s = math.inf
        self._cancelled = False
        self.reading = in_background(self._read)

    def take(self, n_samples: int) -> list[NDArray[np.uint8]]:
        pieces, missing = [], 2 * n_samples
        while missing > self._rest.size:
            pieces.append(self._rest)
            missing -= self._rest.size
            transfer, self.arrived_s = self._next_transfer()
            self._rest = np.frombuffer(transfer, np.uint8)
        pieces.append(self._rest[:missing])
        self._rest = self._rest[missing:]
        return pieces

    def cancel(self) -> None:
        self._cancelled = True
        if not self.reading.done():
            # This fails if the stream has not begun yet, and is then called again.
            with suppress(OSError):
                self._tuner.cancel_read_async()

    def _read(self) -> None:
        self._tuner.DEFAULT_ASYNC_BUF_NUMBER = _N_TRANSFERS
        self._start.wait()
        self._tuner.read_bytes_async(self._keep, 2 * _TRANSFER_SAMPLES)

    def _keep(self, buffer: Any, _: object) -> None:
        now_s = time.monotonic()
        self.starved |= now_s - self._called_s > self._slack_s
        self._called_s = now_s
        transfer = bytes(buffer)
        while not self._cancelled:
            with suppress(queue.Full):
                self.transfers.put((transfer, now_s), timeout=_TICK_S)
                break

    def _next_transfer(self) -> tuple[bytes, float]:
        for _ in range(_STALL_TICKS):
            if self._leaving.is_set():
                raise LeavingError
            with suppress(queue.Empty):
                return self.transfers.get(timeout=_TICK_S)
            if self.reading.done():
                raise DeviceLostError(
                    f"A KrakenSDR tuner stopped streaming. {POWER_ADVICE} If it says 'Failed to "
                    "submit transfer', other programs have used up usbfs_memory_mb: stop them."
                )
        raise DeviceLostError(f"A KrakenSDR tuner has stalled. {POWER_ADVICE}")
