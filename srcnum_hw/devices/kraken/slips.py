"""Signs, in whatever is on the air, that a tuner has silently lost samples.

None of them is proof, and an empty span shows none. The noise source has the last word.
"""

import numpy as np

from srcnum_hw.filterbank import bin_means
from srcnum_hw.types import Complex, Real

LOOK_SAMPLES = 32768

_BINS = 256
# The mean squared coherence of unrelated channels.
_CHANCE = _BINS / LOOK_SAMPLES
_CLEAR = 0.25
_SLOPE_BINS = 3
_FREQUENCIES = np.abs(np.arange(_BINS) / _BINS - 0.5)
# The noise floor rises near DC and falls toward the edges.
_FLAT = (_FREQUENCIES > 0.02) & (_FREQUENCIES < 0.38)


class Look:
    """The coherence between channels, bin by bin, in (channels, `LOOK_SAMPLES`) samples.

    Attributes:
        power: (bins, channels).
        coherence: (bins, channels, channels), with zeros on the diagonal and around DC.
    """

    def __init__(self, iq: Complex) -> None:
        covariances = bin_means(iq, _BINS, overlap=False).astype(np.complex64)
        covariances[_BINS // 2 - 1 : _BINS // 2 + 2] = 0
        self.power = np.einsum("bii->bi", covariances).real + np.float32(1e-12)
        scale = self.power**-0.5
        self.coherence = covariances * scale[:, :, None] * scale[:, None, :]
        self.coherence *= ~np.eye(len(iq), dtype=bool)
        self._squared = np.abs(self.coherence) ** 2
        self._clear = self._squared.max(axis=(1, 2)) > _CLEAR

    def slipped(self) -> list[int]:
        """The channel that hears the others' signals at another time, if there is one."""
        return self._lagging() or self._standing_alone()

    def jumped_from(self, earlier: "Look") -> bool:
        """Whether one channel's relation to the rest has changed while theirs have not.

        A transmitter that starts, stops or moves changes every pair. This sees a slip of a single
        sample, which turns the phase of any signal away from the centre.
        """
        bins = self._clear & earlier._clear
        if not bins.any():
            return False
        change = np.mean(np.abs(self.coherence[bins] - earlier.coherence[bins]) ** 2, axis=0)
        _, suspect, rest = _worst_channel(change)
        return bool(suspect.mean() > 8 * max(rest.max(), _CHANCE))

    def resembles(self, other: "Look") -> bool:
        """Whether most of the span has the same levels and spatial signature in both."""
        levels_db = 10 * np.log10(np.median(self.power / other.power, axis=0))
        change = np.mean(np.abs(self.coherence - other.coherence) ** 2, axis=(1, 2))
        return bool(np.abs(levels_db).max() < 2 and np.median(change) < other._squared.mean() / 4)

    def is_broadband(self) -> bool:
        """Whether every channel shares most of the span with channel 0."""
        return bool(np.median(self._squared[:, 0, 1:], axis=0).min() > _CLEAR / 2)

    def is_quiet(self) -> bool:
        """Whether the channels share no signal, apart from a spur or two."""
        return bool(np.count_nonzero(self._clear) <= 6)

    def _lagging(self) -> list[int]:
        """After a short slip, one channel's phase against all the rest slopes with frequency."""
        bins = self._clear & np.roll(self._clear, -_SLOPE_BINS)
        if np.count_nonzero(bins) < 3 or self.power.shape[1] < 3:
            return []
        turns = np.roll(self.coherence, -_SLOPE_BINS, axis=0)[bins] * self.coherence[bins].conj()
        turn = turns.mean(axis=0)
        lags = np.abs(np.angle(turn)) * _BINS / (2 * np.pi * _SLOPE_BINS)
        channel, suspect, rest = _worst_channel(np.where(np.abs(turn) > 3 * _CHANCE, lags, 0))
        return [channel] if suspect.min() > 1.5 + 3 * rest.max() else []

    def _standing_alone(self) -> list[int]:
        """After a long slip a channel still has the signals' power, but shares none of it."""
        floor = np.quantile(self.power[_FLAT], 0.25, axis=0)
        bins = np.all(self.power > 4 * floor, axis=1) & (_FREQUENCIES > 0.02)
        if not bins.any():
            # A signal as wide as the span hides the floor. A loose antenna has less power.
            level = np.mean(self.power, axis=0)
            if self._clear.mean() < 0.5 or level.min() < np.median(level) / 2:
                return []
            bins = self._clear
        alone = np.mean(self._squared[bins].max(axis=2) < 6 * _CHANCE, axis=0)
        return [int(alone.argmax())] if alone.max() > 1 / 3 else []


def _worst_channel(pairs: Real) -> tuple[int, Real, Real]:
    """The channel with the largest of (channels, channels), its pairs, and all the other pairs."""
    suspect = int(pairs.sum(axis=1).argmax())
    others = np.arange(len(pairs)) != suspect
    return suspect, pairs[suspect, others], pairs[np.ix_(others, others)]
