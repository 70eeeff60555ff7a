"""Scores bearings on co-channel scenes, with the receiver calibrated against a noise source."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from srcnum_hw.calibration.measure import measure
from srcnum_hw.calibration.model import wrap_deg
from srcnum_hw.counting.counter import count
from srcnum_hw.evaluation.field import STREAM, Trials
from srcnum_hw.simulation.families import FAMILIES, Dice, draw_family
from srcnum_hw.simulation.scene import with_noise_source
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.workers import run_jobs

_REFERENCE_SAMPLES = 65536


def evaluate_bearings(trials: Trials, n_processes: int | None = None) -> dict[str, Any]:
    """How many transmitters get a bearing, and how far each is from the nearest true one."""
    results = run_jobs(partial(_trial, trials), range(trials.n_trials), "Locating", n_processes)
    errors_deg = [error for errors, _ in results for error in errors]
    quantiles = (
        np.quantile(errors_deg, [0.5, 0.9, 0.99]).round(2).tolist() if errors_deg else [None] * 3
    )
    return {
        "transmitters": sum(n_emitters for _, n_emitters in results),
        "bearings": len(errors_deg),
        **dict(zip(["median_deg", "p90_deg", "p99_deg"], quantiles, strict=True)),
    }


def _trial(trials: Trials, index: int) -> tuple[list[float], int]:
    rng = np.random.default_rng([STREAM, trials.seed, len(FAMILIES), index])
    scene = draw_family("co-channel", Dice(rng, trials.array, trials.n_samples))
    idle = replace(scene, seed=scene.seed + 1)
    report = count(
        simulate(scene, trials.n_samples),
        scene.sample_rate_hz,
        freq=scene.center_hz,
        array=scene.array,
        calibration=measure(simulate(with_noise_source(idle), _REFERENCE_SAMPLES)),
    )
    truth_deg = np.array([emitter.bearing_deg for emitter in scene.emitters])
    found_deg = [bearing for band in report.bands for bearing in band.bearings_deg or []]
    return [
        float(np.abs(wrap_deg(truth_deg - bearing)).min()) for bearing in found_deg
    ], truth_deg.size
