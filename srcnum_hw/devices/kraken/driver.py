"""The KrakenSDR as a `Device`, whichever route reaches it."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from srcnum_hw.devices.base import Device, Settings
from srcnum_hw.devices.kraken.feed import Feed
from srcnum_hw.devices.kraken.framing import Framer
from srcnum_hw.devices.kraken.route import Route
from srcnum_hw.devices.kraken.slips import LOOK_SAMPLES, Look
from srcnum_hw.devices.kraken.usb import UsbRoute
from srcnum_hw.errors import DeviceLostError
from srcnum_hw.frame import Frame, slip_flag

_log = logging.getLogger(__name__)
_SERVER_CHECK_S = 300.0


class Kraken(Device):
    """Frames from the route that `open_route` returns on each connection."""

    name = "KrakenSDR"
    identity = "kraken"

    def __init__(self, settings: Settings, open_route: Callable[[threading.Event], Route]) -> None:
        super().__init__(settings)
        self._open_route = open_route
        self._feed: Feed | None = None
        self._framer = Framer()
        self._not_before_s = self._quiet_until_s = -math.inf
        self._noise_on = False

    def connect(self) -> None:
        self.close()
        self._feed = feed = Feed(self._open_route)
        while (route := feed.route) is None:
            self._wait(feed)
        self.name, self.identity, self.keeps_phase = route.name, route.identity, route.keeps_phase

    def close(self) -> None:
        feed, self._feed = self._feed, None
        self._framer.interrupt()
        if feed is not None:
            feed.close()

    def read(self) -> Frame:
        feed = self._feed
        if feed is None or feed.route is None:
            raise DeviceLostError(f"{self.name} is not connected.")
        n_samples = self.settings.frame_samples or feed.route.frame_samples
        while (frame := self._framer.take(n_samples)) is None:
            if (block := feed.take()) is None:
                self._show(feed.route.status)
                self._wait(feed)
            elif block.earliest_s >= self._not_before_s and block.is_reference == self._noise_on:
                self._framer.add(block)
        self.status = None
        return self._checked(frame) if frame.phase_aligned else frame

    def discard_stale(self) -> None:
        self._framer.interrupt()
        self._not_before_s = time.monotonic()

    def reference(self) -> AbstractContextManager[None]:
        route = self._feed and self._feed.route
        return self._noise_source(route) if isinstance(route, UsbRoute) else super().reference()

    @contextmanager
    def _noise_source(self, route: UsbRoute) -> Iterator[None]:
        try:
            self._noise_on = True
            self.discard_stale()
            with route.reference():
                yield
        finally:
            self._noise_on = False
            self.discard_stale()

    def _checked(self, frame: Frame) -> Frame:
        """Flag a slip in a server's frame. Only the server's own periodic check can mend it."""
        if frame.n_samples < LOOK_SAMPLES:
            return frame
        if slipped := Look(frame.iq[:, -LOOK_SAMPLES:]).slipped():
            self._warn_of_slip()
        return replace(frame, flags=(*frame.flags, *map(slip_flag, slipped)))

    def _warn_of_slip(self) -> None:
        if time.monotonic() > self._quiet_until_s:
            self._quiet_until_s = time.monotonic() + _SERVER_CHECK_S
            _log.warning(
                "A tuner seems to have lost samples, so the count leaves it out. The server mends "
                "that at its next check, within 5 minutes, or when it is restarted."
            )

    def _wait(self, feed: Feed) -> None:
        if self.stopping.is_set():
            raise DeviceLostError(f"{self.name} was stopped.")
        feed.wait()

    def _show(self, status: str | None) -> None:
        if status and status != self.status:
            self.status = status
            _log.info("%s", status)
