"""From a survey to each estimator's transmitters."""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.counting.evidence import island_features
from srcnum_hw.counting.islands import Islands, find_islands, heights_db
from srcnum_hw.counting.survey import Survey, bin_features
from srcnum_hw.estimators.criteria import aic_and_mdl
from srcnum_hw.estimators.field import COPY, N_CLASSES, NEW, Models
from srcnum_hw.types import Integers, Mask, Real

# A level is proposed on less than even odds: the judge sees the whole island and has the last word.
# Above the first level the samples can tell leakage from a source, so less will do.
_PROPOSED, _PROPOSED_ABOVE = 0.4, 0.15
_NETWORKS = 2
_OVER_FLOOR_DB = 0.5
# Training scenes hold far more barely visible transmitters than the air does. This undoes the bias.
_SCEPTICISM = 1.8


@dataclass(frozen=True, eq=False)
class Proposals:
    """Every estimator's candidates.

    Attributes:
        support: (estimators, M, bins), how firmly each fills each level, from 0 to 1.
        heights: (M, bins), the smoothed eigenvalues in dB.
        features: (islands, features) for the judge.
    """

    islands: Islands
    support: Real
    heights: Real
    features: Real


def propose(view: Survey, models: Models, one_sided: bool = False) -> Proposals:
    """Count the sources in each bin with every estimator, and describe the islands they make."""
    n_channels, n_snapshots = view.levelled.n_channels, view.levelled.bins.n_snapshots
    features, levels = bin_features(view), np.arange(n_channels)[:, None]
    classes = models.classify("bins-ecnet", features, n_channels + 1).T
    criteria = map(_steadied, aic_and_mdl(view.values, n_snapshots))
    ranks = np.array([models.run("bins-ernet", features)[:, 0], *criteria])
    support = np.clip([1 - classes.cumsum(axis=0)[:-1], *(ranks[:, None] - levels)], 0, 1)
    # The last eigenvalue has no smaller one to stand out from, so it must stand over the floor.
    support[:, -1] *= view.near_db[:, -1] > _OVER_FLOOR_DB
    if one_sided:
        support[..., : view.levelled.n_bins // 2] = 0
    heights = heights_db(view.fine_db)
    occupied = support > _PROPOSED
    occupied[0, 1:] = occupied[0, :1] & (support[0, 1:] > _PROPOSED_ABOVE)
    islands = find_islands(occupied, view.fine_db, heights)
    evidence = (
        island_features(view, islands, support, heights) if len(islands) else np.zeros((0, 0))
    )
    return Proposals(islands, support, heights, evidence)


def judge(proposals: Proposals, models: Models) -> tuple[Real, Mask]:
    """The probability that each island adds a transmitter, and whether it is a copy of one.

    For AIC and MDL the judge only merges copies: what they detect is their own affair.
    """
    if not len(proposals.islands):
        return np.zeros(0), np.zeros(0, bool)
    classes = models.classify("judge", proposals.features)
    distinct = 1 - classes[:, COPY]
    new = classes[:, NEW] / (classes[:, NEW] + _SCEPTICISM * (1 - classes[:, NEW]))
    return np.where(proposals.islands.group < _NETWORKS, new, distinct), distinct < 0.5


def _steadied(ranks: Integers) -> Integers:
    """A criterion's counts (bins,) without the flicker of a test that is made in every bin.

    The window spreads any signal over three bins, so anything narrower is chance. Dips are then
    filled, which gives each occupied stretch the highest count that it holds.
    """
    around = np.arange(-1, 2)[:, None] + np.arange(ranks.size)
    ranks = ranks.take(around, mode="wrap").min(axis=0).take(around, mode="wrap").max(axis=0)
    offsets = N_CLASSES * np.cumsum(ranks == 0)
    rising = np.maximum.accumulate(ranks + offsets) - offsets
    falling = np.maximum.accumulate((ranks - offsets)[::-1])[::-1] + offsets
    return np.minimum(rising, falling)
