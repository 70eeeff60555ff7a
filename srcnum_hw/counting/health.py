"""What is wrong with a frame's channels, judged from an excerpt."""

import math
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from srcnum_hw.counting.covariance import without_dc
from srcnum_hw.types import Complex, Integers, Real

_PIECES, _PIECE_SAMPLES = 32, 128
_FEWEST_CLIPPED = 8
_UNEQUAL_DB = 12.0


@dataclass(frozen=True, eq=False)
class Health:
    """The state of a frame.

    Attributes:
        usable: The channels that are alive and not copies of another.
        levels_db: Each channel's power against full scale 1, without DC.
        clipped_share: The part of the worst channel's numbers that sit on a rail.
        real: The samples have no imaginary part, so negative frequencies only mirror the rest.
        scale: A power of two that brings the samples near 1, where float32 can square them.
    """

    usable: Integers
    levels_db: Real
    clipped_share: float
    real: bool
    scale: float
    flags: list[str]


def examine(iq: Complex, slipped: Container[int] = ()) -> Health:
    """Check (channels, samples) complex64, and leave out the channels that have `slipped`.

    No channel is usable if the excerpt is not finite.
    """
    excerpt = _excerpt(iq)
    centred = without_dc(excerpt)
    powers: list[float] = (np.vecdot(centred, centred).real / excerpt.shape[1]).tolist()
    # A squelched or gated channel may hold something outside the excerpt.
    powers = [power or iq[index].var(dtype=complex).real for index, power in enumerate(powers)]
    if not math.isfinite(sum(powers)):
        return Health(np.arange(0), np.zeros(0), 0.0, False, 1.0, [])
    levels_db = [10 * math.log10(power + 1e-100) for power in powers]
    alive = [channel for channel, power in enumerate(powers) if power > 0]
    distinct = _distinct(iq, alive, powers)
    levels = [levels_db[channel] for channel in distinct] or [0.0]
    clipped_share = _clipped_share(excerpt.view(np.float32))
    conditions = {
        "clipping": clipped_share > 0,
        "dead-channel": len(alive) < len(iq),
        "duplicate-channel": len(distinct) < len(alive),
        "unequal-levels": max(levels) - min(levels) > _UNEQUAL_DB,
    }
    return Health(
        np.array([channel for channel in distinct if channel not in slipped], int),
        np.array(levels_db),
        clipped_share,
        not np.count_nonzero(centred.imag) and bool(np.count_nonzero(centred.real)),
        2.0 ** -round(max(levels) / 6),
        [flag for flag, holds in conditions.items() if holds],
    )


def _excerpt(iq: Complex) -> Complex:
    n_channels, n_samples = iq.shape
    if n_samples <= _PIECES * _PIECE_SAMPLES:
        return np.ascontiguousarray(iq)
    pieces = iq[:, : n_samples - n_samples % _PIECES].reshape(n_channels, _PIECES, -1)
    return pieces[..., :_PIECE_SAMPLES].copy().reshape(n_channels, -1)


def _distinct(iq: Complex, channels: list[int], powers: list[float]) -> list[int]:
    first_with: dict[float, int] = {}
    return [
        channel
        for channel in channels
        if (twin := first_with.setdefault(powers[channel], channel)) == channel
        or not np.array_equal(iq[channel], iq[twin])
    ]


def _clipped_share(parts: Real) -> float:
    """Clipping piles numbers up on one extreme value, whatever the scale and the format."""
    if parts.shape[1] < 2 * _PIECE_SAMPLES:
        return 0.0
    share = 0.0
    for row in np.sort(parts, axis=1):
        bottom, top = row[[0, -1]]
        low, high = row.searchsorted(bottom, "right"), row.searchsorted(top)
        if (on_rail := low + row.size - high) >= _FEWEST_CLIPPED and low < high:
            next_low, next_high = row[[low, high - 1]]
            beside = row.searchsorted(next_low, "right") - low + high - row.searchsorted(next_high)
            # Unclipped extremes repeat too, but less than the steps beside them or with none near.
            if on_rail > 3 * beside and min(top - next_high, next_low - bottom) < 0.025 * (
                top - bottom
            ):
                share = max(share, on_rail / row.size)
    return float(share)
