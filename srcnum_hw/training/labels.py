"""The right answers for a simulated frame, in the terms that the networks use."""

from typing import TypeAlias

import numpy as np

from srcnum_hw.counting.covariance import bin_powers, eigenvalues
from srcnum_hw.counting.islands import Islands
from srcnum_hw.counting.survey import Survey
from srcnum_hw.estimators.field import COPY, NEW, PHANTOM
from srcnum_hw.simulation.scene import Scene
from srcnum_hw.types import Complex, Integers, Real

# Features (rows, inputs) and their labels (rows,).
Examples: TypeAlias = tuple[Real, Integers]

# An emitter is in a bin if its SNR over the whole array reaches the first of these, and its power
# against the strongest emitter there the second.
_FAINTEST, _DROWNED = 0.3, 1e-3


def emitter_powers(signals: Complex, view: Survey) -> Real:
    """Each clean signal's power over the noise (bins, emitters), or 0 where it cannot be seen."""
    if not len(signals):
        return np.zeros((view.levelled.n_bins, 0))
    powers = bin_powers(signals, view.levelled.n_bins)
    seen = powers * view.levelled.n_channels > _FAINTEST
    return powers * (seen & (powers > _DROWNED * powers.max(axis=1, keepdims=True)))


def resolvable(powers: Real, scene: Scene, channels: Integers) -> Real:
    """`powers` (bins, emitters) less those that raise no eigenvalue, as when bearings are close."""
    crowded = np.count_nonzero(powers, axis=1) > 1
    # Echoes give even neighbours signatures of their own.
    if not crowded.any() or any(emitter.echoes for emitter in scene.emitters):
        return powers
    bearings_deg = [emitter.bearing_deg or 0 for emitter in scene.emitters]
    steering = scene.array.steering(bearings_deg, scene.center_hz)[:, channels]
    steering *= 10 ** (scene.receiver.antenna_db[channels] / 20)
    roots = np.sqrt(powers[crowded])
    values = eigenvalues(roots[:, :, None] * (steering @ steering.conj().T) * roots[:, None])
    n_seen = np.full(len(powers), powers.shape[1])
    n_seen[crowded] = np.count_nonzero(values > _FAINTEST, axis=1)
    return powers * ((-powers).argsort(axis=1).argsort(axis=1) < n_seen[:, None])


def bin_labels(powers: Real, n_channels: int) -> Integers:
    """The number of sources in each bin."""
    return np.minimum(np.count_nonzero(powers, axis=1), n_channels)


def island_labels(powers: Real, view: Survey, islands: Islands) -> Integers:
    """Whether each island is a new transmitter, a copy of one that precedes it, or nothing.

    An island at level k stands for one of the k + 1 strongest emitters at its peak. It is new if
    it and all the new islands before it can each be given an emitter of their own.
    """
    labels = np.full(len(islands), PHANTOM)
    for group in np.unique(islands.group):
        choices: dict[int, list[int]] = {}
        owners: dict[int, int] = {}
        for index in np.flatnonzero(islands.group == group).tolist():
            level, peak = islands.level[index], islands.peak[index]
            here = powers[max(peak - 1, 0) : peak + 2].sum(axis=0)
            if np.count_nonzero(here) > level:
                choices[index] = np.argsort(-here)[: level + 1].tolist()
                labels[index] = NEW if _assign(index, choices, owners, set()) else COPY
            elif level == 0 and view.fine_db[peak, 0] > 4 and view.ghosts_db[peak].max() > 20:
                labels[index] = COPY
    return labels


def _assign(
    island: int, choices: dict[int, list[int]], owners: dict[int, int], tried: set[int]
) -> bool:
    """Find `island` an emitter, moving others if need be: one step of bipartite matching."""
    for emitter in choices[island]:
        if emitter not in tried:
            tried.add(emitter)
            if emitter not in owners or _assign(owners[emitter], choices, owners, tried):
                owners[emitter] = island
                return True
    return False
