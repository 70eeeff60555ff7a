"""Examples for the networks that count one covariance: short frames, and the paths in a band."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from srcnum_hw.bearings.virtual_line import virtual_line
from srcnum_hw.counting.cell import path_cell, sample_covariances, snapshot_cell
from srcnum_hw.counting.covariance import diagonals, longest_without_bins
from srcnum_hw.errors import InputError
from srcnum_hw.geometry import SPEED_OF_LIGHT_M_S, Array
from srcnum_hw.simulation.families import Dice
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import DEFAULT_CENTER_HZ, Echo, Emitter
from srcnum_hw.simulation.scene import DEFAULT_SAMPLE_RATE_HZ as SPAN_HZ
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.snapshots import draw_snapshots
from srcnum_hw.training.labels import Examples, resolvable
from srcnum_hw.training.scenes import draw_array, draw_impairments
from srcnum_hw.types import Complex, Integers

_FRAMES_OF_A_SCENE = 6
_TEXTBOOK_SCENES = 48
_WAVELENGTH_M = SPEED_OF_LIGHT_M_S / DEFAULT_CENTER_HZ
_KINDS = ("noise", "noise", "qpsk", "ofdm", "bpsk", "chirp", "fm")


def snapshot_examples(rng: Generator, array: Array | None) -> Iterator[Examples]:
    """Features and counts of a few short frames."""
    if rng.random() < 0.2:
        iq, counts = _textbook(rng, array, coherent=False)
    else:
        array = array or draw_array(rng)
        dice = Dice(rng, array, 4096)
        n_sources = dice.how_many(0, 4 if rng.random() < 0.55 else array.n_sensors - 1)
        top_db = rng.uniform(0, 40)
        emitters = _sources(dice, dice.bearings(n_sources, 12), top_db, rng.uniform(0, 20))
        impairments = draw_impairments(dice)
        impairments = replace(impairments, skew_samples=impairments.skew_samples / 8)
        scene = dice.scene(emitters, impairments, rng.uniform(-24, -5))
        if rng.random() < 0.08:
            scene = dice.with_weak_channel(scene, rng.uniform(8, 40))
        n_samples = int(dice.log_uniform(14, longest_without_bins(array.n_sensors)))
        powers = np.array([[emitter.power(SPAN_HZ) for emitter in emitters]])
        n_seen = np.count_nonzero(resolvable(powers, scene, np.arange(array.n_sensors)))
        iq, counts = _frames(simulate(scene, _FRAMES_OF_A_SCENE * n_samples), int(n_seen))
    covariances = sample_covariances(iq)
    # A weak channel may stay on one step of the converter, and the counter would leave it out.
    alive = diagonals(covariances).all(axis=1)
    cell = snapshot_cell(covariances[alive], iq.shape[-1] - 1)
    yield cell.features, np.minimum(counts[alive], cell.values.shape[-1] - 1)


def path_examples(rng: Generator, array: Array | None) -> Iterator[Examples]:
    """Features and numbers of paths of a few bands on a calibrated array."""
    if rng.random() < 0.15:
        iq, counts = _textbook(rng, array, coherent=True)
        line = np.eye(iq.shape[1], dtype=complex)
    else:
        array, line = _smoothable(rng, array)
        dice = Dice(rng, array, 4096)
        n_paths = int(rng.integers(0, min(2 * len(line) // 3, 6) + 1))
        n_samples = int(dice.log_uniform(16, 1500))
        scene = dice.scene(_with_paths(dice, n_paths), _calibrated(dice), -15)
        iq, counts = _frames(simulate(scene, _FRAMES_OF_A_SCENE * n_samples), n_paths)
    noise = np.eye(iq.shape[1], dtype=complex)
    cell = path_cell(sample_covariances(iq), noise, line, iq.shape[-1] - 1)
    yield cell.features, np.minimum(counts, cell.values.shape[-1] - 1)


def _frames(iq: Complex, count: int) -> tuple[Complex, Integers]:
    frames = iq.reshape(len(iq), _FRAMES_OF_A_SCENE, -1).swapaxes(0, 1)
    return frames, np.full(_FRAMES_OF_A_SCENE, count)


def _textbook(rng: Generator, array: Array | None, coherent: bool) -> tuple[Complex, Integers]:
    """An ideal line, as in the literature, where ten sensors and twenty snapshots are the habit."""
    n_sensors = array.n_sensors if array else int(rng.choice([10, int(rng.integers(3, 17))]))
    longest = longest_without_bins(n_sensors)
    n_samples = 20 if rng.random() < 0.3 else int(5 * (longest / 5) ** rng.random())
    scenes = draw_snapshots(
        rng,
        _TEXTBOOK_SCENES,
        n_samples,
        -3 + 43 * rng.random(_TEXTBOOK_SCENES) ** 2,
        n_sensors=n_sensors,
        max_sources=min(5, n_sensors - 1 if rng.random() < 0.3 else (n_sensors + 1) // 2),
        coherent=coherent,
        power_spread_db=rng.choice([0, 0, 6, 12], _TEXTBOOK_SCENES),
    )
    return scenes.iq, scenes.counts


def _sources(dice: Dice, bearings: list[float], top_db: float, spread_db: float) -> list[Emitter]:
    snr_db = (max(top_db - spread_db, min(top_db, 2)), top_db)
    return [
        dice.emitter(0, SPAN_HZ * dice.rng.uniform(0.6, 1.3), snr_db, bearing_deg, _KINDS)
        for bearing_deg in bearings
    ]


def _with_paths(dice: Dice, n_paths: int) -> list[Emitter]:
    """Emitters that share `n_paths` between them."""
    rng, bearings = dice.rng, dice.bearings(n_paths, 12)
    n_emitters = int(rng.integers(1, n_paths + 1)) if n_paths else 0
    emitters = _sources(dice, bearings[:n_emitters], rng.uniform(0, 40), rng.uniform(0, 12))
    for bearing_deg in bearings[n_emitters:]:
        index = rng.integers(n_emitters)
        echo = Echo(bearing_deg, rng.choice([0, 0, 0.3]), rng.uniform(-12, 0), rng.uniform(0, 360))
        emitters[index] = replace(emitters[index], echoes=(*emitters[index].echoes, echo))
    return emitters


def _calibrated(dice: Dice) -> Impairments:
    """What a calibration leaves."""
    size = dice.log_uniform(0.02, 1)
    return replace(
        Impairments.none(),
        gain_db=0.4 * size,
        phase_deg=3 * size,
        noise_db=dice.log_uniform(0.05, 1.5),
        noise_coherence=dice.log_uniform(0.002, 0.1),
        phase_noise_deg=dice.log_uniform(0.1, 2),
        phase_noise_width=0.01,
    )


def _smoothable(rng: Generator, wanted: Array | None) -> tuple[Array, Complex]:
    """The wanted array if its paths can be counted, or else a random one whose paths can."""
    while True:
        if rng.random() < 0.8:
            n_sensors = int(rng.choice([2, 3, 4, 4, 5, 5, 5, 6, 7, 8, 8, 10, 12, 16]))
            array = Array.line(n_sensors, rng.uniform(0.3, 0.5) * _WAVELENGTH_M)
        else:
            array = Array.circle(int(rng.integers(7, 17)), rng.uniform(0.2, 0.8) * _WAVELENGTH_M)
        try:
            return wanted or array, virtual_line(wanted or array, DEFAULT_CENTER_HZ)
        except InputError:
            wanted = None
