"""krakensdr_suite's server, whose flags run ahead of its samples and which drops slow clients."""

import json
import queue
import re
import select
import socket
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from srcnum_hw.devices.kraken.suite_format import CONVERGED, COOLING_DOWN, SUITE_BYTES, Packet
from srcnum_hw.emulators.kraken.air import Air
from srcnum_hw.emulators.kraken.server import KrakenEmulator
from srcnum_hw.emulators.server import Handler
from srcnum_hw.errors import InputError
from srcnum_hw.simulation.scene import Scene

_PACKET_SAMPLES = 16384
_FLAG_LEAD_S, _COOL_DOWN_S, _CHECK_EVERY_S = 0.4, 3.0, 300.0
_CLIENT_BACKLOG = 128
_TICK_S = 0.05
_SETTING = re.compile(rb'"set_(frequency|gain)":.*"\1":\s*(-?\d{1,12}(?:\.\d+)?)')
_RANGES = {"frequency": (24e6, 1766e6), "gain": (0, 50)}


class SuiteEmulator(KrakenEmulator):
    """Data on `port` and control on the next.

    Attributes:
        state_flags: Bits to add to every packet's state, such as `STALE`.
    """

    def __init__(self, scene: Scene, **options: Any) -> None:
        if scene.array.n_sensors > 8:
            raise InputError("krakensdr_suite serves 8 channels at most. Use fewer in the scene.")
        super().__init__(scene, **options)
        self.state_flags = 0
        self._air = Air(scene, SUITE_BYTES.encode, self.loop)
        self._packet_s = _PACKET_SAMPLES / scene.sample_rate_hz
        self._clients: list[queue.Queue[bytes]] = []
        self._orders: deque[tuple[str, float]] = deque()

    def handlers(self) -> Sequence[Handler | None]:
        return [self._serve_data, self._serve_control]

    def run(self) -> None:
        in_flight = deque([self.tuning], maxlen=1 + round(_FLAG_LEAD_S / self._packet_s))
        for index, state in enumerate(self._states()):
            self.pace.wait(self._packet_s)
            while not (self.real_time or self._has_room() or self.closing.wait(_TICK_S / 10)):
                pass
            if self.closing.is_set():
                return
            in_flight.append(now := self.tuning)
            if not self._clients:
                continue
            raw = self._air.read(in_flight[0], index * _PACKET_SAMPLES, _PACKET_SAMPLES)
            tuning = (now.center_hz,) * len(raw), (now.gain_db,) * len(raw)
            message = Packet(raw, *tuning, state | self.state_flags, now.noise_on).pack()
            for client in list(self._clients):
                with suppress(queue.Full):
                    client.put_nowait(message)

    def _has_room(self) -> bool:
        return bool(self._clients) and all(client.qsize() < 2 for client in self._clients)

    def _states(self) -> Iterator[int]:
        """Each packet's state, with the changes to the radio that go with it."""
        while True:
            for state in self._hold(CONVERGED, _CHECK_EVERY_S):
                if self._orders or self.check_due.is_set():
                    break
                yield state
            self.check_due.clear()
            if self._obey():
                for state in self._hold(COOLING_DOWN, _COOL_DOWN_S):
                    self._obey()
                    yield state
            self.change(noise_on=True)
            locked = self.tuning.receiver is self.locked_receiver
            for stage in [CONVERGED] * 4 if locked else range(CONVERGED + 1):
                yield from self._hold(stage, 0.25)
            self.change(noise_on=False, receiver=self.locked_receiver)

    def _hold(self, state: int, seconds: float) -> Iterator[int]:
        for _ in range(max(1, round(seconds / self._packet_s))):
            yield state

    def _obey(self) -> bool:
        ordered = bool(self._orders)
        while self._orders:
            name, value = self._orders.popleft()
            field = "center_hz" if name == "frequency" else "gain_db"
            self.change(receiver=self.scene.receiver, **{field: value})
        return ordered

    def _serve_data(self, connection: socket.socket) -> None:
        packets: queue.Queue[bytes] = queue.Queue(_CLIENT_BACKLOG)
        self._clients.append(packets)
        try:
            while not self.closing.is_set():
                if packets.full():
                    connection.sendall(packets.get()[:_PACKET_SAMPLES])
                    return
                with suppress(queue.Empty):
                    self.send_samples(connection, packets.get(timeout=_TICK_S))
        finally:
            self._clients.remove(packets)

    def _serve_control(self, connection: socket.socket) -> None:
        while True:
            replies = []
            if select.select([connection], [], [], 0.5)[0]:
                if not (received := connection.recv(4096)):
                    return
                replies = [self._reply(line) for line in received.splitlines()]
            for message in [self._status(), *replies]:
                connection.sendall(json.dumps(message).encode() + b"\n")

    def _reply(self, line: bytes) -> dict[str, object]:
        if (match := _SETTING.search(line)) is None:
            return {"status": "error", "message": "Unknown command"}
        name, value = match[1].decode(), float(match[2])
        if not _RANGES[name][0] <= value <= _RANGES[name][1]:
            return {"status": "error", "message": f"{name} out of range"}
        self.commands.append((name, value))
        self._orders.append((name, value))
        return {"status": "success", name: value}

    def _status(self) -> dict[str, object]:
        settings = {
            "center_freq": self.tuning.center_hz,
            "gain": self.tuning.gain_db,
            "sample_rate": self.scene.sample_rate_hz,
        }
        return {"settings": settings, "num_channels": self.scene.array.n_sensors}
