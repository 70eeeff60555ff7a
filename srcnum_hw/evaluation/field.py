"""Scores the counter, with default settings and no calibration, on each family of scenes."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from srcnum_hw.counting.counter import Counter
from srcnum_hw.estimators import NAMES
from srcnum_hw.evaluation.peers import PEERS, peer_counts
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array
from srcnum_hw.simulation.families import FAMILIES, HEADLINE_FAMILIES, Dice, draw_family
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.types import Real
from srcnum_hw.workers import run_jobs

METHODS = (*NAMES, *PEERS)
# The first word of every seed. Training uses another, so the two never share a scene.
STREAM = 2
_CONFIDENCE_EDGES = (0, 0.6, 0.8, 0.95, 0.99, 1.001)


@dataclass(frozen=True)
class Trials:
    """What to score: `n_trials` scenes of each family, with the networks in `model`."""

    array: Array
    n_samples: int = 65536
    n_trials: int = 200
    seed: int = 0
    model: Path | None = None
    families: tuple[str, ...] = tuple(FAMILIES)


def evaluate_field(trials: Trials, n_processes: int | None = None) -> dict[str, Any]:
    """The share of exact counts by family and method, and how well confidence predicts it."""
    jobs = list(product(trials.families, range(trials.n_trials)))
    results = run_jobs(partial(_trial, trials), jobs, "Counting scenes", n_processes)
    table = np.reshape(results, (len(trials.families), trials.n_trials, -1))
    right, confidence = table[..., :-1], table[..., -1]
    headline = np.isin(trials.families, HEADLINE_FAMILIES)
    return {
        "channels": trials.array.n_sensors,
        "samples": trials.n_samples,
        "trials": trials.n_trials,
        "seed": trials.seed,
        "families": dict(zip(trials.families, map(_shares, right), strict=True)),
        "overall": _shares(right[headline].mean(axis=1)) if headline.any() else None,
        "confidence": _reliability(confidence.ravel(), right[..., 0].ravel()),
    }


def _trial(trials: Trials, job: tuple[str, int]) -> list[float]:
    family, index = job
    rng = np.random.default_rng([STREAM, trials.seed, list(FAMILIES).index(family), index])
    scene = draw_family(family, Dice(rng, trials.array, trials.n_samples))
    iq = simulate(scene, trials.n_samples)
    report = _counter(trials.model).count(Frame(iq))
    counts = report.estimates | peer_counts(iq, scene)
    return [*(counts[method] == len(scene.emitters) for method in METHODS), report.confidence or 0]


@cache
def _counter(model: Path | None) -> Counter:
    return Counter(model=model)


def _shares(right: Real) -> dict[str, float]:
    return dict(zip(METHODS, right.mean(axis=0).round(4).tolist(), strict=True))


def _reliability(confidence: Real, right: Real) -> list[dict[str, float]]:
    groups = [
        (confidence >= low) & (confidence < high) for low, high in pairwise(_CONFIDENCE_EDGES)
    ]
    return [
        {
            "reports": int(group.sum()),
            "stated": round(float(confidence[group].mean()), 4),
            "right": round(float(right[group].mean()), 4),
        }
        for group in groups
        if group.any()
    ]
