"""Trains the networks of Yang, Gao, Qian and Liao by the recipe in section IV of their paper."""

from pathlib import Path

import numpy as np

from srcnum_hw.estimators.network import Network
from srcnum_hw.simulation.snapshots import draw_snapshots
from srcnum_hw.training.fitting import cross_entropy, fit_many, loss_of, squared_error
from srcnum_hw.training.paper_networks import DESIGNS, SNAPSHOT_COUNTS, Design, covariances_of
from srcnum_hw.training.recipe import Recipe
from srcnum_hw.types import Complex, Integers

N_SCENES = 8000
SNR_RANGE_DB = (0, 40)


def paper_recipe(epochs: int, seed: int) -> Recipe:
    """The published layers, batch size and learning rate."""
    return Recipe(hidden=(8, 8), epochs=epochs, batch_size=128, learning_rate=1e-3, seed=seed)


def train_paper(folder: Path, recipe: Recipe) -> None:
    """Train each design for each kind of scene, and save them in `folder` once all are done."""
    rng = np.random.default_rng(recipe.seed)
    trained: dict[Path, Network] = {}
    for coherent, snapshot_counts in SNAPSHOT_COUNTS.items():
        sets = [_training_set(rng, n, coherent) for n in snapshot_counts]
        for design in DESIGNS:
            label = f"{design.name:6} {'coherent' if coherent else 'independent':11}"
            networks = _fit(design, sets, recipe, label)
            paths = [design.path(folder, coherent, n) for n in snapshot_counts]
            trained.update(zip(paths, networks, strict=True))
    for path, network in trained.items():
        network.save(path, family="paper")


def _training_set(
    rng: np.random.Generator, n_snapshots: int, coherent: bool
) -> tuple[Complex, Integers]:
    snr_db = rng.uniform(*SNR_RANGE_DB, N_SCENES)
    scenes = draw_snapshots(rng, N_SCENES, n_snapshots, snr_db, coherent=coherent)
    return covariances_of(scenes, coherent), scenes.counts


def _fit(
    design: Design, sets: list[tuple[Complex, Integers]], recipe: Recipe, label: str
) -> list[Network]:
    """The best of the design's starts on each training set, all trained side by side."""
    loss = squared_error if design.regression else cross_entropy
    features = np.stack([design.features(covariances) for covariances, _ in sets])
    counts = np.stack([counts for _, counts in sets])
    features, counts = features.repeat(design.n_starts, 0), counts.repeat(design.n_starts, 0)
    networks = fit_many(features, counts, design.n_outputs, loss, recipe, label)
    losses = [loss_of(*trial, loss) for trial in zip(networks, features, counts, strict=True)]
    best = np.reshape(losses, (len(sets), design.n_starts)).argmin(axis=1)
    return [networks[index * design.n_starts + start] for index, start in enumerate(best)]
