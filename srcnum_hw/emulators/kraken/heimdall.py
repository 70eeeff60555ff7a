"""Heimdall v1, with the sequences of frames that the real chain sends and its ways of dying."""

import queue
import select
import socket
import struct
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from srcnum_hw.devices.kraken.heimdall import COMMAND_BYTES, FIRST_REQUEST, NEXT_REQUEST
from srcnum_hw.devices.kraken.heimdall_format import TRACKING, FrameType, Header
from srcnum_hw.devices.kraken.tuning import GAINS_TENTH_DB
from srcnum_hw.emulators.kraken.air import Air, Tuning
from srcnum_hw.emulators.kraken.server import KrakenEmulator
from srcnum_hw.emulators.server import Handler
from srcnum_hw.simulation.scene import Scene
from srcnum_hw.types import Complex

_CALIBRATION_SAMPLES, _USB_SAMPLES = 65536, 262144
_CHECK_EVERY_FRAMES = 687
_TICK_S = 0.05


class HeimdallEmulator(KrakenEmulator):
    """Data on `port` and control on the next.

    Args:
        frame_samples: Heimdall's `cpi_size`.
        decimation: Its `decimation_ratio`. The scene's rate is the one after it.
        data_port_open: False is Heimdall's default, `shmem` mode.

    Attributes:
        killed: A client hung up on an unanswered request, which ends the real thing.
        jammed: An unknown command has stuck the control port.
        answer_delay_s: How long a request waits before it is answered.
        asked: Set when a request arrives.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        frame_samples: int = 1048576,
        decimation: int = 1,
        data_port_open: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(scene, **options)
        self.killed = self.jammed = False
        self.answer_delay_s = 0.0
        self.asked = threading.Event()
        self._frame_samples, self._decimation = frame_samples, decimation
        self._data_port_open = data_port_open
        self._air = Air(scene, self._encode, self.loop)
        self._buffered: queue.Queue[tuple[Header, Tuning, int]] = queue.Queue(2)
        self._orders: queue.Queue[tuple[str, float | None, threading.Event]] = queue.Queue()
        self._data_client, self._control_client = threading.Lock(), threading.Lock()

    def handlers(self) -> Sequence[Handler | None]:
        return [self._serve_data if self._data_port_open else None, self._serve_control]

    def run(self) -> None:
        position = 0
        for index, header in enumerate(self._headers()):
            n_samples = header.n_samples or min(self._frame_samples, _USB_SAMPLES)
            self.pace.wait(n_samples / self.scene.sample_rate_hz)
            header = replace(header, index=index, time_ms=time.time_ns() // 10**6)
            # With both buffers full, it is the new frame that is dropped.
            while not self.closing.is_set():
                with suppress(queue.Full):
                    self._buffered.put((header, self.tuning, position), not self.real_time, _TICK_S)
                    break
                if self.real_time:
                    break
            if self.closing.is_set():
                return
            position += n_samples

    def _headers(self) -> Iterator[Header]:
        for n_frames in count(1):
            yield self._header(FrameType.DATA)
            if not self._orders.empty():
                yield from self._obey(*self._orders.get())
            elif self.check_due.is_set() or n_frames % _CHECK_EVERY_FRAMES == 0:
                self.check_due.clear()
                yield from self._calibrate()

    def _obey(self, name: str, value: float | None, taken: threading.Event) -> Iterator[Header]:
        self.commands.append((name, value))
        taken.set()
        if name == "GAIN" and value in GAINS_TENTH_DB:
            yield from self._dummies(gain_db=value / 10)
        elif name == "FREQ" and value == self.tuning.center_hz:
            yield from self._dummies(receiver=self.scene.receiver)
        elif name == "FREQ":
            yield from self._dummies(receiver=self.scene.receiver, center_hz=value)
            yield self._header(FrameType.DATA, synced=False)
            yield self._header(FrameType.DATA, synced=False, state=1)
            yield from self._calibrate()

    def _calibrate(self) -> Iterator[Header]:
        was_locked = self.tuning.receiver is self.locked_receiver
        yield from self._dummies(noise_on=True)
        for state in [TRACKING] * 10 if was_locked else [1, 2, 3, 4, 4, 5]:
            yield self._header(FrameType.CALIBRATION, synced=state > 3, state=state)
        yield from self._dummies(noise_on=False, receiver=self.locked_receiver)
        if not was_locked:
            yield self._header(FrameType.DATA, state=5)

    def _dummies(self, **changes: object) -> Iterator[Header]:
        self.change(**changes)
        for _ in range(5):
            yield self._header(FrameType.DUMMY, synced=False, state=0)

    def _header(self, kind: FrameType, synced: bool = True, state: int = TRACKING) -> Header:
        lengths = {FrameType.DATA: self._frame_samples, FrameType.CALIBRATION: _CALIBRATION_SAMPLES}
        rate_hz = round(self.scene.sample_rate_hz)
        return Header(
            lengths.get(kind, 0),
            round(self.tuning.center_hz),
            rate_hz,
            rate_hz * self._decimation,
            (round(10 * self.tuning.gain_db),) * self.scene.array.n_sensors,
            kind,
            delay_synced=synced,
            iq_synced=synced,
            sync_state=state,
            noise_on=self.tuning.noise_on,
        )

    def _encode(self, iq: Complex) -> tuple[int, bytes]:
        clipped = iq.view(np.float32).max(axis=1) > 0.999
        iq -= iq.mean(axis=1, keepdims=True)
        if self._decimation > 1:
            iq[:, :16] = np.roll(iq[:, -16:], 1, axis=0)
        return sum(1 << int(channel) for channel in np.flatnonzero(clipped)), iq.tobytes()

    def _serve_data(self, connection: socket.socket) -> None:
        if not self._data_client.acquire(timeout=4 * _TICK_S):
            with self._data_client:
                return
        try:
            expected = FIRST_REQUEST
            while connection.recv(1024) == expected:
                expected = NEXT_REQUEST
                self._answer(connection)
        finally:
            self._data_client.release()

    def _answer(self, connection: socket.socket) -> None:
        self.asked.set()
        self.closing.wait(self.answer_delay_s)
        header, tuning, position = self._next_buffered()
        overdriven, payload = 0, b""
        if header.n_samples:
            overdriven, payload = self._air.read(tuning, position, header.n_samples)
        # Only a goodbye or a hang-up can come before the answer.
        if select.select([connection], [], [], 0)[0] and not self.closing.is_set():
            self.killed = True
            self.close()
        connection.sendall(replace(header, overdriven=overdriven).pack())
        if payload:
            self.send_samples(connection, memoryview(payload))

    def _next_buffered(self) -> tuple[Header, Tuning, int]:
        while not self.closing.is_set():
            with suppress(queue.Empty):
                return self._buffered.get(timeout=_TICK_S)
        raise ConnectionAbortedError

    def _serve_control(self, connection: socket.socket) -> None:
        with self._control_client:
            while (message := connection.recv(COMMAND_BYTES)) and not message.startswith(b"EXIT"):
                name, taken = message[:4].decode("latin-1"), threading.Event()
                known = name in ("INIT", "FREQ", "GAIN", "AGC ", "STHU")
                if known and len(message) == COMMAND_BYTES:
                    layout = {"FREQ": "<Q", "GAIN": "<I"}.get(name)
                    value = struct.unpack_from(layout, message, 4)[0] if layout else None
                    self._orders.put((name, value, taken))
                else:
                    self.jammed = True
                while not taken.wait(_TICK_S):
                    if self.closing.is_set():
                        return
                connection.sendall(b"FNSD".ljust(COMMAND_BYTES, b"\0"))
