"""What the two servers' routes share: asking for a tuning, and checking that it came."""

import threading
import time
from abc import abstractmethod
from concurrent.futures import Future
from functools import partial

from srcnum_hw.devices.base import Settings
from srcnum_hw.devices.kraken.background import in_background
from srcnum_hw.devices.kraken.link import TICK_S, Link, NotListeningError
from srcnum_hw.devices.kraken.route import Route
from srcnum_hw.devices.kraken.tuning import nearest_gain_db
from srcnum_hw.errors import DeviceError
from srcnum_hw.units import format_hz

REPLY_S = 10.0
_FAREWELL_S = 5.0
_OBEY_S = 10.0


class ServerRoute(Route):
    """A server's data port. The control port is opened only to change something.

    Attributes:
        title: The server's name in messages.
        tolerance_hz: A frequency this close to the one asked for is left alone.
    """

    keeps_phase = True
    title: str
    tolerance_hz: float

    def __init__(self, link: Link, settings: Settings, leaving: threading.Event) -> None:
        super().__init__(settings, leaving)
        self.link = link
        self.name = f"KrakenSDR ({self.title} at {link.endpoint})"
        self.identity = f"kraken-{link.endpoint.host}"
        self._commands: Future[None] | None = None
        self._wrong_since_s: float | None = None

    @abstractmethod
    def command(self, center_hz: float | None, gain_db: float | None) -> None:
        """Ask the control port for whichever is not None. Runs while the data port is read."""

    @property
    def commanding(self) -> bool:
        """Whether a command still awaits its reply."""
        return self._commands is not None and not self._commands.done()

    def is_tuned(self, center_hz: float, gain_db: float | None) -> bool:
        """Whether a locked server's tuning is the one asked for. If not, ask for it, once.

        Only what differs is sent: setting the same frequency again scrambles the phases, and
        neither server recalibrates after it.
        """
        new_hz, new_db = self._changes(center_hz, gain_db)
        if self._commands is not None and self._commands.done():
            self._commands.result()
        if new_hz is None and new_db is None:
            self._wrong_since_s = None
            return True
        self.status = f"Waiting for {self.title} to retune."
        if self._commands is None and not self.leaving.is_set():
            self._commands = in_background(partial(self.command, new_hz, new_db))
        if self.commanding or self._wrong_since_s is None:
            self._wrong_since_s = time.monotonic()
        elif time.monotonic() - self._wrong_since_s > _OBEY_S:
            gain = "automatic gain" if gain_db is None else f"{gain_db:g} dB"
            raise DeviceError(
                f"{self.name} stays at {format_hz(center_hz, 9)} and {gain}. Stop any other "
                "program that tunes it, or leave out --freq and --gain to follow it."
            )
        return False

    def wait_for_lock(self, reason: str) -> None:
        """Note that the server's samples cannot be counted just now."""
        self.status, self._wrong_since_s = reason, None

    def check_rate(self, rate_hz: float, remedy: str) -> None:
        """Refuse a `--rate` that is not the server's, since no command changes it."""
        if self.settings.sample_rate_hz and abs(self.settings.sample_rate_hz - rate_hz) > 1:
            raise DeviceError(
                f"{self.name} samples at {format_hz(rate_hz)}, which cannot be changed from here. "
                f"Leave out --rate, or {remedy}."
            )

    def open_control(self) -> Link:
        """Connect to the control port."""
        try:
            return Link(self.link.endpoint.control, retry_s=1.0)
        except NotListeningError as error:
            raise DeviceError(
                f"{error} That is {self.title}'s control port: let it through any firewall or "
                "tunnel, or leave out --freq, --gain and --rate to only listen."
            ) from error

    def _changes(
        self, center_hz: float, gain_db: float | None
    ) -> tuple[float | None, float | None]:
        new_hz, new_db = self.settings.center_hz, self.settings.gain_db
        if new_hz is not None and abs(new_hz - center_hz) <= self.tolerance_hz:
            new_hz = None
        if new_db is not None:
            new_db = nearest_gain_db(new_db)
            if gain_db is not None and nearest_gain_db(gain_db) == new_db:
                new_db = None
        return new_hz, new_db


def await_answer(link: Link, patience_s: float, leaving: threading.Event) -> bool:
    """Wait for bytes on `link`, but no longer than a few seconds once we are leaving."""
    while patience_s > 0 and not link.has_data(TICK_S):
        patience_s = (min(patience_s, _FAREWELL_S) if leaving.is_set() else patience_s) - TICK_S
    return patience_s > 0
