"""Lines up per-channel files that started at different times, or refuses them."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from srcnum_hw.calibration import store
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.recordings.combining import join_unbroken, side_by_side
from srcnum_hw.recordings.offsets import MIN_SAMPLES, Coherence, Peak, rough_lags, sharp_lags
from srcnum_hw.recordings.segment import Segment, Track
from srcnum_hw.types import Complex, Integers

_log = logging.getLogger(__name__)
_QUICK_SAMPLES, _THOROUGH_SAMPLES = 2**16, 2**20
_THOROUGH_OVER_ALL_CHANNELS = 5 * 2**20
# An echo can pass for an offset this small, and shifting by it would spoil calibrated phases.
_ECHO_SAMPLES = 64
_GLIMPSES, _GLIMPSE_SAMPLES = 512, 2048


def find_shifts(tracks: Sequence[Track], calibration: str | Path | Calibration | None) -> list[int]:
    """How many samples to drop from the start of each channel, beyond the calibration's delays."""
    known = _whole_delays(calibration, len(tracks))
    probes = _Probes(tracks)
    if probes.longest(known) is None:
        return [0] * len(tracks)
    lags, peaks = _search(probes, known)
    matched = [channel for channel, peak in enumerate(peaks) if peak]
    lags = _refine(probes, lags, matched) if len(matched) > 1 else known
    is_calibrated = calibration is not None or any(t.segments[0].setup.phases_deg for t in tracks)
    if is_calibrated and np.ptp(lags - known) <= _ECHO_SAMPLES:
        lags = known
    lags = _confirmed(probes, lags, known)
    if not is_calibrated and probes.room(lags):
        further = sharp_lags(probes.read(lags, min(probes.room(lags), _QUICK_SAMPLES)))
        # One sample alone is ordinary skew between receivers that started together.
        if np.ptp(lags) or np.abs(further).max() > 1:
            lags = lags + further
    if len(matched) < len(tracks):
        _check_unmatched(probes, lags, matched if len(matched) > 1 else [])
    shifts = lags - known
    shifts -= shifts.min()
    if shifts.any():
        _log.warning(
            "The channels' files started at different times. Aligned them by dropping their first "
            "%s samples.",
            ", ".join(map(str, shifts)),
        )
    return shifts.tolist()


class _Probes:
    """Reads the same stretch of the recording under different lags.

    Attributes:
        place: The middle of the stretch, as a position in the first track.
        size: Its length, as far as the files allow.
    """

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.tracks = tracks
        self.place, self.size = 0.0, _QUICK_SAMPLES

    def longest(self, lags: Integers) -> Segment | None:
        try:
            segments = side_by_side(self.tracks, (lags - lags[0]).tolist()).segments
        except InputError:
            return None
        segment = max(join_unbroken(segments), key=lambda s: s.n_samples)
        return segment if segment.n_samples >= MIN_SAMPLES else None

    def room(self, lags: Integers) -> int:
        """How many samples `read` can give."""
        segment = self.longest(lags)
        return min(segment.n_samples, self.size) if segment else 0

    def read(self, lags: Integers, size: int | None = None) -> Complex:
        segment, size = self.longest(lags), size or self.room(lags)
        assert segment is not None
        start = np.clip(self.place - segment.position - size / 2, 0, segment.n_samples - size)
        return segment.samples.window(int(start), size).read()

    def go_to_loudest(self, lags: Integers) -> None:
        """Move to where the first channel's spectrum stands highest over its usual self."""
        segment = self.longest(lags)
        if segment is None or segment.n_samples <= self.size:
            return
        last = segment.n_samples - _GLIMPSE_SAMPLES
        starts = np.linspace(0, last, _GLIMPSES).astype(int).tolist()
        rows = [
            segment.samples.window(start, _GLIMPSE_SAMPLES).read()[0].copy() for start in starts
        ]
        spectra = np.fft.fft(np.nan_to_num(np.array(rows, complex), posinf=0, neginf=0))
        powers = (np.abs(spectra) ** 2).reshape(_GLIMPSES, 64, -1).sum(axis=2) + 1e-60
        loudest = (powers / np.median(powers, axis=0)).max(axis=1).argmax()
        self.place = segment.position + starts[loudest]


