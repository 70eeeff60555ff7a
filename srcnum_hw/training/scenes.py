"""The scenes that the field networks learn from: far more varied than those they are scored on."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from srcnum_hw.geometry import SPEED_OF_LIGHT_M_S, Array
from srcnum_hw.simulation.families import FAMILIES, Dice, draw_family
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import DEFAULT_CENTER_HZ, Emitter, Scene, standard_array
from srcnum_hw.simulation.scene import DEFAULT_SAMPLE_RATE_HZ as SPAN_HZ
from srcnum_hw.simulation.waveforms import WAVEFORMS

_CHANNELS = {2: 12, 3: 5, 4: 20, 5: 36, 6: 3, 7: 2, 8: 16, 10: 3.5, 12: 2, 14: 0.5, 16: 3}
# Sources that overlap are the hardest to tell from leakage.
_TAUGHT_FAMILIES = (
    *FAMILIES,
    *["co-channel"] * 4,
    *["near-far"] * 2,
    "close",
    "late-echoes",
    "crowded",
)
_WIDE_KINDS = ("ofdm", "ofdm", "noise", "skirted-noise", "qpsk", "qam16", "bpsk", "chirp")
_ANY_KINDS = (*WAVEFORMS, "qpsk", "qpsk", "noise", "fsk", "fm", "tone")


def draw_array(rng: Generator) -> Array:
    """A circle, a line or a scatter of any size."""
    weights = np.array(list(_CHANNELS.values()))
    n_channels = int(rng.choice(list(_CHANNELS), p=weights / weights.sum()))
    wavelength_m, choice = SPEED_OF_LIGHT_M_S / DEFAULT_CENTER_HZ, rng.random()
    if choice < 0.6:
        return standard_array(n_channels)
    if choice < 0.8:
        return Array.line(n_channels, rng.uniform(0.3, 0.5) * wavelength_m)
    return Array.from_points(rng.uniform(-1.5, 1.5, (n_channels, 2)) * wavelength_m)


def draw_dice(rng: Generator, array: Array, shortest: int) -> Dice:
    """Dice for a frame of at least `shortest` samples. Long frames cost most, so they are few."""
    choice = rng.random() * max(1, array.n_sensors / 5)
    if choice < 0.015:
        return Dice(rng, array, 2**18)
    if choice < 0.25:
        return Dice(rng, array, 2**16)
    return Dice(rng, array, int(np.exp(rng.uniform(np.log(shortest), np.log(40000)))))


def draw_scene(dice: Dice) -> Scene:
    """One of the scored families, or any emitters through any receiver."""
    rng, choice = dice.rng, dice.rng.random()
    # In a short frame chance looks most like a signal.
    if dice.n_samples < 8000 and rng.random() < 0.08:
        return dice.scene([], draw_impairments(dice), rng.uniform(-26, -10))
    # A large array has many counts to learn, and only sources that overlap teach the high ones.
    if dice.n_channels > 5 and rng.random() < 0.02 * dice.n_channels + 0.1:
        n_sources = int(rng.integers(3, dice.n_channels))
        impairments = draw_impairments(dice) if rng.random() < 0.6 else Impairments.none()
        return dice.scene(_white(dice, n_sources), impairments, rng.uniform(-22, -10))
    if choice < 0.26:
        return draw_family(str(rng.choice(_TAUGHT_FAMILIES)), dice)
    if choice < 0.44:
        return _indoors(dice)
    if choice < 0.55:
        emitters = _white(dice, dice.how_many(0, 4 if rng.random() < 0.7 else dice.n_channels))
    elif choice < 0.63:
        emitters = FAMILIES[str(rng.choice(_TAUGHT_FAMILIES))](dice)
    elif choice < 0.76:
        emitters = _channel_plan(dice)
    elif choice < 0.81:
        emitters = _taking_turns(dice)
    else:
        emitters = _anything(dice)
    impairments = draw_impairments(dice)
    if rng.random() < 0.07:
        impairments = replace(impairments, passband=rng.uniform(0.2, 0.87), bits=None)
    level_dbfs = rng.uniform(-6, 3) if rng.random() < 0.15 else rng.uniform(-26, -10)
    scene = dice.scene(emitters, impairments, level_dbfs)
    return dice.with_weak_channel(scene, rng.uniform(8, 40)) if rng.random() < 0.12 else scene


def draw_impairments(dice: Dice) -> Impairments:
    """Anything from the textbook receiver to the worst that recordings show."""
    rng = dice.rng

    def sometimes(chance: float, value: float) -> float:
        return value if rng.random() < chance else 0

    if rng.random() < 0.12:
        return Impairments.none()
    worst_coherence = 0.42 if dice.n_channels <= 5 else 0.3
    return Impairments(
        gain_db=rng.uniform(0, 6),
        skew_samples=sometimes(0.7, dice.log_uniform(0.01, 1)),
        ripple_deg=rng.uniform(0, 10),
        noise_db=dice.log_uniform(0.5, 6),
        noise_colour_db=dice.log_uniform(0.05, 1.5),
        noise_coherence=rng.uniform(0, 0.15 if rng.random() < 0.75 else worst_coherence),
        roll_off_db=rng.uniform(0, 7 if rng.random() < 0.85 else 30),
        flicker_db=sometimes(0.2, rng.uniform(0, 20)),
        dc_db=rng.uniform(-25, 10),
        image_db=rng.uniform(-55, -22),
        phase_noise_deg=dice.log_uniform(0.2, 6),
        phase_noise_width=min(dice.log_uniform(0.1 / dice.n_samples, 3), 0.5),
        channels_per_oscillator=int(rng.choice([1, 1, 1, 2])),
        spurs=int(sometimes(0.25, rng.uniform(1, 8))),
        impulse_rate=sometimes(0.1, dice.log_uniform(1e-4, 1e-2)),
        compression=sometimes(0.25, dice.log_uniform(0.02, 0.4)),
        second_order_db=sometimes(0.25, rng.uniform(-50, -22)) or None,
        bits=[8, 8, 12, None][rng.integers(4)],
    )


def _anything(dice: Dice) -> list[Emitter]:
    """Groups of any width and strength, anywhere."""
    rng, emitters = dice.rng, []
    shared_deg = dice.bearings(1)[0]
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 6, 9])):
        n = min(int(rng.choice([1, 1, 1, 1, 1, 2, 2, 2, 3, 4, 5, 6, 7, 11])), dice.n_channels)
        width_hz = dice.log_uniform(5e3, SPAN_HZ if rng.random() < 0.3 else 300e3)
        center_hz = rng.uniform(-0.5, 0.5) * (SPAN_HZ - 0.8 * width_hz) * (rng.random() > 0.1)
        top_db = rng.uniform(-7, 35) if rng.random() < 0.85 else rng.uniform(35, 60)
        snr_db = (max(top_db - rng.uniform(0, 22), min(top_db, 3)), top_db)
        scatter = rng.choice([0, 0.2, 0.8])
        bearings = [shared_deg] if n == 1 and rng.random() < 0.2 else dice.bearings(n, 10)
        for bearing_deg in bearings:
            offset_hz = np.clip(
                center_hz + scatter * width_hz * rng.uniform(-1, 1), -1.18e6, 1.18e6
            )
            own_width_hz = width_hz * (dice.log_uniform(0.2, 1.5) if scatter else 1)
            emitter = dice.emitter(offset_hz, own_width_hz, snr_db, bearing_deg, _ANY_KINDS)
            emitters.append(_disturbed(dice, emitter))
    return emitters[:14]


def _channel_plan(dice: Dice) -> list[Emitter]:
    """Stations in neighbouring channels, many of them on one mast."""
    rng, n = dice.rng, int(dice.rng.choice([2, 2, 3, 3, 4, 5, 7]))
    spacing_hz = dice.log_uniform(25e3, 0.9 * SPAN_HZ / n)
    start_hz = rng.uniform(-0.45 * SPAN_HZ, 0.45 * SPAN_HZ - (n - 1) * spacing_hz)
    bearings, top_db = dice.bearings(int(rng.integers(1, n + 1))), rng.uniform(10, 32)
    emitters, packed = [], rng.random() < 0.4
    # Some channels are shared.
    indices = [*range(n), *rng.integers(n, size=dice.how_many(0, 3) * (rng.random() < 0.45))]
    for place, (index, own_deg) in enumerate(
        zip(indices, dice.bearings(len(indices)), strict=True)
    ):
        bearing_deg = own_deg if packed or place >= n else rng.choice(bearings)
        width_hz = spacing_hz * (rng.uniform(0.7, 1) if packed else rng.uniform(0.2, 0.8))
        snr_db = (max(top_db - 18, 4), top_db)
        emitters.append(dice.emitter(start_hz + index * spacing_hz, width_hz, snr_db, bearing_deg))
    return emitters


def _taking_turns(dice: Dice) -> list[Emitter]:
    """Stations that share a channel by sending in bursts."""
    emitters = dice.together(dice.how_many(1, 4), (8, 30), (20e3, 600e3))
    return [dice.as_burst(emitter, dice.log_uniform(0.04, 0.6)) for emitter in emitters]


def _disturbed(dice: Dice, emitter: Emitter) -> Emitter:
    rng = dice.rng
    if emitter.kind == "tone":
        # Tones are coherent on one frequency, and DC on none.
        offset_hz = (
            emitter.offset_hz + rng.choice([-1, 1]) * rng.uniform(4, 40) * SPAN_HZ / dice.n_samples
        )
        emitter = replace(emitter, offset_hz=offset_hz, bandwidth_hz=min(emitter.bandwidth_hz, 1e5))
    elif emitter.kind not in _WIDE_KINDS:
        emitter = replace(emitter, bandwidth_hz=min(emitter.bandwidth_hz, 0.25 * SPAN_HZ))
    if rng.random() < 0.15:
        emitter = dice.with_echoes(emitter, dice.log_uniform(0.3, 6))
        # A carrier's moving echo is just another carrier.
        if emitter.kind not in ("tone", "am") and dice.n_samples > 8000 and rng.random() < 0.4:
            emitter = dice.moving(emitter)
    return dice.as_burst(emitter, dice.log_uniform(0.03, 0.9)) if rng.random() < 0.2 else emitter


def _white(dice: Dice, n: int) -> list[Emitter]:
    """Sources that fill the span evenly, as in textbooks, sometimes under narrow ones."""
    rng = dice.rng
    top_db = rng.uniform(0, 35) if rng.random() < 0.85 else rng.uniform(35, 80)
    snr_db = (max(top_db - rng.uniform(0, 20), 0), top_db)
    emitters = [
        dice.emitter(0, 1.2 * SPAN_HZ, snr_db, bearing_deg, ("noise",))
        for bearing_deg in dice.bearings(n, rng.uniform(8, 50))
    ]
    narrow = min(int(rng.choice([0, 0, 0, 1, 2])), dice.n_channels - 1 - n)
    return emitters + dice.apart(narrow, (max(top_db - 15, 5), top_db + 15))


def _indoors(dice: Dice) -> Scene:
    """Strong wideband signals at short range, where the receiver's own flaws set the floor."""
    rng, top_db = dice.rng, dice.rng.uniform(18, 55)
    width_hz = SPAN_HZ * rng.uniform(0.6, 1.25)
    n = min(int(rng.choice([1, 1, 1, 2, 2, 3, 4])), dice.n_channels - 1)
    offset_hz = SPAN_HZ * rng.uniform(-0.3, 0.3) * (rng.random() < 0.25)
    emitters = [
        dice.emitter(offset_hz, width_hz, (top_db - 12, top_db), bearing_deg, _WIDE_KINDS)
        for bearing_deg in dice.bearings(n, 12)
    ]
    if rng.random() < 0.7:
        emitters = [dice.with_echoes(e, dice.log_uniform(0.1, 3)) for e in emitters]
    if rng.random() < 0.4:
        emitters = [dice.as_burst(emitter, rng.uniform(0.5, 0.98)) for emitter in emitters]
    impairments = replace(
        draw_impairments(dice),
        skew_samples=dice.log_uniform(0.03, 1.5) * (rng.random() < 0.7),
        compression=dice.log_uniform(0.02, 0.5) * (rng.random() < 0.6),
        dc_drift_db=top_db - rng.uniform(38, 55) if rng.random() < 0.5 else None,
    )
    level_dbfs = rng.uniform(-6, 4) if rng.random() < 0.25 else rng.uniform(-18, -6)
    scene = dice.scene(emitters, impairments, level_dbfs)
    antenna_db = rng.uniform(-1, 1, dice.n_channels) * rng.uniform(0, 6)
    scene = replace(scene, receiver=replace(scene.receiver, antenna_db=antenna_db))
    return dice.with_weak_channel(scene, rng.uniform(8, 25)) if rng.random() < 0.2 else scene
