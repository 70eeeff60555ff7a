"""Evidence from other islands: whether one that comes earlier is the same transmitter."""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.counting.covariance import eigenvalues
from srcnum_hw.counting.islands import Islands
from srcnum_hw.counting.survey import Survey
from srcnum_hw.estimators.features import compress
from srcnum_hw.types import Complex, Integers, Mask, Real

_NEIGHBOURS = 4
_TINY = 1e-20


@dataclass(frozen=True, eq=False)
class Probe:
    """Each island near its peak.

    Attributes:
        vectors: (islands, M, M), descending eigenvectors as columns.
        envelope: (islands, segments), the power along its own eigenvector, standardised.
    """

    strength_db: Real
    core_low: Integers
    core_high: Integers
    vectors: Complex
    envelope: Real


def rivalry(view: Survey, islands: Islands, probe: Probe) -> list[Real]:
    """Each island against three that precede it: the most alike, the nearest and the likeliest."""
    n_bins, n_channels = view.levelled.n_bins, view.levelled.n_channels
    rows, levels = np.arange(len(islands)), np.arange(n_channels)
    beneath = (islands.low <= islands.peak[:, None]) & (islands.peak[:, None] < islands.high)
    earlier = (islands.group == islands.group[:, None]) & (rows < rows[:, None])
    # An island is not a copy of those that it stands on.
    rival = earlier & ~(beneath & (islands.level < islands.level[:, None]))

    # How much of each rival's signal subspace lies along the island's own direction, and how much
    # in its noise subspace.
    signal = probe.vectors * (levels <= islands.level[:, None])[:, None]
    own = probe.vectors[rows, :, islands.level]
    spans = (signal @ signal.conj().mT).reshape(len(rows), -1).view(float)
    along = (own[:, :, None] * own.conj()[:, None]).reshape(len(rows), -1).view(float) @ spans.T
    outside = np.maximum(islands.level + 1 - spans @ spans.T, 0) + 1e-4
    likeness = np.log((along + 1e-4) / outside)

    apart = np.maximum(probe.core_low - probe.core_high[:, None], 0)
    apart = np.maximum(apart, apart.T)
    spread = np.maximum(probe.core_high, probe.core_high[:, None])
    apart = np.minimum(apart, n_bins - spread + np.minimum(probe.core_low, probe.core_low[:, None]))
    widths = probe.core_high - probe.core_low
    envelopes = probe.envelope @ probe.envelope.T
    lead_db = probe.strength_db - probe.strength_db[:, None]
    remoteness = np.log1p(apart / widths)
    scores = [
        likeness,
        -apart - 1000 * (islands.level != islands.level[:, None]),
        np.minimum(likeness, 3) - remoteness + 3 * np.abs(envelopes) + lead_db / 15,
    ]
    picks = np.where(rival, np.array(scores), -np.inf).argmax(axis=-1).T
    mine = rows[:, None]
    pairs = [
        np.ones(picks.shape),
        likeness[mine, picks] / 3,
        along[mine, picks],
        np.log1p(apart[mine, picks]),
        remoteness[mine, picks],
        envelopes[mine, picks],
        lead_db[mine, picks] / 10,
        probe.strength_db[picks] / 10,
        np.log(widths[picks]),
        islands.level[picks] - islands.level[:, None],
        islands.further[picks],
        beneath[mine, picks],
        *_facing(view, islands, probe, picks),
    ]
    has_rival: Mask = rival.any(axis=1)
    above = earlier & (islands.level > 0)
    touching = (islands.low <= islands.high[:, None] + 1) & (
        islands.high >= islands.low[:, None] - 1
    )
    # What lies beyond one edge of the span folds in at the other.
    folded = (islands.low <= 1) & (islands.high[:, None] >= n_bins - 1)
    folded = (folded | folded.T) & earlier & (islands.level == islands.level[:, None])
    edge_db = view.fine_db[1, islands.level] - view.fine_db[-2, islands.level]
    return [
        folded.any(axis=1),
        folded.any(axis=1) * compress(np.abs(edge_db)),
        np.concatenate(pairs, axis=1) * has_rival[:, None],
        np.log1p((rival & (likeness > 2)).sum(axis=1)),
        (above & touching).sum(axis=1),
        _already_seen(islands, signal, apart, earlier),
    ]


def _already_seen(islands: Islands, signal: Complex, apart: Integers, earlier: Mask) -> Real:
    """How well the nearest earlier islands between them hold the two least held directions of each.

    Where two neighbours overlap, the island adds a transmitter only if one is not yet counted.
    """
    seen = np.zeros((len(islands), 2))
    upper = np.flatnonzero(islands.level)
    nearest = np.where(earlier, apart, np.inf)[upper].argsort(axis=1, kind="stable")[
        :, :_NEIGHBOURS
    ]
    cosines = signal[upper, None].conj().mT @ signal[nearest]
    cosines *= earlier[upper[:, None], nearest][..., None, None]
    # A high power keeps only the directions that two subspaces really share.
    shared = np.linalg.matrix_power(cosines @ cosines.conj().mT, 16).sum(axis=1)
    ranks = islands.level[upper, None] - np.arange(2)
    seen[upper] = np.take_along_axis(eigenvalues(shared), ranks, axis=1)
    return np.log1p(100 * np.maximum(seen, 0)) / 2


def _facing(view: Survey, islands: Islands, probe: Probe, picks: Integers) -> list[Real]:
    """The likeness of two islands where they are closest, and the valley between them."""
    peaks, white = islands.peak[:, None], view.levelled.white
    here = np.clip(islands.peak[picks], probe.core_low[:, None], probe.core_high[:, None] - 1)
    there = np.clip(peaks, probe.core_low[picks], probe.core_high[picks] - 1)
    first, second = (
        (white[bins] - np.eye(white.shape[-1])).reshape(*picks.shape, -1) for bins in (here, there)
    )
    products = [
        np.vecdot(a, b).real for a, b in ((first, second), (first, first), (second, second))
    ]
    cosine = products[0] / np.sqrt(products[1] * products[2] + _TINY)
    bins = np.arange(len(white))
    between = (bins - here[..., None]) * (bins - there[..., None]) <= 0
    valley_db = np.where(between, view.fine_db.T[islands.level, None], np.inf).min(axis=-1)
    depth_db = probe.strength_db[:, None] - valley_db
    return [np.log(1.001 - cosine) / 2, compress(valley_db), compress(depth_db)]
