"""The simulator as a radio that keeps real time."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from srcnum_hw.devices.base import Device, Settings
from srcnum_hw.frame import Frame
from srcnum_hw.sample_format import FLOAT32, RTL_BYTES
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import with_noise_source
from srcnum_hw.simulation.scene_file import load_scene
from srcnum_hw.simulation.simulator import Simulator

_FRAME_SAMPLES = 262144
_BACKLOG_S = 2.0
_NOMINAL_GAIN_DB = 20.0


class SimulatedDevice(Device):
    """Delivers each frame when its last sample is due. A slow reader loses samples, as on air."""

    name = "simulator"
    keeps_phase = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        scene = load_scene(
            settings.scene,
            center_hz=settings.center_hz,
            sample_rate_hz=settings.sample_rate_hz,
            array=settings.array,
            seed=settings.seed,
        )
        self._gain_db = _NOMINAL_GAIN_DB if settings.gain_db is None else settings.gain_db
        gains_db = scene.receiver.gain_db + self._gain_db - _NOMINAL_GAIN_DB
        self.scene = replace(scene, receiver=replace(scene.receiver, gain_db=gains_db))
        self.identity = f"sim-{scene.array.n_sensors}ch-seed{scene.seed}"
        if (flaws := scene.receiver.impairments) != Impairments():
            self.identity += f"-{zlib.crc32(repr(flaws).encode()):08x}"
        self._simulator = Simulator(self.scene)

    def connect(self) -> None:
        self._started = time.monotonic() - self._simulator.time_s

    def close(self) -> None:
        """There is nothing to release."""

    def read(self) -> Frame:
        overrun = self._now_s() - self._simulator.time_s > _BACKLOG_S
        if overrun:
            self.discard_stale()
        time_s = self._simulator.time_s
        iq = self._simulator.read(self.settings.frame_samples or _FRAME_SAMPLES)
        self.stopping.wait(self._simulator.time_s - self._now_s())
        return Frame(
            iq,
            self.scene.sample_rate_hz,
            self.scene.center_hz,
            time_s,
            self._gain_db,
            array=self.scene.array,
            sample_format=RTL_BYTES if self.scene.receiver.impairments.bits == 8 else FLOAT32,
            flags=("gap",) if overrun else (),
        )

    def discard_stale(self) -> None:
        self._simulator = Simulator(self._simulator.scene, self._now_s())

    @contextmanager
    def reference(self) -> Iterator[None]:
        self._simulator = Simulator(with_noise_source(self.scene), self._now_s())
        try:
            yield
        finally:
            self._simulator = Simulator(self.scene, self._now_s())

    def true_count(self, frame: Frame) -> int | None:
        start_s = frame.time_s or 0.0
        return self.scene.true_count(start_s, start_s + frame.n_samples / self.scene.sample_rate_hz)

    def _now_s(self) -> float:
        return time.monotonic() - self._started


create = SimulatedDevice