def _whole_delays(calibration: str | Path | Calibration | None, n_channels: int) -> Integers:
    if calibration is None or calibration == "applied":
        return np.zeros(n_channels, int)
    if isinstance(calibration, str | Path):
        calibration = store.load(calibration)
    fits = calibration.n_channels == n_channels
    return calibration.whole_delays if fits else np.zeros(n_channels, int)


def _guesses(probes: _Probes, known: Integers) -> Iterator[Integers]:
    """Lags to search around, with `probes` set for each. The cheapest comes first."""
    yield known
    can_see_more = probes.room(known) == probes.size
    most = _THOROUGH_OVER_ALL_CHANNELS // len(known)
    probes.size = min(_THOROUGH_SAMPLES, 2 ** (most.bit_length() - 1))
    if can_see_more:
        probes.go_to_loudest(known)
        yield known
    # Files that were stopped together tell their offsets by their lengths.
    by_length = np.array([track.n_samples for track in probes.tracks])
    if np.ptp(by_length - known) > probes.room(known) / 4 and probes.room(by_length):
        probes.go_to_loudest(by_length)
        yield by_length


def _search(probes: _Probes, known: Integers) -> tuple[Integers, list[Peak | None]]:
    """Rough lags and the peaks that gave them. Leaves `probes` where they were found."""
    found = []
    for guess in _guesses(probes, known):
        iq = probes.read(guess)
        peaks, reference = rough_lags(iq, 0), 0
        if not any(peaks[1:]) and len(iq) > 2:
            # The first antenna may be dead.
            peaks, reference = rough_lags(iq, 1), 1
        around = guess - guess[reference] + known[reference]
        lags = np.array(
            [a + p.lag if p else k for a, p, k in zip(around, peaks, known, strict=True)]
        )
        merit = sum(peak is not None for peak in peaks), sum(bool(p and p.unique) for p in peaks)
        found.append((merit, lags, peaks, probes.place, probes.size))
        if merit[1] == len(known):
            break
    _, lags, peaks, probes.place, probes.size = max(reversed(found), key=lambda each: each[0])
    return lags, peaks


def _refine(probes: _Probes, lags: Integers, channels: list[int]) -> Integers:
    for _ in range(3):
        if not probes.room(lags):
            break
        further = Coherence(probes.read(lags)).residual_lags(channels, lags)
        further[channels] -= further[channels[0]]
        lags = lags + further
        if not further.any():
            break
    return lags


def _confirmed(probes: _Probes, lags: Integers, known: Integers) -> Integers:
    """`lags` if they make the channels clearly more coherent than `known` does, else `known`."""
    largest_shift = int(np.ptp(lags - known))
    size = min(probes.room(lags), probes.room(known))
    if not largest_shift or not size:
        return known
    moved, unmoved = (Coherence(probes.read(each, size)) for each in (lags, known))
    return lags if moved.beats(unmoved, largest_shift) else known


def _check_unmatched(probes: _Probes, lags: Integers, matched: list[int]) -> None:
    strangers = np.flatnonzero(Coherence(probes.read(lags)).strangers()).tolist()
    unmatched = [channel for channel in strangers if channel not in matched]
    # With nothing else on the air, one channel's own signal is interference in that channel.
    if unmatched and (matched or len(unmatched) > 1):
        raise InputError(
            f"{probes.tracks[unmatched[-1]].name} holds signals that match no other channel at any "
            "offset that was tried, so the files started too far apart or share no clock. Cut "
            "them to a common start, or give --no-align to count them as they are."
        )
    if not matched:
        _log.info("The files share no modulated signal, so they are taken to start together.")
