"""What a KrakenSDR's tuners deliver for a scene, at any tuning."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from srcnum_hw.devices.kraken.tuning import DEFAULT_GAIN_DB
from srcnum_hw.simulation.receiver import Receiver
from srcnum_hw.simulation.scene import Emitter, Scene
from srcnum_hw.simulation.simulator import Simulator
from srcnum_hw.types import Complex

T = TypeVar("T")

_NOISE_SOURCE_DB = 11.0
_PHASE_DEG_PER_DB = 0.3


@dataclass(frozen=True)
class Tuning:
    """The state of the radio. The scene's levels are those at the default gain.

    Attributes:
        receiver: The errors that are left in the samples.
        isolation_db: How much weaker the antennas are while the noise source is on.
    """

    receiver: Receiver
    center_hz: float
    sample_rate_hz: float
    gain_db: float = DEFAULT_GAIN_DB
    noise_on: bool = False
    noise_db: float = _NOISE_SOURCE_DB
    isolation_db: float = 40.0

    def hear(self, scene: Scene) -> Scene:
        """The scene as the radio hears it. Its emitters stay on their own frequencies."""
        emitters = [
            replace(
                emitter,
                offset_hz=emitter.offset_hz + scene.center_hz - self.center_hz,
                snr_db=emitter.snr_db - self.noise_on * self.isolation_db,
            )
            for emitter in scene.emitters
        ]
        if self.noise_on:
            width_hz = 1.2 * self.sample_rate_hz
            emitters.append(Emitter("noise", 0, width_hz, self.noise_db, bearing_deg=None))
        extra_db = self.gain_db - DEFAULT_GAIN_DB
        turn_deg = _PHASE_DEG_PER_DB * extra_db * np.sin(self.receiver.phase_deg)
        receiver = replace(
            self.receiver,
            gain_db=self.receiver.gain_db + extra_db,
            phase_deg=self.receiver.phase_deg + turn_deg,
        )
        return Scene(
            tuple(emitters), scene.array, receiver, self.center_hz, self.sample_rate_hz, scene.seed
        )


def aligned(receiver: Receiver) -> Receiver:
    """A receiver after a server has taken out its delays, gains and phases."""
    zeros = np.zeros_like(receiver.gain_db)
    return replace(receiver, gain_db=zeros, phase_deg=zeros, delay_samples=zeros)


def slipped(receiver: Receiver, channel: int, n_samples: int) -> Receiver:
    """A receiver after one tuner has lost samples, which makes that channel early."""
    lost = n_samples * (np.arange(receiver.gain_db.size) == channel)
    return replace(receiver, delay_samples=receiver.delay_samples - lost)


class Air(Generic[T]):
    """Simulates stretches of a scene, and encodes them for the wire.

    Args:
        loop: Make only this many stretches for each tuning and then repeat them, so that an
            emulator costs next to nothing in a benchmark.
    """

    def __init__(self, scene: Scene, encode: Callable[[Complex], T], loop: int | None) -> None:
        self._scene, self._encode, self._loop = scene, encode, loop
        self._made: dict[tuple[Tuning, int, int], T] = {}
        self._next: tuple[Tuning, int] | None = None

    def read(self, tuning: Tuning, start: int, n_samples: int) -> T:
        """The samples from number `start` on. Consecutive stretches join without a seam."""
        if self._loop is None:
            return self._make(tuning, start, n_samples)
        key = tuning, start // n_samples % self._loop * n_samples, n_samples
        if key not in self._made:
            self._made[key] = self._make(*key)
        return self._made[key]

    def _make(self, tuning: Tuning, start: int, n_samples: int) -> T:
        if self._next != (tuning, start):
            start_s = start / tuning.sample_rate_hz
            self._simulator = Simulator(tuning.hear(self._scene), start_s, n_samples)
        self._next = tuning, start + n_samples
        return self._encode(self._simulator.read(n_samples))


class Pace:
    """Keeps real time, unless told not to. Time lost to a slow simulation is not made up for."""

    def __init__(self, real_time: bool, closing: threading.Event) -> None:
        self._real_time, self._closing = real_time, closing
        self._due_s = time.monotonic()

    def wait(self, seconds: float) -> None:
        """Wait until `seconds` after the last wait was due to end."""
        if self._real_time:
            self._due_s = max(self._due_s + seconds, time.monotonic() - 0.5)
            self._closing.wait(self._due_s - time.monotonic())
