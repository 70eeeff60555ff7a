"""What every radio offers, and the reconnection that they share."""

import logging
import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from srcnum_hw.errors import DeviceError, DeviceLostError
from srcnum_hw.frame import Frame, Source

_log = logging.getLogger(__name__)
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 8.0


@dataclass(frozen=True)
class Settings:
    """What the user asked of a radio. None leaves the choice to the driver.

    `scene`, `array` and `seed` describe the simulated device; real radios ignore them.
    """

    address: str | None = None
    center_hz: float | None = None
    sample_rate_hz: float | None = None
    gain_db: float | None = None
    frame_samples: int | None = None
    scene: str | None = None
    array: str | None = None
    seed: int | None = None


class Device(Source):
    """A radio. Iterating yields countable frames until `stop`, and reconnects after a loss.

    One thread at a time may use it. Other threads may read `status` and call `stop`.

    Attributes:
        identity: Names this very unit. Stored calibrations are keyed by it.
        keeps_phase: A stored calibration still holds after the radio is opened again.
        status: What the radio is doing while it delivers no frames; otherwise None.
    """

    identity: str
    keeps_phase: bool = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.status: str | None = None
        self.stopping = threading.Event()

    @abstractmethod
    def connect(self) -> None:
        """Open and set up the radio. After a failure, `close` must release what was opened."""

    @abstractmethod
    def read(self) -> Frame:
        """Wait for the next countable frame. Raises `DeviceLostError` after a stall or a loss."""

    @abstractmethod
    def discard_stale(self) -> None:
        """Make sure that the next frame is taken after this call."""

    def reference(self) -> AbstractContextManager[None]:
        """Switch the radio's own calibration signal on for a `with` block, and off on any exit.

        Inside it, `read` gives fresh frames of that signal. A Pluto transmits, so ask first.
        """
        raise DeviceError(
            f"{self.name} has no calibration signal that can be switched from here. "
            "Calibrate against a beacon at a known bearing."
        )

    def stop(self) -> None:
        """End the iteration soon."""
        self.stopping.set()

    def __iter__(self) -> Iterator[Frame]:
        retry_s, lost = _FIRST_RETRY_S, False
        while not self.stopping.is_set():
            try:
                if lost:
                    self.connect()
                frame = self.read()
            except DeviceError as error:
                if self.stopping.is_set():
                    return
                if not lost and not isinstance(error, DeviceLostError):
                    raise
                self.status = f"{error} Reconnecting in {retry_s:g} s."
                _log.warning("%s", self.status)
                self.close()
                self.stopping.wait(retry_s)
                retry_s, lost = min(2 * retry_s, _LONGEST_RETRY_S), True
                continue
            if lost and "gap" not in frame.flags:
                frame = replace(frame, flags=(*frame.flags, "gap"))
            self.status, retry_s, lost = None, _FIRST_RETRY_S, False
            yield frame
