"""Measures the offsets in time between channels from whatever signals they share.

Signals are judged band by band, by coherence and never by phase. Across bands, transmitters at
different bearings can be brought into phase by a shift that is no offset at all.
"""

from dataclasses import dataclass

import numpy as np
from numpy import fft

from srcnum_hw.filterbank import products
from srcnum_hw.types import Complex, Integers, Mask, Real

MIN_SAMPLES = 512
_SEARCH_BANDS, _CLEAR_IN_A_BAND = 64, 24
_CELLS, _CELLS_IN_A_BAND = 2048, 8
_LINE_NEIGHBOURS, _LINE_CEILING = 32, 3.0
# Log-likelihoods: what a channel must gain to part from the others, and all must gain to be moved.
_OWN_OFFSET_NATS, _EVIDENCE_NATS = 8.0, 60.0
_SWEEPS = 6
_SHARP_REACH, _SHARP_DEVIATIONS = 256, 6.0
# A strong carrier's phase noise is not shared either, but it is a smaller part of the power.
_STRANGE_POWER = 0.01


@dataclass(frozen=True)
class Peak:
    """Where one channel matches another. It is not `unique` if the signal repeats."""

    lag: int
    unique: bool


def rough_lags(iq: Complex, reference: int) -> list[Peak | None]:
    """Each channel's lag behind `reference`, to some tens of samples; None where nothing matches.

    It sums the squared correlations of separate bands, each scaled to unit variance.
    """
    n_bands = min(_SEARCH_BANDS, iq.shape[1] // 256)
    size = 2 * iq.shape[1] // n_bands * n_bands

    def spectrum(channel: int) -> Complex:
        return _cut_lines(_spectra(iq[channel : channel + 1], size), 2 * _LINE_NEIGHBOURS)

    against = spectrum(reference).conj()
    lags = fft.fftfreq(size // n_bands, 1 / size).round().astype(int)
    peaks: list[Peak | None] = []
    for channel in range(len(iq)):
        if channel == reference:
            peaks.append(Peak(0, unique=True))
            continue
        cross = (spectrum(channel) * against).reshape(n_bands, -1)
        # The taper and the padding make neighbouring products alike, which adds to the variance.
        variances = 2.5 * np.vecdot(cross, cross).real + 1e-30
        scores = np.abs(fft.ifft(cross, norm="forward")) ** 2 / variances[:, None]
        # A strong signal that repeats must not outvote a weak one that does not.
        repeats = (scores.max(axis=1) > _CLEAR_IN_A_BAND) & ~_stands_alone(scores, lags)
        peaks.append(_peak(scores[~repeats], lags) or _peak(scores, lags))
    return peaks


def sharp_lags(iq: Complex) -> Integers:
    """Each channel's last few samples of lag, where something wide shows them. Otherwise 0.

    Only a signal or a shared noise that fills much of the span gives a peak one sample wide, and
    only such a signal minds so small an offset.
    """
    spectra = _spectra(iq, iq.shape[1])
    spectra /= np.abs(spectra) + np.float32(1e-30)
    lags = np.arange(-_SHARP_REACH, _SHARP_REACH + 1)
    heights = np.abs(fft.ifft(spectra * spectra[0].conj(), norm="ortho")[:, lags])
    best, top = lags[heights.argmax(axis=1)], heights.max(axis=1)
    elsewhere = (heights * (np.abs(lags - best[:, None]) > 1)).max(axis=1)
    return best * ((top > _SHARP_DEVIATIONS) & (top > 2 * elsewhere))


def _peak(scores: Real, lags: Integers) -> Peak | None:
    """The peak of (bands, lags) scores whose mean is at most 1 where nothing matches."""
    # A narrow signal shows in a few bands, and a weak wide one only in the sum of all.
    in_few = np.maximum(scores - 4, 0).sum(axis=0), _CLEAR_IN_A_BAND
    in_all = scores.sum(axis=0) - len(scores), 7 * len(scores) ** 0.5 + _CLEAR_IN_A_BAND / 2
    for excess, least in (in_few, in_all):
        if excess.max() > least:
            return Peak(int(lags[excess.argmax()]), bool(_stands_alone(excess, lags)))
    return None


def _stands_alone(scores: Real, lags: Integers) -> Mask:
    """Whether the highest of (..., lags) scores is twice any that is far from it."""
    far = np.abs(lags - lags[scores.argmax(axis=-1)][..., None]) > lags.max() / 8
    return scores.max(axis=-1) > 2 * (scores * far).max(axis=-1)


class Coherence:
    """The covariances of (channels, samples) in narrow cells, which make up bands."""

    def __init__(self, iq: Complex) -> None:
        n_cells = min(_CELLS, 2 ** int(np.log2(iq.shape[1] // 8)))
        spectra = _spectra(iq, iq.shape[1] // n_cells * n_cells)
        by_band = spectra.reshape(len(iq), n_cells // _CELLS_IN_A_BAND, -1)
        self._with_lines = np.vecdot(by_band, by_band).real.T
        spectra = _cut_lines(spectra, _LINE_NEIGHBOURS).reshape(len(iq), n_cells, -1)
        by_cell = spectra.transpose(1, 0, 2)
        self._cell_snapshots = spectra.shape[2]
        cells = products(by_cell).astype(complex)
        powers = np.einsum("cmm->cm", cells).real
        cells += (1e-5 * powers + 1e-30)[:, None] * np.eye(len(iq))
        self._cells = cells.reshape(-1, _CELLS_IN_A_BAND, len(iq), len(iq))
        self._bands = self._cells.sum(axis=1)

    def beats(self, other: "Coherence", largest_shift: int) -> bool:
        """Whether these channels are clearly more coherent than in `other`.

        A shift can bring two transmitters of one band into phase. That fails in the cells, which
        part them, so it must hold there too.
        """
        n_bands, _, n_channels, _ = self._cells.shape
        chance = n_channels * (n_bands / 2) ** 0.5 * min(largest_shift / n_bands, 1)
        in_bands = _CELLS_IN_A_BAND * (_nats(self._bands) - _nats(other._bands))
        in_cells = _nats(self._cells) - _nats(other._cells)
        in_cells_count = self._cell_snapshots > n_channels
        evidence = self._cell_snapshots * in_bands
        return evidence > _EVIDENCE_NATS + 4 * chance and (in_cells > 0 or not in_cells_count)

    def strangers(self) -> Mask:
        """The channels that hold strong signals, lines aside, which the others do not share."""
        powers = np.einsum("bmm->bm", self._bands).real
        strong = (powers > 4 * np.median(powers, axis=0)) & (2 * powers > self._with_lines)
        unshared = 1 / np.einsum("bmm->bm", np.linalg.inv(self._bands)).real > 0.75 * powers
        n_samples = self._cell_snapshots * _CELLS_IN_A_BAND * len(powers)
        return (powers * (strong & unshared)).sum(axis=0) > _STRANGE_POWER * n_samples

    def residual_lags(self, channels: list[int], applied: Integers) -> Integers:
        """The further lags of `channels` that make the bands most coherent.

        Each channel in turn takes the lag at which the others predict it best. `applied` holds
        the lags so far, since channels that started together should stay together.
        """
        n_bands = len(self._cells)
        trials = np.arange(-n_bands, n_bands + 1)
        turns = 2j * np.pi * np.arange(_CELLS_IN_A_BAND) / (n_bands * _CELLS_IN_A_BAND)
        ramps = np.exp(np.outer(turns, trials))
        lags = np.zeros(len(applied), int)
        for sweep in range(_SWEEPS):
            before = lags.copy()
            for place, channel in enumerate(channels):
                others = channels[:place] + (channels[place + 1 :] if sweep else [])
                if others:
                    cost = self._prediction_cost(
                        channel, others, np.exp(np.outer(turns, lags)), ramps
                    )
                    together = np.isin(applied[channel] + trials, (applied + lags)[others])
                    lags[channel] = trials[np.argmin(cost - _OWN_OFFSET_NATS * together)]
            if sweep and (lags == before).all():
                break
        return lags

    def _prediction_cost(
        self, channel: int, others: list[int], phasors: Complex, ramps: Complex
    ) -> Real:
        """Minus the log-likelihood of `channel` given `others`, for each of its trial `ramps`."""
        moved = self._cells * phasors[:, None, :].conj()
        among = np.einsum("bcmn,cm->bmn", moved, phasors)[:, others][:, :, others]
        whitened = moved[:, :, channel, others] @ np.linalg.inv(np.linalg.cholesky(among)).conj().mT
        explained = (np.abs(whitened.mT @ ramps) ** 2).sum(axis=1)
        left = self._bands[:, channel, channel, None].real - explained
        return _CELLS_IN_A_BAND * self._cell_snapshots * np.log(left).sum(axis=0)


def _nats(covariances: Complex) -> float:
    """What the channels tell about each other in one snapshot of each covariance."""
    powers = np.einsum("...mm->...m", covariances).real
    return float(np.log(powers).sum() - np.linalg.slogdet(covariances).logabsdet.sum())


def _spectra(iq: Complex, size: int) -> Complex:
    """Tapered spectra of `size` bins, with each channel scaled to unit power."""
    spectra = np.empty((len(iq), size), np.complex64)
    n_samples = min(iq.shape[1], size)
    edge = np.hanning(n_samples // 4).astype(np.float32)[: n_samples // 8]
    for channel, spectrum in zip(iq, spectra, strict=True):
        row = np.nan_to_num(channel[:n_samples], posinf=0, neginf=0)
        row /= np.abs(row).max() or 1
        row -= row.mean()
        row /= row.std() or 1
        row[: edge.size] *= edge
        row[-edge.size :] *= edge[::-1]
        spectrum[:] = fft.fft(row, size, norm="ortho")
    return spectra


def _cut_lines(spectra: Complex, n_neighbours: int) -> Complex:
    """Cut lines down to the level around them, in place: a tone is coherent at every lag."""
    power = np.full(spectra.shape[1], 1e-20, np.float32)
    for spectrum in spectra:
        power += np.abs(spectrum) ** 2
    starts = np.arange(0, power.size, n_neighbours)
    widths = np.diff(starts, append=power.size)
    typical = np.exp(np.add.reduceat(np.log(power), starts) / widths).astype(np.float32)
    spectra *= np.sqrt(np.minimum(1, _LINE_CEILING * np.repeat(typical, widths) / power))
    return spectra
