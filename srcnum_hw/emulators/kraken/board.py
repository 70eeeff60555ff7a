"""The hardware beneath the fake librtlsdr: tuners on one clock, each with a stream of its own."""

import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.emulators.kraken.air import Air, Pace, Tuning
from srcnum_hw.emulators.server import Fault
from srcnum_hw.sample_format import RTL_BYTES
from srcnum_hw.simulation.scene import Scene

_CHUNK_SAMPLES = 16384
_LATE_CHUNKS = 3
_LONGEST_LOCKING_JUMP_HZ = 1.5e9
_TICK_S = 0.02


@dataclass(eq=False)
class Chip:
    """One RTL2832U and its tuner.

    Attributes:
        offset: The samples by which its stream starts late, which makes the channel early.
        position: The next sample that its stream delivers, or None if it delivers none.
        idle: Clear while an asynchronous read runs.
    """

    channel: int
    serial: str
    offset: int
    is_open: bool = False
    dithering: bool = True
    drifts: bool = True
    automatic_gain: bool = True
    center_hz: int = 80_000_000
    usbfs_bytes: int = 0
    position: int | None = None
    lost_samples: int = 0
    fault: Fault | None = None
    cancelled: bool = False
    idle: threading.Event = field(default_factory=threading.Event)


class Board:
    """A KrakenSDR, or with four channels in the scene a KerberosSDR.

    Args:
        real_time: False delivers samples as fast as they are taken.
        loop: See `Air`.

    Attributes:
        chips: In channel order. `on_bus` has them in USB order.
        open_error: What opening a tuner returns, such as -3 (no permission) or -6 (busy).
        gain_fails, gpio_stuck: Those writes fail, the second one silently.
    """

    def __init__(self, scene: Scene, *, real_time: bool = True, loop: int | None = None) -> None:
        n_channels, self._rng = scene.array.n_sensors, np.random.default_rng(scene.seed)
        offsets = self._rng.integers(12000, size=n_channels).tolist()
        self.chips = [Chip(n, str(1000 + n), offset) for n, offset in enumerate(offsets)]
        for chip in self.chips:
            chip.idle.set()
        self.on_bus = self.chips[::-1]
        fractions = self._rng.uniform(-0.5, 0.5, n_channels)
        self.tuning = Tuning(
            replace(scene.receiver, delay_samples=fractions),
            scene.center_hz,
            scene.sample_rate_hz,
            isolation_db=0 if n_channels == 4 else 40,
        )
        self.open_error = 0
        self.gain_fails = self.gpio_stuck = False
        self.noise_switchings = 0
        self._air = Air(scene, RTL_BYTES.encode, loop)
        self._pace = Pace(real_time, threading.Event())
        self._moved = threading.Condition()
        self._chunks: dict[int, NDArray[np.uint8]] = {}
        self._n_chunks = self._n_started = 0
        self._in_flight: deque[Tuning] = deque(maxlen=_LATE_CHUNKS)

    def change(self, **changes: object) -> None:
        """Replace some of `tuning`. The samples show it a few buffers later."""
        self.tuning = replace(self.tuning, **changes)  # type: ignore[arg-type]

    def switch_noise(self, on: bool) -> None:
        if not self.gpio_stuck:
            self.noise_switchings += on and not self.tuning.noise_on
            self.change(noise_on=on)

    def tune(self, chip: Chip, center_hz: int) -> bool:
        """Rewrite one PLL, which gives it a new phase. Says whether it locked."""
        if center_hz - chip.center_hz > _LONGEST_LOCKING_JUMP_HZ:
            return False
        chip.center_hz, chip.drifts = center_hz, chip.dithering
        phase_deg = self.tuning.receiver.phase_deg.copy()
        phase_deg[chip.channel] = self._rng.uniform(-180, 180)
        receiver = replace(self.tuning.receiver, phase_deg=phase_deg)
        self.change(center_hz=center_hz, receiver=receiver)
        return True

    def slip(self, channel: int, n_samples: int) -> None:
        """Lose samples on one tuner, silently."""
        self.chips[channel].lost_samples = n_samples

    def inject(self, fault: Fault, channel: int = 1) -> None:
        """Make one tuner's stream end, fall silent, or deliver stray bytes."""
        self.chips[channel].fault = fault

    def stream(self, chip: Chip, n_samples: int) -> Iterator[NDArray[np.uint8]]:
        """One tuner's transfers, until it is cancelled or fails."""
        chip.cancelled = False
        chip.idle.clear()
        try:
            self._join(chip)
            while not chip.cancelled:
                fault, chip.fault = chip.fault, None
                if fault == "disconnect":
                    return
                if fault == "garbage":
                    yield self._rng.integers(256, size=2 * n_samples, dtype=np.uint8)
                elif fault == "stall":
                    chip.position = None
                elif (raw := self._transfer(chip, n_samples)) is not None:
                    yield raw
        finally:
            chip.position = None
            chip.idle.set()

    def _join(self, chip: Chip) -> None:
        """Start a stream. The clock waits for all, so that offsets do not depend on the load."""
        with self._moved:
            self._in_flight.clear()
            chip.position = self._n_chunks * _CHUNK_SAMPLES + chip.offset
            self._n_started += 1
            self._moved.notify_all()
            while self._n_started % len(self.on_bus) and not chip.cancelled:
                self._moved.wait(_TICK_S)

    def _transfer(self, chip: Chip, n_samples: int) -> NDArray[np.uint8] | None:
        """The chip's next samples, or None while it is stalled or far ahead of another."""
        with self._moved:
            slowest = min((c.position for c in self.chips if c.position is not None), default=0)
            if chip.position is None or chip.position > slowest + n_samples:
                self._moved.wait(_TICK_S)
                return None
            start, chip.lost_samples = chip.position + chip.lost_samples, 0
            chip.position = start + n_samples
            first, skipped = divmod(start, _CHUNK_SAMPLES)
            while self._n_chunks * _CHUNK_SAMPLES < chip.position:
                self._make_chunk(oldest_needed=slowest // _CHUNK_SAMPLES)
            last = (chip.position - 1) // _CHUNK_SAMPLES
            rows = [self._chunks[index][chip.channel] for index in range(first, last + 1)]
            self._moved.notify_all()
        raw = np.concatenate(rows)[2 * skipped :][: 2 * n_samples]
        if chip.drifts:
            return RTL_BYTES.encode(RTL_BYTES.decode(raw) * np.exp(1j * self._rng.normal()))
        return raw

    def _make_chunk(self, oldest_needed: int) -> None:
        self._pace.wait(_CHUNK_SAMPLES / self.tuning.sample_rate_hz)
        self._in_flight.append(self.tuning)
        self._chunks = {key: raw for key, raw in self._chunks.items() if key >= oldest_needed}
        start = self._n_chunks * _CHUNK_SAMPLES
        self._chunks[self._n_chunks] = self._air.read(self._in_flight[0], start, _CHUNK_SAMPLES)
        self._n_chunks += 1
