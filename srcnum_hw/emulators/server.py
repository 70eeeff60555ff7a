"""The TCP server that every network emulator builds on, and the faults that they all share."""

import socket
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Literal, Self, TypeAlias

import numpy as np

from srcnum_hw.errors import DeviceError
from srcnum_hw.simulation.scene import Scene

Fault: TypeAlias = Literal["disconnect", "stall", "garbage"]
Handler: TypeAlias = Callable[[socket.socket], None]

_GARBAGE_BYTES = 1001
_PORT_ATTEMPTS = 20
_JOIN_S = 2.0


class Emulator(ABC):
    """A radio's server for one scene. It listens from `start`, or for a `with` block.

    Args:
        port: The first of its ports. With 0, free ones are chosen and `port` then says which.
    """

    def __init__(self, scene: Scene, *, host: str = "127.0.0.1", port: int = 0) -> None:
        self.scene, self.host, self.port = scene, host, port
        self.closing = threading.Event()
        self._faults: deque[Fault] = deque()
        self._sockets: set[socket.socket] = set()
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    @abstractmethod
    def handlers(self) -> Sequence[Handler | None]:
        """What serves a client of `port`, of `port + 1`, and so on; None leaves a port closed.

        Each call has its own thread. The connection is closed when it returns or raises `OSError`.
        """

    @property
    def address(self) -> str:
        """What to give `--address`."""
        return f"{self.host}:{self.port}"

    def start(self) -> None:
        """Open the ports and serve in the background."""
        handlers = self.handlers()
        for listener, handler in zip(self._bind(len(handlers)), handlers, strict=True):
            if handler is None:
                listener.close()
            else:
                listener.listen()
                self._spawn(listener, self._accept, handler)

    def close(self) -> None:
        """Close the ports and drop every client."""
        with self._lock:
            self.closing.set()
            for open_socket in self._sockets:
                with suppress(OSError):
                    open_socket.shutdown(socket.SHUT_RDWR)
        # Python aborts if it exits while a thread is inside SciPy's FFT.
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(_JOIN_S)

    def in_background(self, work: Callable[[], None]) -> None:
        """Run `work` on a thread that `close` waits for. It must end once `closing` is set."""
        thread = threading.Thread(target=work, name=type(self).__name__, daemon=True)
        with self._lock:
            thread.start()
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def inject(self, fault: Fault) -> None:
        """Make one later `send_samples` go wrong, half way through."""
        self._faults.append(fault)

    def send_samples(self, connection: socket.socket, message: bytes | memoryview) -> None:
        """Send a message that holds samples, subject to the next injected fault."""
        if not self._faults:
            connection.sendall(message)
            return
        fault, half = self._faults.popleft(), len(message) // 2
        connection.sendall(message[:half])
        if fault == "garbage":
            connection.sendall(np.random.default_rng(self.scene.seed).bytes(_GARBAGE_BYTES))
            connection.sendall(message[half:])
            return
        while fault == "stall" and connection.recv(4096):
            pass
        raise ConnectionAbortedError(fault)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _bind(self, n_ports: int) -> list[socket.socket]:
        for _ in range(1 if self.port else _PORT_ATTEMPTS):
            try:
                with ExitStack() as stack:
                    listeners = [stack.enter_context(socket.socket()) for _ in range(n_ports)]
                    port = self.port
                    for offset, listener in enumerate(listeners):
                        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                        listener.bind((self.host, port + offset))
                        port = listeners[0].getsockname()[1]
                    stack.pop_all()
            except (OSError, OverflowError) as error:
                reason = getattr(error, "strerror", None) or error
            else:
                self.port = port
                return listeners
        raise DeviceError(
            f"Cannot listen on {self.host}:{self.port}: {reason}. Choose another --port or --host."
        )

    def _accept(self, listener: socket.socket, handler: Handler) -> None:
        while True:
            connection, _ = listener.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._spawn(connection, handler)

    def _spawn(self, owned: socket.socket, work: Callable[..., None], *arguments: object) -> None:
        def run() -> None:
            with owned, suppress(OSError):
                try:
                    work(owned, *arguments)
                finally:
                    with self._lock:
                        self._sockets.discard(owned)

        with self._lock:
            if self.closing.is_set():
                owned.close()
                return
            self._sockets.add(owned)
        self.in_background(run)
