"""The two routes from samples to bands: through bins, or at once for a short frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from srcnum_hw.counting.bands import Span, find_spans
from srcnum_hw.counting.cell import sample_covariances, snapshot_cell
from srcnum_hw.counting.confidence import confidence_features, confidence_in
from srcnum_hw.counting.covariance import Bins, decibels, diagonals
from srcnum_hw.counting.health import Health
from srcnum_hw.counting.levelling import Levelled, level, loaded, transformed, whitening
from srcnum_hw.counting.selection import spans_within
from srcnum_hw.counting.survey import survey
from srcnum_hw.counting.verdict import judge, propose
from srcnum_hw.estimators import NAMES
from srcnum_hw.estimators.field import Models
from srcnum_hw.types import Complex, Real


@dataclass(frozen=True, eq=False)
class Found:
    """One band, before it has units or bearings.

    Attributes:
        edges: In cycles per sample.
        full: As many transmitters overlap in it as the array can resolve.
        values: Its eigenvalues over the noise floor.
        statistics: Returns its calibrated covariance and noise covariance, each (M, M).
    """

    edges: tuple[float, float]
    count: int
    full: bool
    values: Real
    n_snapshots: int
    statistics: Callable[[], tuple[Complex, Complex]]


@dataclass(frozen=True, eq=False)
class Findings:
    """The chosen estimator's bands, and every estimator's total."""

    bands: list[Found]
    estimates: dict[str, int]
    confidence: float
    spectrum_db: Real


def find_in_bins(
    bins: Bins,
    response: Complex | None,
    noise: Complex | None,
    health: Health,
    estimator: str,
    models: Models,
    edges: tuple[float, float] | None,
) -> Findings:
    """Count bin by bin, over the whole span or between two `edges` in cycles per sample."""
    levelled = level(bins, response, noise)
    view = survey(levelled, health.clipped_share)
    proposals = propose(view, models, health.real)
    islands = proposals.islands
    odds, copied = judge(proposals, models)

    def spans(group: int) -> list[Span]:
        own = islands.group == group
        parts = islands[own], islands[own & (odds > 0.5)], islands[own & copied], proposals.heights
        return find_spans(*parts) if limits is None else spans_within(*parts, limits)

    limits = edges and ((edges[0] + 0.5) * levelled.n_bins, (edges[1] + 0.5) * levelled.n_bins)
    judged = islands.group == 0
    if limits is None:
        totals = np.bincount(islands.group[odds > 0.5], minlength=len(NAMES)).tolist()
    else:
        totals = [sum(span.count for span in spans(group)) for group in range(len(NAMES))]
        judged &= (islands.high > limits[0]) & (islands.low <= limits[1])
    errors = models.classify("confidence", confidence_features(view, proposals, odds, judged))
    chosen = NAMES.index(estimator)
    return Findings(
        [_found(span, levelled, view.values, response) for span in spans(chosen)],
        dict(zip(NAMES, totals, strict=True)),
        confidence_in(totals[chosen] - totals[0], errors),
        decibels(view.values.mean(axis=1)),
    )


def find_at_once(
    iq: Complex, response: Complex | None, noise: Complex | None, estimator: str, models: Models
) -> Findings:
    """Count a frame that is too short for bins. Its one band is the whole span."""
    covariance, n_snapshots = sample_covariances(iq), iq.shape[1] - 1
    floor = None
    if response is not None:
        correction = np.diag(1 / response[0])
        covariance = transformed(covariance, correction)
        floor = None if noise is None else transformed(loaded(noise)[0], correction)
    white = covariance if floor is None else transformed(covariance, whitening(floor))
    cell = snapshot_cell(white, n_snapshots)
    probabilities = cell.probabilities(models)
    counts = probabilities.argmax(), cell.count("ernet", models), *cell.criteria()
    estimates = dict(zip(NAMES, map(int, counts), strict=True))
    count = estimates[estimator]
    values = cell.values * ((cell.values.size - count) / cell.values[count:].sum())

    def statistics() -> tuple[Complex, Complex]:
        return covariance, np.eye(len(iq), dtype=complex) if floor is None else floor

    band = Found((-0.5, 0.5), count, count == values.size - 1, values, n_snapshots, statistics)
    spectrum_db = decibels(values.sum(keepdims=True) / values.size)
    return Findings([band] if count else [], estimates, float(probabilities[count]), spectrum_db)


def _found(span: Span, levelled: Levelled, values: Real, response: Complex | None) -> Found:
    n_bins, bins = levelled.n_bins, span.bins
    capacity = levelled.n_channels - (not levelled.measured)
    return Found(
        (span.low / n_bins - 0.5, span.high / n_bins - 0.5),
        span.count,
        bool(span.members.level.max() + 1 >= capacity),
        values[bins].mean(axis=0),
        levelled.bins.n_snapshots * (1 + len(values[bins])) // 2,
        partial(_statistics, levelled, bins, response),
    )


def _statistics(
    levelled: Levelled, bins: slice, response: Complex | None
) -> tuple[Complex, Complex]:
    whitener = levelled.whitener[bins]
    colouring = np.linalg.inv(whitener if response is None else whitener * response[bins, None])
    covariance = transformed(levelled.white[bins], colouring).mean(axis=0)
    noise = (colouring @ colouring.conj().mT).mean(axis=0)
    if not (levelled.quiet_share or levelled.measured):
        # With no quiet bin the floor is a guess, and equal noise is a better one after calibration.
        noise = np.eye(len(noise), dtype=complex) * diagonals(noise).mean()
    return covariance, noise
