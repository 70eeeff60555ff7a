"""What the judge network is told about each island.

Three things mark a candidate as the receiver's or another transmitter's work: the shape of its
eigenvalues, a waveform that follows a stronger one, and a spatial signature that a stronger
candidate already has.
"""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.counting.covariance import decibels, weighted_means
from srcnum_hw.counting.islands import Islands, saddles
from srcnum_hw.counting.survey import Survey
from srcnum_hw.estimators import NAMES
from srcnum_hw.estimators.features import compress
from srcnum_hw.types import Complex, Integers, Mask, Real

_CORE_DB = 6.0
_PROBE = np.array([-1, 0, 1])
_TINY = 1e-20


@dataclass(frozen=True, eq=False)
class _Probe:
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


def island_features(view: Survey, islands: Islands, support: Real, heights: Real) -> Real:
    """The judge's input (islands, features).

    Args:
        support: (groups, M, bins), how firmly each estimator fills each level, from 0 to 1.
        heights: (M, bins), from `heights_db`.
    """
    n_bins, rows = view.levelled.n_bins, np.arange(len(islands))
    cover, curves = islands.cover(n_bins), heights[islands.level]
    strength_db = curves[rows, islands.peak]
    core = cover & (curves > strength_db[:, None] - _CORE_DB)
    near = cover & (np.abs(np.arange(n_bins) - islands.peak[:, None]) <= 2)
    values, vectors = np.linalg.eigh(weighted_means(view.levelled.white, np.vstack([near, core])))
    values_db, vectors = decibels(values[:, ::-1]), vectors[: len(rows), :, ::-1]
    # The estimators mostly agree, so most islands have a twin whose samples are the same.
    keys = (islands.level * n_bins + islands.peak) * 9 + near.argmax(axis=1) - islands.peak + 2
    _, firsts, twins = np.unique(
        keys * 6 + near.sum(axis=1), return_index=True, return_inverse=True
    )
    waveforms, envelope = (
        part[twins] for part in _waveforms(view, islands[firsts], vectors[firsts])
    )
    core_low, core_high = core.argmax(axis=1), n_bins - core[:, ::-1].argmax(axis=1)
    probe = _Probe(strength_db, core_low, core_high, vectors, envelope)

    views_db = [view.fine_db, view.wide_db, view.unique_db, view.correlation_db]
    spectra_db = [*(each[islands.peak] for each in views_db), *np.split(values_db, 2)]
    passes_db, distances = saddles(curves, islands.peak)
    firmness = support[islands.group, islands.level] * cover
    widths = islands.high - islands.low
    loudest = np.where(cover, heights[0], -np.inf).argmax(axis=1)
    offsets = np.abs(islands.peak / n_bins - 0.5)
    columns = [
        islands.group[:, None] == np.arange(len(NAMES)),
        islands.level[:, None] == np.arange(4),
        islands.level[:, None] == view.levelled.n_channels - np.arange(1, 4),
        islands.further,
        np.log([widths, core.sum(axis=1), core_high - core_low, distances]).T,
        widths / n_bins,
        offsets,
        np.exp(-n_bins / 2 * np.array([offsets, 0.5 - offsets])).T,
        np.log(1.0001 - firmness.max(axis=1)),
        firmness.sum(axis=1) / widths,
        np.log1p((firmness > 0.9).sum(axis=1)),
        _shape(np.stack(spectra_db, axis=1), islands.level),
        compress(strength_db - passes_db),
        compress(heights[0, loudest] - heights[0, islands.peak]),
        compress(strength_db - curves[rows, loudest]),
        np.clip(view.ghosts_db[islands.peak] - strength_db[:, None], -10, 50) / 10,
        (np.abs(vectors[rows, :, islands.level]) ** 2).max(axis=1),
        waveforms,
        *_rivals(view, islands, probe),
        np.broadcast_to(view.context, (len(rows), view.context.size)),
    ]
    return np.column_stack(columns).astype(np.float32)


def _shape(spectra_db: Real, level: Integers) -> Real:
    """An eigenvalue against the floor and its neighbours, in each of (islands, views, M)."""
    last = spectra_db.shape[-1] - 1
    picks = np.clip(level[:, None] + [0, -last, -1, 1, 2, last], 0, last)
    picked = np.take_along_axis(spectra_db, picks[:, None], axis=-1)
    own, others = picked[..., :1], picked[..., 1:]
    parts = [compress(own), (others[..., :1] - own) / 10, compress(others[..., 1:] - own)]
    return np.concatenate(parts, axis=-1).reshape(len(level), -1)


def _waveforms(view: Survey, islands: Islands, vectors: Complex) -> tuple[Real, Real]:
    """How each island's own samples depend on stronger ones, and its envelope."""
    levelled, rows = view.levelled, np.arange(len(islands))
    bins = (islands.peak[:, None] + _PROBE) % levelled.n_bins
    mirror = -islands.peak % levelled.n_bins
    samples = levelled.bins.kept[np.column_stack([bins, mirror])]
    beams = vectors.conj().mT[:, None] @ levelled.whitener[bins]
    outputs = beams.astype(np.complex64) @ samples[:, :3]
    powers = outputs.real**2 + outputs.imag**2
    own, own_power = outputs[rows, 1, islands.level], powers[rows, :, islands.level]
    stronger = (np.arange(levelled.n_channels) < islands.level[:, None]).astype(np.float32)
    stronger_power = (stronger[:, None, None] @ powers)[:, :, 0]
    energy = own_power[:, 1].sum(axis=-1) + _TINY

    # Skew and echoes leak the slope of a stronger signal, which its neighbouring bins predict.
    slopes = np.abs(np.vecdot(outputs[:, ::2], own[:, None, None])) ** 2
    slopes /= powers[:, ::2].sum(axis=-1) + _TINY
    # An IQ image is the conjugate of what the mirror bin holds.
    images = np.abs(np.vecdot(samples[:, 3], own.conj()[:, None])) ** 2
    images /= np.vecdot(samples[:, 3], samples[:, 3]).real + _TINY
    envelope = own_power.sum(axis=1)
    standard = _standardised(envelope)
    columns = [
        np.sqrt((slopes.sum(axis=1) * stronger).sum(axis=1) / energy),
        np.sqrt(images.max(axis=1) / energy),
        # Phase noise and compression come and go with the signal that drives them.
        np.vecdot(_standardised(own_power), _standardised(stronger_power)).mean(axis=1),
        np.vecdot(standard, _standardised(stronger_power.sum(axis=1))),
        np.log(envelope.std(axis=1) / (envelope.mean(axis=1) + _TINY) + 0.02),
        np.vecdot(standard[:, 2:], standard[:, :-2]),
        np.log(
            stronger_power.std(axis=2)[:, 1] / (stronger_power[:, 1].mean(axis=1) + _TINY) + 0.1
        ),
    ]
    return np.column_stack(columns), standard


def _standardised(series: Real) -> Real:
    """Zero mean and unit length, so that a dot product is a correlation."""
    centred = series - series.mean(axis=-1, keepdims=True)
    return centred / (np.sqrt(np.vecdot(centred, centred))[..., None] + _TINY)


def _rivals(view: Survey, islands: Islands, probe: _Probe) -> list[Real]:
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
    return [
        np.concatenate(pairs, axis=1) * has_rival[:, None],
        np.log1p((rival & (likeness > 2)).sum(axis=1)),
        (above & touching).sum(axis=1),
    ]


def _facing(view: Survey, islands: Islands, probe: _Probe, picks: Integers) -> list[Real]:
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
