"""The radio's queue of buffers, which fills in real time and then goes stale."""

import time
from collections import deque

import numpy as np

from srcnum_hw.devices.pluto.stream import TWELVE_BITS
from srcnum_hw.emulators.pluto.board import EmulatedBoard
from srcnum_hw.simulation.simulator import Simulator

_QUEUED_BUFFERS = 4


class Capture:
    """One open buffer of `n_samples`, for the scan elements whose bits are set in `mask`."""

    def __init__(self, board: EmulatedBoard, n_samples: int, mask: int, booted_s: float) -> None:
        self.mask, self.queue = mask, deque[bytes]()
        self._board, self._n_samples, self._booted_s = board, n_samples, booted_s
        self._elements = [bit for bit in range(2 * board.n_receivers) if mask >> bit & 1]
        self._simulator: Simulator | None = None
        self._start_s = time.monotonic()

    @property
    def wait_s(self) -> float:
        """How long until the buffer being filled is full."""
        return self._start_s + self._duration_s - time.monotonic()

    def catch_up(self) -> None:
        """Queue what has been received by now. With the queue full, samples are lost."""
        for _ in range(int(1 - self.wait_s / self._duration_s)):
            if len(self.queue) == _QUEUED_BUFFERS:
                self._board.overflowed = True
                self._start_s, self._simulator = time.monotonic(), None
                return
            self.queue.append(self._receive())
            self._start_s += self._duration_s

    def follow_settings(self) -> None:
        """Let the buffers still to come show a change of the board."""
        self._simulator = None

    @property
    def _duration_s(self) -> float:
        return self._n_samples / self._board.number("INPUT voltage0", "sampling_frequency")

    def _receive(self) -> bytes:
        if self._simulator is None:
            self._simulator = Simulator(self._board.heard(), self._start_s - self._booted_s)
        # The simulator's levels lie halfway between counts; the AD936x has one at zero.
        iq = self._simulator.read(self._n_samples) * np.float32(2047.5 / 2048) - (1 + 1j) / 4096
        pairs = TWELVE_BITS.encode(iq).reshape(len(iq), -1, 2)
        return pairs.transpose(1, 0, 2).reshape(self._n_samples, -1)[:, self._elements].tobytes()
