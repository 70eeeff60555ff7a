"""Reads a radio on its own thread, so that slow processing loses whole frames and never samples."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Self

from srcnum_hw.devices.base import Device
from srcnum_hw.frame import Frame

_FEWEST_FRAMES, _MOST_FRAMES = 2, 4096
_MOST_BYTES = 256 * 2**20
_SIGNAL_CHECK_S = 0.2


class Acquisition:
    """A bounded queue of a device's frames. Use it in a `with` block and iterate over it.

    When the queue is full its oldest frame is dropped, and the one after that is flagged "gap".
    A failure of the device is raised to the reader once the frames before it have been taken.
    Leaving the block stops the device and waits until it is closed, even through Ctrl-C.

    Args:
        backlog_s: How much signal may wait: at least two frames, and beyond that at most 256 MiB.

    Attributes:
        dropped: The frames lost so far.
    """

    def __init__(self, device: Device, backlog_s: float = 1.0) -> None:
        self.device = device
        self.dropped = 0
        self._backlog_s = backlog_s
        self._frames: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        threading.Thread(target=self._acquire, name="acquisition", daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        while not self._closed:
            # A radio that is left half closed may jam, or keep its noise source on.
            with suppress(KeyboardInterrupt), self._changed:
                self.device.stop()
                self._changed.wait_for(lambda: self._closed)

    def __iter__(self) -> Iterator[Frame]:
        while (frame := self._take()) is not None:
            yield frame
        if self._failure is not None:
            raise self._failure

    def _take(self) -> Frame | None:
        with self._changed:
            while not (self._frames or self._closed):
                # Python does not see a signal that comes just as a wait begins until it ends.
                self._changed.wait(_SIGNAL_CHECK_S)
            return self._frames.popleft() if self._frames else None

    def _acquire(self) -> None:
        try:
            with self.device:
                for frame in self.device:
                    # A read that was cut short by `stop` is not a frame that anyone missed.
                    if not self.device.stopping.is_set():
                        self._put(frame)
        except Exception as error:
            self._failure = error
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()

    def _put(self, frame: Frame) -> None:
        with self._changed:
            self._frames.append(frame)
            while len(self._frames) > self._capacity(frame):
                self._frames.popleft()
                self.dropped += 1
                if "gap" not in (oldest := self._frames[0]).flags:
                    self._frames[0] = replace(oldest, flags=(*oldest.flags, "gap"))
            self._changed.notify_all()

    def _capacity(self, frame: Frame) -> float:
        in_backlog = self._backlog_s * (frame.sample_rate_hz or 0) / frame.n_samples
        return max(_FEWEST_FRAMES, min(in_backlog, _MOST_BYTES / frame.iq.nbytes, _MOST_FRAMES))
