"""Examples for the networks that count bin by bin. Each is made from one simulated frame."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from srcnum_hw.counting.confidence import confidence_features
from srcnum_hw.counting.covariance import bin_covariances, choose_n_bins, longest_without_bins
from srcnum_hw.counting.health import examine
from srcnum_hw.counting.levelling import level
from srcnum_hw.counting.survey import Survey, bin_features, survey
from srcnum_hw.counting.verdict import judge, propose
from srcnum_hw.estimators.field import ERRORS, Models
from srcnum_hw.frame import MIN_CHANNELS
from srcnum_hw.geometry import Array
from srcnum_hw.simulation.families import FAMILIES, Dice, draw_family
from srcnum_hw.simulation.scene import Scene
from srcnum_hw.simulation.simulator import simulate, simulate_with_signals
from srcnum_hw.training.labels import (
    Examples,
    bin_labels,
    emitter_powers,
    island_labels,
    resolvable,
)
from srcnum_hw.training.scenes import draw_array, draw_dice, draw_scene
from srcnum_hw.types import Complex, Real

_BINS_OF_A_FRAME = 40
# The share of each estimator's islands that the judge learns from. AIC makes very many.
_ISLAND_SHARES = np.array([1, 0.35, 0.1, 0.15])


def bin_examples(rng: Generator, array: Array | None) -> Iterator[Examples]:
    """Some bins and their numbers of sources. A wide signal's bins are alike, so few are used."""
    for view, powers in _labelled_frames(rng, array):
        labels = bin_labels(powers, view.levelled.n_channels)
        runs = np.cumsum(np.diff(labels, prepend=0) != 0)
        weights = np.bincount(runs)[runs] ** -0.5
        size = min(labels.size, _BINS_OF_A_FRAME)
        chosen = rng.choice(labels.size, size, replace=False, p=weights / weights.sum())
        yield bin_features(view)[chosen], labels[chosen]


def island_examples(rng: Generator, array: Array | None, models: Models) -> Iterator[Examples]:
    """The islands that the estimators propose, and their classes."""
    for view, powers in _labelled_frames(rng, array):
        proposals = propose(view, models)
        chosen = rng.random(len(proposals.islands)) < _ISLAND_SHARES[proposals.islands.group]
        if chosen.any():
            yield proposals.features[chosen], island_labels(powers, view, proposals.islands)[chosen]


def confidence_examples(rng: Generator, array: Array | None, models: Models) -> Iterator[Examples]:
    """Features of one finished count, and the class of its error."""
    dice = _dice(rng, array)
    # Confidence is for scenes that can be counted, so these are mostly the scored families.
    if rng.random() < 0.65:
        scene = draw_family(str(rng.choice(list(FAMILIES))), dice)
    else:
        scene = draw_scene(dice)
    if (view := _survey(simulate(scene, dice.n_samples), rng, scene)) is None:
        return
    proposals = propose(view, models)
    odds, own = judge(proposals, models)[0], proposals.islands.group == 0
    error = len(scene.emitters) - int(np.count_nonzero(odds[own] > 0.5))
    label = ERRORS.index(max(ERRORS[0], min(error, ERRORS[-1])))
    yield confidence_features(view, proposals, odds, own)[None], np.array([label])


def _dice(rng: Generator, array: Array | None) -> Dice:
    array = array or draw_array(rng)
    return draw_dice(rng, array, longest_without_bins(array.n_sensors) + 1)


def _labelled_frames(rng: Generator, array: Array | None) -> Iterator[tuple[Survey, Real]]:
    """A frame with its emitters' powers, and then a part of it, which costs no more simulation."""
    dice = _dice(rng, array)
    scene = draw_scene(dice)
    iq, signals = simulate_with_signals(scene, dice.n_samples)
    if view := _survey(iq, rng, scene):
        yield view, resolvable(emitter_powers(signals, view), scene, np.arange(len(iq)))
    n_channels = int(rng.integers(2, len(iq) + 1)) if rng.random() < 0.5 else len(iq)
    n_samples = int(dice.n_samples / dice.log_uniform(1.5, 40))
    if n_samples > longest_without_bins(n_channels):
        start = rng.integers(dice.n_samples - n_samples)
        part = slice(start, start + n_samples)
        channels = rng.permutation(len(iq))[:n_channels]
        if view := _survey(iq[channels, part], rng):
            yield view, resolvable(emitter_powers(signals[:, part], view), scene, channels)


def _survey(iq: Complex, rng: Generator, scene: Scene | None = None) -> Survey | None:
    """The frame as the counter sees it, if it can. A whole `scene` may get a noise calibration."""
    health, n_bins, noise = examine(iq), choose_n_bins(*iq.shape), None
    if health.usable.size < MIN_CHANNELS:
        return None
    if scene and rng.random() < (0.25 if len(iq) == 2 else 0.04):
        idle = simulate(replace(scene, emitters=(), seed=scene.seed + 1), max(16384, 128 * n_bins))
        drift = 10 ** (rng.uniform(-2, 1) / 10)
        noise = drift * bin_covariances(idle[health.usable], n_bins, health.scale).covariances
    bins = bin_covariances(iq[health.usable], n_bins, health.scale)
    # A radio that corrects its samples after the converter hides their clipping.
    return survey(level(bins, noise=noise), health.clipped_share * (rng.random() < 0.75))
