"""A TCP connection to a Kraken server, whose failures are `DeviceLostError`s."""

import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.errors import DeviceLostError, InputError

T = TypeVar("T")

TICK_S = 0.1
STALL_S = 3.0
_CONNECT_S = 4.0
_PAUSE_S = 2.0
_MAX_LINE_BYTES = 2**16
# Each system call may wait 5 ms for the interpreter lock, so one call must be able to catch up.
_GULP_BYTES = 2**22


class Endpoint(NamedTuple):
    """A server's port."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def control(self) -> "Endpoint":
        """The control port that goes with this data port."""
        return Endpoint(self.host, self.port + 1)


class NotListeningError(DeviceLostError):
    """No connection could be made."""


class Link:
    """Connects at once. Refusals are retried for `retry_s`, as Heimdall reopens its ports.

    Attributes:
        stall_s: How long a read waits for more bytes.
        n_skipped: How many stray bytes have been thrown away.
        n_pauses: How often this process was held up for long enough to make samples old.
    """

    def __init__(self, endpoint: Endpoint, retry_s: float = 0.0) -> None:
        self.endpoint = endpoint
        self.stall_s = STALL_S
        self.n_skipped = self.n_pauses = 0
        self._socket = _connect(endpoint, retry_s)
        self._held = bytearray()
        self._scratch = np.empty(_GULP_BYTES, np.uint8).data
        self._seen_s = time.monotonic()

    def close(self) -> None:
        self._socket.close()

    def send(self, message: bytes) -> None:
        with self._failures():
            self._socket.sendall(message)

    def say_goodbye(self, message: bytes) -> None:
        """Send a last message if the server is still there, and close."""
        with suppress(DeviceLostError):
            self.send(message)
        self.close()

    def has_data(self, within_s: float = 0.0) -> bool:
        """Whether bytes, or the end of the stream, can be read now or within that time."""
        return bool(self._held) or self._readable(within_s)

    def peek(self, n_bytes: int) -> bytes:
        """The next bytes, which stay unread."""
        while len(self._held) < n_bytes:
            self._hold_more()
        return bytes(self._held[:n_bytes])

    def read(self, n_bytes: int) -> NDArray[np.uint8]:
        """Exactly `n_bytes`, received straight into a new array."""
        result = np.empty(n_bytes, np.uint8)
        filled = min(n_bytes, len(self._held))
        result.data[:filled] = memoryview(self._held)[:filled]
        del self._held[:filled]
        while filled < n_bytes:
            filled += self._receive(result.data[filled:])
        return result

    def read_line(self) -> bytes:
        """Up to and including the next newline, or a piece of an overlong line."""
        while b"\n" not in self._held and len(self._held) < _MAX_LINE_BYTES:
            self._hold_more()
        return self.read(self._held.find(b"\n") + 1 or len(self._held)).tobytes()

    def find(self, *markers: bytes) -> bytes:
        """Skip to the first of `markers`, leave it unread, and return it."""
        return self._find(markers, self._deadline_s())

    def find_header(self, marker: bytes, n_bytes: int, parse: Callable[[bytes], T]) -> T:
        """Skip to the next `marker` whose `n_bytes` make sense to `parse`. They stay unread."""
        deadline_s = self._deadline_s()
        while True:
            self._find((marker,), deadline_s)
            try:
                return parse(self.peek(n_bytes))
            except InputError:
                self._skip(1)

    def drain(self) -> bool:
        """Throw away any bytes that are waiting, and those that follow. Says if there were any."""
        n_skipped, deadline_s, within_s = self.n_skipped, self._deadline_s(), 0.0
        with suppress(DeviceLostError):
            while self.has_data(within_s) and time.monotonic() < deadline_s:
                self.peek(1)
                self._skip(len(self._held))
                within_s = 3 * TICK_S
        return self.n_skipped > n_skipped

    def _deadline_s(self) -> float:
        return time.monotonic() + self.stall_s

    def _find(self, markers: tuple[bytes, ...], deadline_s: float) -> bytes:
        while True:
            found = [(at, marker) for marker in markers if (at := self._held.find(marker)) >= 0]
            kept = max(map(len, markers)) - 1
            n_junk = min(found)[0] if found else max(0, len(self._held) - kept)
            if n_junk and time.monotonic() > deadline_s:
                raise DeviceLostError(f"{self.endpoint} sends bytes that make no sense.")
            self._skip(n_junk)
            if found:
                return min(found)[1]
            self._hold_more()

    def _skip(self, n_bytes: int) -> None:
        del self._held[:n_bytes]
        self.n_skipped += n_bytes

    def _hold_more(self) -> None:
        self._held += self._scratch[: self._receive(self._scratch)]

    def _readable(self, within_s: float) -> bool:
        readable, _, _ = select.select([self._socket], [], [], within_s)
        previous_s, self._seen_s = self._seen_s, time.monotonic()
        self.n_pauses += self._seen_s - previous_s > within_s + _PAUSE_S
        return bool(readable)

    def _receive(self, target: memoryview) -> int:
        # Counting ticks, not the clock, keeps Ctrl-Z from looking like a stall.
        if not any(self._readable(TICK_S) for _ in range(round(self.stall_s / TICK_S))):
            raise DeviceLostError(f"{self.endpoint} has sent nothing for {self.stall_s:.0f} s.")
        with self._failures():
            n_bytes = self._socket.recv_into(target)
        if not n_bytes:
            raise DeviceLostError(f"{self.endpoint} closed the connection.")
        return n_bytes

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeviceLostError(
                f"The connection to {self.endpoint} broke: {error.strerror or error}."
            ) from error


def _connect(endpoint: Endpoint, retry_s: float) -> socket.socket:
    # SO_RCVBUF is left alone: Linux grows the buffer to megabytes, but caps a set one at 208 KiB.
    deadline_s = time.monotonic() + retry_s
    while True:
        try:
            connection = socket.create_connection(endpoint, _CONNECT_S)
        except (OSError, UnicodeError) as error:
            if not isinstance(error, ConnectionRefusedError) or time.monotonic() >= deadline_s:
                reason = getattr(error, "strerror", None) or error
                raise NotListeningError(f"Nothing answers at {endpoint} ({reason}).") from error
            time.sleep(TICK_S)
        else:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connection
