"""The eigenvalues of every bin, seen several ways, and the features that the networks read."""

from dataclasses import dataclass

import numpy as np

from srcnum_hw.counting.covariance import (
    bin_frequencies,
    decibels,
    diagonals,
    eigenvalues,
    pooled,
    scaled,
)
from srcnum_hw.counting.levelling import Levelled, coherence, unique_powers
from srcnum_hw.estimators.features import compress, size_features, steps
from srcnum_hw.types import Real

# (width, stride) in bins.
_NEAR, _WIDE = (5, 3), (17, 8)


@dataclass(frozen=True, eq=False)
class Survey:
    """Eigenvalues in dB, each (bins, M) and descending, with what else is known of each bin.

    A transmitter raises one eigenvalue by the same amount in every view. Skew and echoes raise
    them more in the wider views, a fault in one channel leaves `unique_db` alone, and leakage
    that follows the signal is level in `correlation_db`.

    Attributes:
        values: Those of each bin alone, over the noise floor, and not in dB.
        fine_db, near_db, wide_db: The same for 1, 5 and 17 bins together.
        unique_db: Five bins, each channel scaled by the power that it alone has.
        correlation_db: Five bins, each channel scaled by its whole power.
        ghosts_db: (bins, 4), the power that the mirror image and three kinds of distortion would
            put in each bin if they were as strong as their causes.
        context: Features of the frame as a whole.
    """

    levelled: Levelled
    values: Real
    fine_db: Real
    near_db: Real
    wide_db: Real
    unique_db: Real
    correlation_db: Real
    ghosts_db: Real
    context: Real


def survey(levelled: Levelled, clipped_share: float) -> Survey:
    """Find the eigenvalues of a frame in which `clipped_share` of the samples are clipped."""
    values = np.maximum(eigenvalues(levelled.white), 1e-10)
    near = pooled(levelled.plain, *_NEAR)
    bins = np.arange(levelled.n_bins)

    def spread(matrices: np.ndarray, stride: int) -> Real:
        return decibels(eigenvalues(matrices))[(bins + stride // 2) // stride]

    powers = diagonals(levelled.plain).mean(axis=1)
    context = [
        *size_features(levelled.n_channels, levelled.bins.n_snapshots),
        np.log(min(levelled.n_bins, 256)),
        levelled.quiet_share > 0,
        levelled.quiet_share,
        levelled.measured,
        np.log1p(1000 * clipped_share),
        decibels(powers.mean()) / 10,
        decibels(powers.max()) / 10,
        *compress(decibels(np.sort(values[:, [0, 1, -1]], axis=0)[int(0.15 * (bins.size - 1))])),
    ]
    return Survey(
        levelled,
        values,
        decibels(values),
        spread(pooled(levelled.white, *_NEAR), _NEAR[1]),
        spread(pooled(levelled.white, *_WIDE), _WIDE[1]),
        spread(scaled(near, unique_powers(near)), _NEAR[1]),
        spread(scaled(near, diagonals(near)), _NEAR[1]),
        decibels(_ghosts(np.maximum(values[:, 0] - 1, 0))),
        np.array(context, np.float32),
    )


def bin_features(view: Survey) -> Real:
    """The input (bins, features) of ECNet and ERNet."""
    n_bins = view.levelled.n_bins
    views_db = np.stack(
        [view.fine_db, view.near_db, view.wide_db, view.unique_db, view.correlation_db], axis=1
    )
    top_db = view.fine_db[:, :1]
    channels_db = np.sort(decibels(diagonals(view.levelled.plain)), axis=1)
    around = (np.arange(n_bins)[:, None] + np.array([-2, -1, 1, 2])) % n_bins
    offsets = np.abs(bin_frequencies(n_bins))[:, None]
    columns = [
        steps(views_db).reshape(n_bins, -1),
        compress(views_db[..., -1]),
        views_db[..., 0] / 10,
        (top_db - view.fine_db[:, np.minimum([1, 2, 3], view.levelled.n_channels - 1)]) / 10,
        compress(channels_db[:, [-1, -1]] - channels_db[:, [0, -2]]),
        coherence(view.levelled.plain)[:, None],
        compress(view.fine_db[around, 0] - top_db),
        compress(view.fine_db[around[:, 1:3], 1] - view.fine_db[:, 1:2]),
        np.maximum(view.ghosts_db, 0) / 10,
        offsets,
        np.exp(-n_bins / 2 * np.hstack([offsets, 0.5 - offsets])),
        np.broadcast_to(view.context, (n_bins, view.context.size)),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _ghosts(powers: Real) -> Real:
    """Where signals at f1, f2 and f3 put ghosts: -f1, f1 + f2 - f3, -(f1 + f2 + f3) and 5 f1."""
    total = powers.sum() + 1e-9
    lags = np.fft.rfft(np.fft.ifftshift(powers / total))
    products = np.array([lags.conj(), lags**2 * lags.conj(), lags.conj() ** 3, lags**5])
    return total * np.fft.fftshift(np.fft.irfft(products), axes=1).T
