"""iiod's text protocol, which the real libiio and pyadi-iio speak."""

import errno
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from srcnum_hw.emulators.pluto.board import EmulatedBoard
from srcnum_hw.emulators.pluto.capture import Capture
from srcnum_hw.emulators.pluto.context import Key, describe
from srcnum_hw.emulators.server import Emulator, Handler
from srcnum_hw.errors import InputError
from srcnum_hw.simulation.scene import Scene

_LONGEST_LINE, _LONGEST_VALUE, _LARGEST_BUFFER = 1024, 2**16, 2**22
_CHUNK_BYTES = 2**18


class PlutoEmulator(Emulator):
    """A Pluto for a scene of two channels, or an FMComms5 for one of four.

    Args:
        one_receiver: Run the firmware that a Pluto ships with.
    """

    def __init__(
        self, scene: Scene, *, host: str = "127.0.0.1", port: int = 0, one_receiver: bool = False
    ) -> None:
        super().__init__(scene, host=host, port=port)
        if (n_channels := scene.array.n_sensors) not in (2, 4):
            raise InputError(
                f"A Pluto has 2 channels and an FMComms5 has 4, but the scene has {n_channels}. "
                "Change its channels."
            )
        self.board = EmulatedBoard(scene, 1 if one_receiver else n_channels)
        self._xml, self._names = describe(self.board.values, f"emulated{scene.seed}")
        self._booted_s = time.monotonic()
        self._capture: Capture | None = None
        self._streamer: socket.socket | None = None
        self._turn = threading.Lock()

    def handlers(self) -> list[Handler]:
        return [self._serve]

    @contextmanager
    def changing(self) -> Iterator[EmulatedBoard]:
        """Change the board or its scene. Buffers that are already queued keep the old samples."""
        with self._turn:
            if self._capture:
                self._capture.catch_up()
                self._capture.follow_settings()
            yield self.board

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("rb") as reader:
                while line := reader.readline(_LONGEST_LINE):
                    words = line.decode("ascii", "replace").split()
                    if words == ["EXIT"]:
                        return
                    if words:
                        connection.sendall(self._reply(words, reader, connection))
        finally:
            self._release(connection)

    def _reply(self, words: list[str], reader: BinaryIO, connection: socket.socket) -> bytes:
        try:
            match words:
                case ["PRINT"]:
                    return _counted(self._xml)
                case ["VERSION"]:
                    return b"0.25.0000000\n"
                case ["TIMEOUT", _] | ["SET", _, "BUFFERS_COUNT", _]:
                    return b"0\n"
                case ["READ", device, *place, name]:
                    return _counted(
                        self.board.read(self._key(device, place, name)).encode() + b"\0"
                    )
                case ["WRITE", device, *place, name, size] if 0 <= int(size) <= _LONGEST_VALUE:
                    text = reader.read(int(size)).rstrip(b"\0").decode()
                    return b"%d\n" % (
                        self._write(self._key(device, place, name), text) or int(size)
                    )
                case ["OPEN", _, samples, mask] if 0 < int(samples) <= _LARGEST_BUFFER:
                    return b"%d\n" % self._open(connection, int(samples), int(mask, 16))
                case ["READBUF", _, _] if self._capture and self._streamer is connection:
                    self.send_samples(connection, self._next_buffer(self._capture))
                    return b""
                case ["CLOSE", _]:
                    self._release(connection)
                    return b"0\n"
        except KeyError:
            return b"%d\n" % -errno.ENOENT
        except ValueError:
            pass
        return b"%d\n" % -errno.EINVAL

    def _key(self, device: str, place: list[str], name: str) -> Key:
        return Key(self._names[device], " ".join(place), name)

    def _write(self, key: Key, text: str) -> int:
        """0, or the negative errno of a refusal."""
        if key.name == "direct_reg_access":  # Polled with every buffer, and changes no samples.
            self.board.write(key, text)
            return 0
        with self.changing() as board:
            try:
                board.write(key, text)
            except OSError as error:
                return -(error.errno or errno.EINVAL)
        return 0

    def _open(self, connection: socket.socket, n_samples: int, mask: int) -> int:
        with self._turn:
            if self._capture:
                return -errno.EBUSY
            self._capture = Capture(self.board, n_samples, mask, self._booted_s)
            self._streamer = connection
        return 0

    def _release(self, connection: socket.socket) -> None:
        with self._turn:
            if self._streamer is connection:
                self._capture = self._streamer = None

    def _next_buffer(self, capture: Capture) -> bytes:
        """The reply to READBUF: counted chunks, with the channel mask after the first count."""
        while True:
            with self._turn:
                capture.catch_up()
                if capture.queue:
                    data = capture.queue.popleft()
                    break
            if self.closing.wait(capture.wait_s):
                raise ConnectionAbortedError
        chunks = [data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES)]
        return b"".join(
            b"%d\n%s%s" % (len(chunk), b"" if index else b"%08x\n" % capture.mask, chunk)
            for index, chunk in enumerate(chunks)
        )


def _counted(payload: bytes) -> bytes:
    return b"%d\n%s\n" % (len(payload), payload)
