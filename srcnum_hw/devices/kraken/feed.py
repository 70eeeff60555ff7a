"""The thread that owns a route, and the bounded queue that it fills.

Everything said to the radio is said here, so an interrupt in the caller's thread can neither
abandon a request to Heimdall nor leave the noise source on.
"""

import atexit
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import closing

from srcnum_hw.devices.kraken.background import in_background
from srcnum_hw.devices.kraken.route import Block, Route
from srcnum_hw.errors import DeviceLostError

_POLL_S = 0.05
_BACKLOG_S = 1.5


class Feed:
    """Opens a route and reads it until `close`. A slow taker loses the oldest blocks."""

    def __init__(self, open_route: Callable[[threading.Event], Route]) -> None:
        self.route: Route | None = None
        self._open_route = open_route
        self._leaving = threading.Event()
        self._blocks: deque[Block] = deque()
        self._arrived = threading.Event()
        self._work = in_background(self._run)
        atexit.register(self.close)

    def wait(self) -> None:
        """Wait briefly for news. Raises whatever ended the route, once no blocks are left."""
        self._arrived.wait(_POLL_S)
        self._arrived.clear()
        if self._work.done() and not self._blocks:
            self._work.result()
            raise DeviceLostError("The KrakenSDR was closed.")

    def take(self) -> Block | None:
        """The oldest block, if there is one."""
        return self._blocks.popleft() if self._blocks else None

    def close(self) -> None:
        """Wait until the route has left the radio. A further Ctrl-C takes effect after that."""
        self._leaving.set()
        interrupt = None
        while not self._work.done():
            try:
                wait([self._work])
            except KeyboardInterrupt as error:
                interrupt = error
        atexit.unregister(self.close)
        self._blocks.clear()
        if interrupt:
            raise interrupt

    def _run(self) -> None:
        with closing(self._open_route(self._leaving)) as self.route:
            self._arrived.set()
            for block in self.route.blocks():
                self._blocks.append(block)
                while len(self._blocks) > max(2, _BACKLOG_S * block.rate_hz / block.n_samples):
                    self._blocks.popleft()
                self._arrived.set()
