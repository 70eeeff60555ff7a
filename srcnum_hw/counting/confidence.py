"""The probability that a count is exactly right."""

import numpy as np

from srcnum_hw.counting.survey import Survey
from srcnum_hw.counting.verdict import Proposals
from srcnum_hw.estimators.features import compress
from srcnum_hw.estimators.field import ERRORS
from srcnum_hw.types import Mask, Real


def confidence_features(view: Survey, proposals: Proposals, odds: Real, chosen: Mask) -> Real:
    """The judge's doubts about ECNet's `chosen` islands, and signs of a transmitter it never saw.

    Args:
        odds: The probability that each island adds a transmitter.
    """
    islands, odds = proposals.islands[chosen], odds[chosen]
    counted = islands[odds > 0.5]
    totals = np.zeros(len(odds) + 2 * len(ERRORS))
    totals[len(ERRORS)] = 1
    for chance in odds.tolist():
        totals[1:] += chance * (totals[:-1] - totals[1:])
    depth = counted.level.max(initial=-1) + 1
    support = proposals.support[0]
    unproposed = np.where(support < 0.4, support, 0)
    strengths_db = proposals.heights[counted.level, counted.peak]
    under_db = proposals.heights[0, counted.peak] - strengths_db
    next_level = min(depth, view.levelled.n_channels - 1)
    features = [
        *np.log(totals[len(ERRORS) + len(counted) + np.array(ERRORS)] + 1e-5) / 3,
        np.log1p(len(counted)),
        np.log1p(len(islands) - len(counted)),
        np.log1p(depth),
        np.log1p(view.levelled.n_channels - depth),
        depth >= view.levelled.n_channels - 1,
        np.log(unproposed.mean(axis=1).sum() + 1e-5) / 3,
        np.log(support[next_level].max() + 1e-4) / 3,
        np.log(support[next_level].mean() + 1e-5) / 3,
        compress(strengths_db.min(initial=60)),
        under_db.max(initial=0) / 10,
        compress((view.near_db[:, next_level] - view.near_db[:, -1]).max()),
        support[0].mean(),
        *view.context,
    ]
    return np.array(features, np.float32)


def confidence_in(error: int, probabilities: Real) -> float:
    """The chance that ECNet's count is under by `error`. An end class holds all beyond it."""
    edge = ERRORS[-1]
    share = 1.0 if abs(error) < edge else 0.5 ** (abs(error) - edge + 1)
    return float(probabilities[ERRORS.index(max(-edge, min(error, edge)))]) * share
