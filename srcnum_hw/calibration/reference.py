"""Finding the reference signal in the spectrum, and refusing one that cannot be trusted."""

import numpy as np

from srcnum_hw.calibration.spectra import CrossSpectra, coherence, powers
from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS, MIN_CHANNELS
from srcnum_hw.types import Complex, Mask, Real

MIN_SAMPLES = 1024
MIN_SNR_DB = 6.0

# In cycles per sample. DC tracking spoils the phase near the centre, and aliases near the edges.
_NEAR_DC, _USABLE_EDGE = 0.01, 0.45
# Clipping this share of the values lowers a channel's gain by about 0.03 dB.
_MOST_CLIPPED, _FEWEST_LEVELS = 0.003, 8
# Idle receivers' noise is up to 0.4 coherent, which reads as an SNR of -2 dB.
_ABSENT_SNR_DB = -1.5
_NARROW_SNR_DB, _NARROW_DEPTH_DB, _NARROW_POWER_SHARE = 12.0, 15.0, 0.3


class UnusableReferenceError(InputError):
    """The reference is absent, weak, clipped or mixed with other signals."""


def check_samples(iq: Complex, subject: str = "reference") -> None:
    """Refuse (channels, samples) that are too few, not finite, dead or clipped."""
    if iq.ndim != 2 or not MIN_CHANNELS <= len(iq) <= MAX_CHANNELS or iq.shape[1] < MIN_SAMPLES:
        raise UnusableReferenceError(
            f"Measuring the {subject} takes {MIN_CHANNELS} to {MAX_CHANNELS} channels of at least "
            f"{MIN_SAMPLES} samples, not {' x '.join(map(str, iq.shape))}. Record for longer."
        )
    for channel, row in enumerate(iq):
        parts = [(part, part.min(), part.max()) for part in (row.real, row.imag)]
        if not np.isfinite([extremes for _, *extremes in parts]).all():
            raise UnusableReferenceError(f"Channel {channel} holds NaN or infinity. Record again.")
        if all(low == high for _, low, high in parts):
            raise UnusableReferenceError(
                f"The {subject} is absent from channel {channel}, whose samples never change. "
                "Check that receiver."
            )
        # Whatever the scale, only a converter's limit is hit exactly again and again.
        at_limits = sum(np.count_nonzero((p == low) | (p == high)) - 2 for p, low, high in parts)
        if (share := at_limits / (2 * row.size)) > _MOST_CLIPPED:
            raise _clipped(subject, channel, share, np.unique(row.real).size)


def pair_snr(covariances: Complex) -> Real:
    """The SNR of a common signal that would give each pair of channels its coherence."""
    size = np.clip(np.abs(coherence(covariances)), 1e-6, 1 - 1e-6)
    return size / (1 - size)


def usable_bins(spectra: CrossSpectra) -> Mask:
    """Every bin but those at DC and at the edges of the span."""
    offsets = np.abs(spectra.frequencies)
    return (offsets <= _USABLE_EDGE) & (offsets > max(_NEAR_DC, 1.5 / len(offsets)))


def reference_bins(
    spectra: CrossSpectra, band: tuple[float, float] | None, allow_narrow: bool
) -> Mask:
    """The usable bins that hold the reference in every channel."""
    frequencies, covariances = spectra.frequencies, spectra.covariances
    low, high = band or (-0.5, 0.5)
    usable = usable_bins(spectra)
    searched = usable & (frequencies >= low) & (frequencies <= high)
    if not searched.any():
        raise UnusableReferenceError(
            "The reference's band is at the very centre or edge of the span. Tune --freq so that "
            "it lies about a tenth of the sample rate off centre."
        )
    snr_db = 10 * np.log10(pair_snr(covariances))
    level_db = 10 * np.log10(powers(covariances)).mean(axis=1)
    worst_db = snr_db[:, 0].min(axis=1)
    heard = searched & (worst_db >= MIN_SNR_DB)
    if heard.sum() > usable.sum() / 2:
        # A line that stands over a broadband reference is a spur, or leaks in from the antennas.
        return heard & (level_db < np.median(level_db[heard]) + 6)
    if not allow_narrow:
        raise _refusal(np.median(snr_db[searched], axis=0), MIN_SNR_DB)
    peak = np.flatnonzero(searched)[level_db[searched].argmax()]
    if worst_db[peak] < _NARROW_SNR_DB:
        broad_db = np.median(snr_db[searched], axis=0)
        if snr_db[peak, 0, 1:].max() < broad_db[0, 1:].max() + 3:
            raise _refusal(broad_db, MIN_SNR_DB)
        raise _refusal(snr_db[peak], _NARROW_SNR_DB)
    heard &= level_db > level_db[peak] - _NARROW_DEPTH_DB
    share = np.sum(10 ** (level_db[heard] / 10)) / np.sum(10 ** (level_db[searched] / 10))
    if band is None and share < _NARROW_POWER_SHARE:
        raise UnusableReferenceError(
            "The reference is absent or too weak: the channels share only a faint line, which may "
            "be a spur. If that is the reference, raise its level or name it with --band."
        )
    return heard


def _clipped(subject: str, channel: int, share: float, n_levels: int) -> UnusableReferenceError:
    if n_levels < _FEWEST_LEVELS:
        return UnusableReferenceError(
            f"The {subject} is absent, too weak or wholly clipped: channel {channel} takes only "
            f"{n_levels} different values. Check the level, and change --gain."
        )
    return UnusableReferenceError(
        f"The {subject} is clipped: {share:.1%} of channel {channel}'s values are at the "
        "converter's limit. Lower --gain, or add attenuation."
    )


def _refusal(snr_db: Real, needed_db: float) -> UnusableReferenceError:
    """Say which channels fall short, given the SNR (channels, channels) of every pair."""
    best_db = np.where(np.eye(len(snr_db), dtype=bool), -np.inf, snr_db).max(axis=1)
    if best_db.max() < _ABSENT_SNR_DB:
        return UnusableReferenceError(
            "The reference is absent, or far too weak: the channels have no signal in common. "
            "Check that it is on, reaches every input, and is not a tone at the centre frequency."
        )
    is_deaf = best_db < min(needed_db, best_db.max() - 3)
    if best_db.max() >= needed_db and is_deaf.any():
        deaf = ", ".join(map(str, np.flatnonzero(is_deaf)))
        return UnusableReferenceError(
            f"The reference is weak or absent on channel {deaf}, though others hear it. "
            "Check that cable and its connectors."
        )
    return UnusableReferenceError(
        f"The reference is too weak: {snr_db[0].min():.0f} dB over noise and other signals, where "
        f"over {needed_db:.0f} dB is needed. Raise its level, and keep other transmitters out."
    )
