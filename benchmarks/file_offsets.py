"""How often per-channel files are aligned, refused or wrongly moved, over random scenes."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.recordings.alignment import find_shifts
from srcnum_hw.recordings.samples import Stored
from srcnum_hw.recordings.segment import Segment, Track
from srcnum_hw.sample_format import FLOAT32
from srcnum_hw.simulation.scene import DEFAULT_SAMPLE_RATE_HZ, Echo, Emitter, Scene, make_scene
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.waveforms import WAVEFORMS
from srcnum_hw.types import Complex

N_SCENES, N_SAMPLES = 200, 2**16
# An offset of this share of the widest signal's coherence time costs it under 1 % of coherence.
TOLERANCE = 0.05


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


def outcome(rows: Sequence[Complex], leads: Sequence[int], width_hz: float) -> str:
    tracks = [Track("file", [Segment(Stored.of(row, "n", FLOAT32))]) for row in rows]
    try:
        error = np.ptp(np.subtract(find_shifts(tracks, None), leads))
    except InputError:
        return "refused"
    allowed = max(TOLERANCE * DEFAULT_SAMPLE_RATE_HZ / width_hz, 1) if any(leads) else 0
    return "right" if error <= allowed else "wrong"


def main() -> None:
    logging.disable()
    rng = np.random.default_rng(2025)
    together: Counter[str] = Counter()
    apart: Counter[str] = Counter()
    for _ in range(N_SCENES):
        scene = random_scene(rng)
        leads = rng.integers(rng.choice([20, 300, N_SAMPLES // 3]), size=scene.array.n_sensors)
        iq = simulate(scene, N_SAMPLES + leads.max())
        together[outcome(list(iq), [0] * len(iq), np.inf)] += 1
        if widths_hz := [e.bandwidth_hz for e in scene.emitters if e.kind != "tone"]:
            rows = [
                row[leads.max() - lead :][:N_SAMPLES] for row, lead in zip(iq, leads, strict=True)
            ]
            apart[outcome(rows, leads.tolist(), max(widths_hz))] += 1
    for name, tally in [("started together", together), ("started apart", apart)]:
        print(
            f"{name}: " + ", ".join(f"{tally[key]} {key}" for key in ("right", "refused", "wrong"))
        )


if __name__ == "__main__":
    main()
