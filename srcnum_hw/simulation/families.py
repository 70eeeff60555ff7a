"""Random scenes by family: the situations in which counting is scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from srcnum_hw.geometry import Array
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import DEFAULT_SAMPLE_RATE_HZ as SPAN_HZ
from srcnum_hw.simulation.scene import Echo, Emitter, Scene, make_scene, standard_array

_KINDS = (
    *("qpsk", "qpsk", "bpsk", "qam16", "fm", "fm", "fm-tone", "fsk", "am"),
    *("ofdm", "noise", "skirted-noise"),
)
_FLAT_KINDS = ("qpsk", "ofdm", "noise")
_LEAST_SEPARATION_DEG = 20.0


@dataclass(frozen=True)
class Dice:
    """Draws the parts of a scene for one array and a frame of `n_samples`."""

    rng: Generator
    array: Array
    n_samples: int

    @property
    def n_channels(self) -> int:
        return self.array.n_sensors

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def how_many(self, low: int, high: int) -> int:
        """A number of emitters in one band, within what the array resolves."""
        return min(_up_to(self, low, high), self.n_channels - 1)

    def bearings(self, n: int, separation_deg: float = _LEAST_SEPARATION_DEG) -> list[float]:
        """Bearings in random order that the array can tell apart."""
        if self.array.is_straight:
            places = _spaced(self.rng, n, 130, separation_deg) - 65
            return [float(b) for b in self.rng.permutation(places)]
        places = _spaced(self.rng, n, 360 - separation_deg, separation_deg)
        return [float(b) for b in self.rng.permutation(places + self.rng.uniform(0, 360)) % 360]

    def emitter(
        self,
        offset_hz: float,
        bandwidth_hz: float,
        snr_db: tuple[float, float],
        bearing_deg: float,
        kinds: tuple[str, ...] = _KINDS,
    ) -> Emitter:
        kind = str(self.rng.choice(kinds))
        return Emitter(kind, offset_hz, bandwidth_hz, self.rng.uniform(*snr_db), bearing_deg)

    def together(
        self,
        n: int,
        snr_db: tuple[float, float],
        widths_hz: tuple[float, float] = (50e3, 400e3),
        kinds: tuple[str, ...] = _KINDS,
    ) -> list[Emitter]:
        """Emitters that overlap."""
        width_hz = self.log_uniform(*widths_hz)
        center_hz = self.rng.uniform(-1, 1) * max(0.45 * SPAN_HZ - 0.75 * width_hz, 0)
        return [
            self.emitter(
                center_hz + self.rng.uniform(-0.15, 0.15) * width_hz,
                width_hz * self.rng.uniform(0.7, 1.2),
                snr_db,
                bearing_deg,
                kinds,
            )
            for bearing_deg in self.bearings(n)
        ]

    def apart(
        self,
        n: int,
        snr_db: tuple[float, float],
        widths_hz: tuple[float, float] = (20e3, 150e3),
        kinds: tuple[str, ...] = _KINDS,
    ) -> list[Emitter]:
        """Emitters in separate bands, from the lowest up."""
        offsets_hz = _spaced(self.rng, n, 0.84 * SPAN_HZ, 1.6 * widths_hz[1]) - 0.42 * SPAN_HZ
        return [
            self.emitter(offset_hz, self.log_uniform(*widths_hz), snr_db, bearing_deg, kinds)
            for offset_hz, bearing_deg in zip(offsets_hz, self.bearings(n), strict=True)
        ]

    def either(self, n: int, snr_db: tuple[float, float]) -> list[Emitter]:
        """Emitters that overlap, or that do not."""
        return (self.together if self.rng.random() < 0.5 else self.apart)(n, snr_db)

    def with_echoes(self, emitter: Emitter, latest_samples: float) -> Emitter:
        uniform = self.rng.uniform
        echoes = tuple(
            Echo(uniform(0, 360), uniform(0, latest_samples), uniform(-12, -2), uniform(0, 360))
            for _ in range(self.rng.integers(1, 4))
        )
        return replace(emitter, echoes=echoes)

    def moving(self, emitter: Emitter) -> Emitter:
        """Its echoes each turn against the direct path, by up to a few cycles in the frame."""
        most_hz = self.log_uniform(0.3, 6) * SPAN_HZ / self.n_samples
        shifted = (replace(e, doppler_hz=self.rng.uniform(-1, 1) * most_hz) for e in emitter.echoes)
        return replace(emitter, echoes=tuple(shifted))

    def as_burst(self, emitter: Emitter, duty: float) -> Emitter:
        frame_s = self.n_samples / SPAN_HZ
        start_s = self.rng.uniform(0, 1 - duty) * frame_s
        return replace(emitter, start_s=start_s, stop_s=start_s + duty * frame_s)

    def scene(
        self,
        emitters: list[Emitter],
        impairments: Impairments,
        level_dbfs: float,
    ) -> Scene:
        """A scene whose gain puts all that is on the air together at `level_dbfs`."""
        power = 1 + sum(emitter.power(SPAN_HZ) for emitter in emitters)
        return make_scene(
            *emitters,
            array=self.array,
            impairments=replace(impairments, noise_dbfs=level_dbfs - 10 * np.log10(power)),
            seed=int(self.rng.integers(2**62)),
        )

    def with_weak_channel(self, scene: Scene, loss_db: float) -> Scene:
        """Weaken one channel at its antenna, or behind its first amplifier."""
        place = "antenna_db" if loss_db > 30 or self.rng.random() < 0.5 else "gain_db"
        levels_db = getattr(scene.receiver, place).copy()
        levels_db[self.rng.integers(self.n_channels)] -= loss_db
        return replace(scene, receiver=replace(scene.receiver, **{place: levels_db}))


def _spaced(rng: Generator, n: int, length: float, gap: float) -> np.ndarray:
    """Ascending random places from 0 to `length`, at least `gap` apart if there is room."""
    gap = min(gap, length / max(n - 1, 1))
    return np.sort(rng.uniform(0, max(length - gap * (n - 1), 0), n)) + gap * np.arange(n)


def _near_far(dice: Dice) -> list[Emitter]:
    first, *others = dice.together(dice.how_many(1, 3), (8, 16))
    return [replace(first, snr_db=30), *others]


def _close(dice: Dice) -> list[Emitter]:
    first, *others = dice.together(dice.how_many(2, 2), (12, 22))
    bearing_deg = (first.bearing_deg or 0) + dice.rng.uniform(8, 15)
    return [first, *(replace(other, bearing_deg=bearing_deg) for other in others)]


def _crowded(dice: Dice) -> list[Emitter]:
    emitters = dice.apart(int(dice.rng.integers(5, 9)), (8, 22), (20e3, 120e3))
    source, *copies = dice.rng.choice(len(emitters), dice.rng.integers(2, 4), replace=False)
    for index in copies:
        emitters[index] = replace(emitters[index], bearing_deg=emitters[source].bearing_deg)
    return emitters


def _dispersive(dice: Dice) -> list[Emitter]:
    emitters = dice.together(dice.how_many(1, 3), (10, 25), (0.6e6, 1.8e6), _FLAT_KINDS)
    return [dice.with_echoes(emitter, 2) for emitter in emitters]


def _full_span(dice: Dice) -> list[Emitter]:
    bearings = dice.bearings(dice.how_many(1, 3))
    widths_hz = SPAN_HZ * dice.rng.uniform(1, 1.4, len(bearings))
    return [
        dice.emitter(0, width_hz, (8, 22), bearing_deg, _FLAT_KINDS)
        for width_hz, bearing_deg in zip(widths_hz, bearings, strict=True)
    ]


def _bursty(dice: Dice) -> list[Emitter]:
    emitters = dice.either(dice.how_many(1, 3), (10, 25))
    return [dice.as_burst(emitter, dice.rng.uniform(0.05, 0.3)) for emitter in emitters]


def _adjacent(dice: Dice) -> list[Emitter]:
    width_hz, start_hz = dice.log_uniform(25e3, 200e3), dice.rng.uniform(-0.9e6, 0.4e6)
    return [
        dice.emitter(start_hz + index * width_hz, 0.9 * width_hz, (10, 22), bearing_deg)
        for index, bearing_deg in enumerate(dice.bearings(int(dice.rng.integers(2, 4))))
    ]


def _at_dc(dice: Dice) -> list[Emitter]:
    return [dice.emitter(0, dice.log_uniform(12e3, 200e3), (10, 25), dice.bearings(1)[0])]


def _mobile(dice: Dice) -> list[Emitter]:
    emitters = dice.apart(_up_to(dice, 1, 2), (10, 25), kinds=("qpsk", "fm", "fsk", "ofdm"))
    return [dice.moving(dice.with_echoes(emitter, 2)) for emitter in emitters]


def _late_echoes(dice: Dice) -> list[Emitter]:
    emitters = dice.together(dice.how_many(1, 2), (12, 28), (30e3, 400e3), (*_FLAT_KINDS, "fm"))
    return [dice.with_echoes(emitter, min(20, dice.n_samples / 400)) for emitter in emitters]


def _up_to(dice: Dice, low: int, high: int) -> int:
    return int(dice.rng.integers(low, high + 1))


# The first twelve make the headline figure. The rest are further hard cases.
FAMILIES: dict[str, Callable[[Dice], list[Emitter]]] = {
    "quiet": lambda dice: [],
    "co-channel": lambda dice: dice.together(dice.how_many(1, 4), (8, 22)),
    "near-far": _near_far,
    "close": _close,
    "weak": lambda dice: dice.apart(_up_to(dice, 1, 3), (0, 6), (12e3, 30e3)),
    "faint": lambda dice: dice.apart(_up_to(dice, 1, 2), (-7, -3), (50e3, 120e3)),
    "crowded": _crowded,
    "dispersive": _dispersive,
    "full-span": _full_span,
    "bursty": _bursty,
    "leaky": lambda dice: dice.either(dice.how_many(1, 2), (30, 30)),
    "two-channel": lambda dice: dice.apart(_up_to(dice, 0, 3), (8, 22)),
    "wide-fsk": lambda dice: dice.apart(_up_to(dice, 1, 2), (8, 25), (60e3, 400e3), ("wide-fsk",)),
    "splatter": lambda dice: dice.apart(_up_to(dice, 1, 3), (12, 30), kinds=("ook", "square-bpsk")),
    "adjacent": _adjacent,
    "at-dc": _at_dc,
    "carriers": lambda dice: dice.apart(_up_to(dice, 2, 5), (8, 35), (8e3, 30e3), ("tone", "am")),
    "mobile": _mobile,
    "late-echoes": _late_echoes,
    "dead-antenna": lambda dice: dice.either(
        dice.how_many(1, min(3, dice.n_channels - 2) or 1), (8, 22)
    ),
}
HEADLINE_FAMILIES = tuple(FAMILIES)[:12]


def draw_family(family: str, dice: Dice) -> Scene:
    """A random scene of one family, through an uncalibrated 8-bit receiver."""
    if family == "two-channel":
        dice = replace(dice, array=standard_array(2))
    rng, leaky = dice.rng, family == "leaky"
    impairments = Impairments(
        skew_samples=0.7 if family == "dispersive" else 0.05,
        noise_coherence=rng.uniform(0, 0.1),
        image_db=rng.uniform(-40, -28),
        phase_noise_deg=rng.uniform(2, 5) if leaky else rng.uniform(0.7, 1.3),
        phase_noise_width=dice.log_uniform(1e-5, 0.5),
    )
    level_dbfs = rng.uniform(-5, -1) if leaky else rng.uniform(-20, -13)
    scene = dice.scene(FAMILIES[family](dice), impairments, level_dbfs)
    loss_db = {"leaky": 15, "dead-antenna": 60}.get(family)
    return scene if loss_db is None else dice.with_weak_channel(scene, loss_db)
