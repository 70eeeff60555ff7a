"""How often per-channel files give the count that their true alignment gives."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from srcnum_hw.counting.counter import count
from srcnum_hw.errors import InputError
from srcnum_hw.recordings.alignment import find_shifts
from srcnum_hw.recordings.samples import Stored
from srcnum_hw.recordings.segment import Segment, Track
from srcnum_hw.sample_format import FLOAT32
from srcnum_hw.simulation.scene import Echo, Emitter, Scene, make_scene
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.waveforms import WAVEFORMS
from srcnum_hw.types import Complex

N_SCENES, N_SAMPLES = 200, 2**16


def random_scene(rng: np.random.Generator) -> Scene:
    """Up to three emitters, in half the scenes on one channel and in a quarter with echoes."""
    shared_hz = rng.uniform(-8e5, 8e5) if rng.random() < 0.5 else None
    n_echoes = int(rng.random() < 0.25)
    emitters = [
        Emitter(
            str(rng.choice(list(WAVEFORMS))),
            rng.uniform(-8e5, 8e5) if shared_hz is None else shared_hz + rng.uniform(-1e4, 1e4),
            float(rng.choice([5e3, 12.5e3, 50e3, 200e3, 1e6])),
            snr_db=rng.uniform(8, 30),
            bearing_deg=rng.uniform(0, 360),
            echoes=(Echo(*rng.uniform([0, 0, -10, 0], [360, 20, -2, 360])),) * n_echoes,
        )
        for _ in range(rng.integers(4))
    ]
    n_channels = int(rng.choice([2, 4, 5, 8]))
    return make_scene(*emitters, n_channels=n_channels, seed=int(rng.integers(2**31)))


def shifts_of(rows: Sequence[Complex]) -> list[int] | None:
    """None if the files are refused."""
    tracks = [Track("file", [Segment(Stored.of(row, "n", FLOAT32))]) for row in rows]
    try:
        return find_shifts(tracks, None)
    except InputError:
        return None


def count_after(rows: Sequence[Complex], shifts: Sequence[int]) -> int | None:
    size = min(len(row) - shift for row, shift in zip(rows, shifts, strict=True))
    return count([row[shift:][:size] for row, shift in zip(rows, shifts, strict=True)]).count


def main() -> None:
    logging.disable()
    rng = np.random.default_rng(2026)
    tally: Counter[str] = Counter()
    for _ in range(N_SCENES):
        scene = random_scene(rng)
        leads = rng.integers(rng.choice([20, 300, N_SAMPLES // 3]), size=scene.array.n_sensors)
        iq = simulate(scene, N_SAMPLES + leads.max())
        echoes = "with" if any(emitter.echoes for emitter in scene.emitters) else "without"
        shifts = shifts_of(list(iq))
        fate = "refused" if shifts is None else "moved" if any(shifts) else "left alone"
        tally[f"started together, {echoes} echoes: {fate}"] += 1

        rows = [row[leads.max() - lead :][:N_SAMPLES] for row, lead in zip(iq, leads, strict=True)]
        right = count_after(rows, leads - leads.min())
        for name, shifts in [("unchecked", [0] * len(rows)), ("checked", shifts_of(rows))]:
            fate = "refused"
            if shifts is not None:
                fate = "same count" if count_after(rows, shifts) == right else "other count"
            tally[f"started apart, {name}: {fate}"] += 1
    for outcome, number in sorted(tally.items()):
        print(f"{number:4}  {outcome}")


if __name__ == "__main__":
    main()
