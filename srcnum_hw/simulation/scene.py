"""What is on the air, and the array and receiver that hear it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from srcnum_hw.geometry import SPEED_OF_LIGHT_M_S, Array
from srcnum_hw.simulation.receiver import Impairments, Receiver
from srcnum_hw.types import Mask, Real

DEFAULT_CENTER_HZ = 433.92e6
DEFAULT_SAMPLE_RATE_HZ = 2.4e6
_NOISE_SOURCE_SNR_DB, _NOISE_SOURCE_DBFS = 22, -14


@dataclass(frozen=True)
class Echo:
    """A further path from an emitter. Delay, gain, phase and Doppler are against the direct one."""

    bearing_deg: float
    delay_samples: float = 0.0
    gain_db: float = -6.0
    phase_deg: float = 0.0
    doppler_hz: float = 0.0


@dataclass(frozen=True)
class Emitter:
    """One transmitter.

    Attributes:
        kind: A name in `WAVEFORMS`.
        offset_hz: Its centre against the tuned frequency.
        snr_db: Its power while on, over one antenna's noise within `bandwidth_hz`.
        bearing_deg: None for a reference that is cabled equally to every channel.
        turn_deg_s: How fast the bearing changes.
        start_s, stop_s: It is on between these times, and again every `period_s`.
    """

    kind: str = "qpsk"
    offset_hz: float = 0.0
    bandwidth_hz: float = 100e3
    snr_db: float = 15.0
    bearing_deg: float | None = 0.0
    turn_deg_s: float = 0.0
    start_s: float = 0.0
    stop_s: float = math.inf
    period_s: float = math.inf
    echoes: tuple[Echo, ...] = ()

    def power(self, sample_rate_hz: float) -> float:
        """Its power while on, over one antenna's noise in the whole span."""
        return 10 ** (self.snr_db / 10) * self.bandwidth_hz / sample_rate_hz

    def is_on(self, times_s: Real) -> Mask:
        """Whether it transmits at each of `times_s`."""
        since_s = times_s - self.start_s
        if not math.isinf(self.period_s):
            since_s -= self.period_s * np.floor(since_s / self.period_s)
        return (since_s >= 0) & (since_s < self.stop_s - self.start_s)

    def seconds_on(self, start_s: float, stop_s: float) -> float:
        """How long it transmits between two times."""

        def until(time_s: float) -> float:
            length_s = min(self.stop_s - self.start_s, self.period_s)
            if math.isinf(self.period_s):
                return min(max(time_s - self.start_s, 0), length_s)
            cycles, rest_s = divmod(time_s - self.start_s, self.period_s)
            return cycles * length_s + min(rest_s, length_s)

        return until(stop_s) - until(start_s)


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that `Simulator` needs. The same scene always gives the same samples."""

    emitters: tuple[Emitter, ...]
    array: Array
    receiver: Receiver
    center_hz: float = DEFAULT_CENTER_HZ
    sample_rate_hz: float = DEFAULT_SAMPLE_RATE_HZ
    seed: int = 0

    def true_count(self, start_s: float, stop_s: float) -> int:
        """How many emitters within the span transmit at some time between the two."""
        return sum(
            emitter.seconds_on(start_s, stop_s) > 1e-9
            and 2 * abs(emitter.offset_hz) < self.sample_rate_hz + emitter.bandwidth_hz
            for emitter in self.emitters
        )


def standard_array(n_channels: int, center_hz: float = DEFAULT_CENTER_HZ) -> Array:
    """A circle with neighbours 0.33 wavelength apart, as the KrakenSDR's makers advise."""
    spacing_m = 0.33 * SPEED_OF_LIGHT_M_S / center_hz
    if n_channels == 2:
        return Array.line(2, spacing_m)
    return Array.circle(n_channels, spacing_m / (2 * math.sin(math.pi / n_channels)))


def make_scene(
    *emitters: Emitter,
    n_channels: int = 5,
    array: Array | None = None,
    impairments: Impairments | None = None,
    center_hz: float = DEFAULT_CENTER_HZ,
    sample_rate_hz: float = DEFAULT_SAMPLE_RATE_HZ,
    seed: int = 0,
) -> Scene:
    """A scene with a receiver drawn from `seed`, by default on the standard circle."""
    array = array or standard_array(n_channels, center_hz)
    rng = np.random.default_rng(seed)
    receiver = Receiver.draw(array.n_sensors, impairments or Impairments(), rng)
    return Scene(emitters, array, receiver, center_hz, sample_rate_hz, seed)


def with_noise_source(scene: Scene) -> Scene:
    """The scene with its antennas switched for a noise source that feeds every channel equally."""
    source = Emitter("noise", 0, 1.2 * scene.sample_rate_hz, _NOISE_SOURCE_SNR_DB, bearing_deg=None)
    # The gain is turned down so that it does not clip.
    flaws = replace(scene.receiver.impairments, noise_dbfs=_NOISE_SOURCE_DBFS - source.snr_db)
    return replace(scene, emitters=(source,), receiver=replace(scene.receiver, impairments=flaws))


def demo_emitters(sample_rate_hz: float) -> tuple[Emitter, ...]:
    """Emitters that come and go over 24 s, two of them on one frequency."""

    def emitter(
        kind: str, place: float, width: float, snr_db: float, bearing_deg: float, on_s: range
    ) -> Emitter:
        return Emitter(
            kind,
            place * sample_rate_hz,
            width * sample_rate_hz,
            snr_db,
            bearing_deg,
            start_s=on_s.start,
            stop_s=on_s.stop,
            period_s=24,
        )

    return (
        emitter("qpsk", -0.25, 1 / 16, 20, 40, range(21)),
        emitter("fm", 0.125, 1 / 96, 22, 250, range(-2, 9)),
        emitter("qpsk", -0.25, 1 / 20, 14, 170, range(3, 15)),
        emitter("ofdm", 0.3125, 1 / 8, 10, 310, range(6, 18)),
        emitter("fsk", -0.0625, 1 / 120, 12, 95, range(12, 20)),
    )
