"""Trains the field networks, each on the output of those before it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator

from srcnum_hw.estimators.field import Models, n_outputs
from srcnum_hw.geometry import Array
from srcnum_hw.training.examples import bin_examples, confidence_examples, island_examples
from srcnum_hw.training.labels import Examples
from srcnum_hw.training.recipe import Recipe
from srcnum_hw.training.short_frames import path_examples, snapshot_examples
from srcnum_hw.workers import run_jobs

Source = Callable[[Generator, Array | None], Iterator[Examples]]

# The first word of every seed. Evaluation uses another, so the two never share a scene.
_STREAM = 1
# When training for one array, the other frames keep the networks sound if a channel dies.
_OWN_ARRAY_SHARE = 0.8


@dataclass(frozen=True)
class Stage:
    """Networks that learn from the same `n_scenes` scenes."""

    networks: tuple[str, ...]
    n_scenes: int
    recipe: Recipe


def _recipe(hidden: tuple[int, ...], epochs: int, batch_size: int, decay: float) -> Recipe:
    return Recipe(hidden, epochs, batch_size, learning_rate=3e-3, anneal=True, weight_decay=decay)


def _pair(family: str) -> tuple[str, ...]:
    return f"{family}-ecnet", f"{family}-ernet"


STAGES = {
    "snapshots": Stage(_pair("snapshots"), 24000, _recipe((64, 64), 24, 512, 0.01)),
    "paths": Stage(_pair("paths"), 8000, _recipe((64, 64), 24, 512, 0.03)),
    "bins": Stage(_pair("bins"), 12000, _recipe((128, 96), 18, 512, 0.05)),
    "judge": Stage(("judge",), 32000, _recipe((160, 80), 24, 512, 0.2)),
    "confidence": Stage(("confidence",), 8000, _recipe((24,), 40, 128, 0.1)),
}


def train_field(
    folder: Path, seed: int, effort: float, array: Array | None, n_processes: int | None
) -> None:
    """Train every network into `folder`, on `effort` times the usual number of scenes."""
    from srcnum_hw.training.fitting import cross_entropy, fit, near_error

    models = Models(folder)
    sources: dict[str, Source] = {
        "snapshots": snapshot_examples,
        "paths": path_examples,
        "bins": bin_examples,
        "judge": partial(island_examples, models=models),
        "confidence": partial(confidence_examples, models=models),
    }
    for index, (name, stage) in enumerate(STAGES.items()):
        seeds = [(_STREAM, seed, index, scene) for scene in range(round(effort * stage.n_scenes))]
        draw = partial(_draw, sources[name], array)
        examples = run_jobs(draw, seeds, f"Simulating for {name}", n_processes)
        features, labels = map(np.concatenate, zip(*chain(*examples), strict=True))
        del examples
        for network in stage.networks:
            loss = near_error if n_outputs(network) == 1 else cross_entropy
            recipe = replace(stage.recipe, seed=seed)
            fitted = fit(features, labels, n_outputs(network), loss, recipe, f"Fitting {network}")
            fitted.save(models.path(network), family="field")


def _draw(source: Source, array: Array | None, seed: tuple[int, ...]) -> list[Examples]:
    rng = np.random.default_rng(seed)
    return list(source(rng, array if rng.random() < _OWN_ARRAY_SHARE else None))
