"""Each channel's errors against channel 0, and the conditions under which they hold."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array
from srcnum_hw.types import Complex, Integers, Real
from srcnum_hw.units import format_hz

RIPPLE_FREQUENCIES = np.linspace(-0.5, 0.5, 33)

# Radios round what they are asked for, and a Kraken server reports its frequency as float32.
_SAME_CENTER_HZ, _SAME_RATE, _SAME_GAIN_DB = 1e3, 1e-4, 0.25
_HANN_VARIANCE_BINS = 1 / 3


@dataclass(frozen=True, eq=False)
class Calibration:
    """A channel multiplies its signal by gain * exp(j phase - j 2 pi f delay) * ripple(f).

    Attributes:
        delay_samples, gain_db, phase_deg: (channels,), at the centre frequency. A late channel has
            a positive delay.
        ripple_db, ripple_deg: (channels, points): what those three leave unexplained, at evenly
            spaced frequencies from -0.5 to 0.5 cycles per sample. None for no ripple.
        has_phase: False if only the noise was measured.
        noise: (bins, channels, channels): the receiver's own noise after `align`, in bins that
            start at -0.5 cycles per sample. White noise has its variance in every bin.
        relative: It was measured on samples that the radio's own calibration had corrected, so
            it holds only what lies outside that loop: cables and antennas.
        lasting: False if the radio lost these phases when it was closed.
        device, center_hz, sample_rate_hz, receiver_gain_db: Where it holds. None for anywhere.
        reference: What it was measured against, in words.
    """

    delay_samples: Real
    gain_db: Real
    phase_deg: Real
    ripple_db: Real | None = field(default=None, repr=False)
    ripple_deg: Real | None = field(default=None, repr=False)
    has_phase: bool = True
    noise: Complex | None = field(default=None, repr=False)
    relative: bool = False
    lasting: bool = True
    array: Array | None = None
    device: str | None = None
    center_hz: float | None = None
    sample_rate_hz: float | None = None
    receiver_gain_db: float | None = None
    reference: str | None = None
    created: datetime | None = None

    @classmethod
    def blank(cls, n_channels: int) -> "Calibration":
        """One that knows nothing and corrects nothing."""
        zeros = np.zeros(n_channels)
        return cls(zeros, zeros, zeros, has_phase=False)

    @property
    def n_channels(self) -> int:
        return len(self.delay_samples)

    @property
    def whole_delays(self) -> Integers:
        """The part of each delay that `align` removes."""
        return np.rint(self.delay_samples).astype(int)

    def align(self, iq: Complex) -> Complex:
        """Shift whole samples of delay out of (channels, samples), which shortens it."""
        return shift(iq, self.whole_delays)

    def response(self, frequencies: Real) -> Complex:
        """The errors that `align` leaves, (frequencies, channels), at cycles per sample."""
        fraction = self.delay_samples - self.whole_delays
        gain_db = self.gain_db + _ripple_at(self.ripple_db, frequencies)
        phase_deg = self.phase_deg + _ripple_at(self.ripple_deg, frequencies)
        phase = np.radians(phase_deg) - 2 * np.pi * np.outer(frequencies, fraction)
        return 10 ** (gain_db / 20) * np.exp(1j * phase)

    def correct(self, iq: Complex) -> Complex:
        """Remove every error from (channels, samples). Correcting covariances costs far less."""
        spectra = np.fft.fft(self.align(iq))
        spectra /= self.response(np.fft.fftfreq(spectra.shape[1])).T
        return np.fft.ifft(spectra)

    def noise_covariance(self, frequencies: Real) -> Complex | None:
        """The noise (frequencies, channels, channels) of aligned but uncorrected samples.

        Frequencies that lie further apart than the stored bins each get the average that a
        Hann-windowed spectrum of their spacing would show, so that no spur falls between them.
        """
        if self.noise is None:
            return None
        n_bins = len(self.noise)
        spacing = np.diff(np.sort(frequencies)).min(initial=1.0) * n_bins
        variance = max(_HANN_VARIANCE_BINS * (spacing**2 - 1), 0.05)
        offsets = (np.subtract.outer(frequencies, self._noise_frequencies) + 0.5) % 1 - 0.5
        weights = np.exp(-((offsets * n_bins) ** 2) / (2 * variance))
        return np.tensordot(weights / weights.sum(axis=1, keepdims=True), self.noise, 1)

    def after(self, inner: "Calibration") -> "Calibration":
        """The errors of `inner` and then of this one, with this one's noise and conditions."""
        total = replace(
            self,
            delay_samples=self.delay_samples + inner.delay_samples,
            gain_db=self.gain_db + inner.gain_db,
            phase_deg=wrap_deg(self.phase_deg + inner.phase_deg),
            ripple_db=_sum_ripples(self.ripple_db, inner.ripple_db),
            ripple_deg=_sum_ripples(self.ripple_deg, inner.ripple_deg),
            has_phase=self.has_phase or inner.has_phase,
            relative=inner.relative,
        )
        if self.noise is None:
            return total
        added = total.response(self._noise_frequencies) / self.response(self._noise_frequencies)
        return replace(total, noise=through(self.noise, added))

    def times(self, factor: float) -> "Calibration":
        """Every error multiplied by `factor`, without the noise. -1 gives the inverse."""
        names = ("delay_samples", "gain_db", "phase_deg", "ripple_db", "ripple_deg")
        errors = {name: factor * value for name in names if (value := vars(self)[name]) is not None}
        return replace(self, noise=None, **errors)

    def for_frame(self, frame: Frame) -> "Calibration":
        """What to apply to `frame`: a relative calibration adds to the one that the frame carries.

        Frames that carry the same calibration get the same object back.
        """
        if self.relative and frame.calibration is not None:
            return _composed(self, frame.calibration)
        return self

    def holding_for(self, frame: Frame) -> "Calibration":
        """The same errors, tied to the frequency, rate and gain of `frame`."""
        return replace(
            self,
            center_hz=frame.center_hz or self.center_hz,
            sample_rate_hz=frame.sample_rate_hz or self.sample_rate_hz,
            receiver_gain_db=self.receiver_gain_db if frame.gain_db is None else frame.gain_db,
        )

    def mismatch(self, frame: Frame) -> str | None:
        """Why this calibration does not hold for `frame`, or None if it does."""
        if self.n_channels != frame.n_channels:
            return f"it is for {self.n_channels} channels, not {frame.n_channels}"
        if not self.lasting:
            return "that radio's phases change each time it is opened"
        if _differ(self.center_hz, frame.center_hz, abs_tol=_SAME_CENTER_HZ):
            return f"it was measured at {_hz(self.center_hz)}, not {_hz(frame.center_hz)}"
        if _differ(self.sample_rate_hz, frame.sample_rate_hz, rel_tol=_SAME_RATE):
            rates = f"{_hz(self.sample_rate_hz)}, not {_hz(frame.sample_rate_hz)}"
            return f"it was measured at a sample rate of {rates}"
        if _differ(self.receiver_gain_db, frame.gain_db, abs_tol=_SAME_GAIN_DB):
            return (
                f"it was measured at a gain of {self.receiver_gain_db:g} dB, not {frame.gain_db:g}"
            )
        return None

    def to_dict(self) -> dict[str, Any]:
        """The calibration as its JSON file holds it."""
        from srcnum_hw.calibration.document import encode

        return encode(self)

    @staticmethod
    def from_dict(document: object) -> "Calibration":
        """The reverse of `to_dict`. Raises `InputError` for anything that is not a calibration."""
        from srcnum_hw.calibration.document import decode

        return decode(document)

    @property
    def _noise_frequencies(self) -> Real:
        return np.linspace(-0.5, 0.5, 0 if self.noise is None else len(self.noise), endpoint=False)


def shift(iq: Complex, delays: Integers) -> Complex:
    """The samples that every channel holds once whole `delays` are removed."""
    starts = delays - delays.min()
    if not starts.any():
        return iq
    length = iq.shape[1] - starts.max()
    if length < 2:
        raise InputError(
            f"The channels are up to {starts.max()} samples apart, but a frame has only "
            f"{iq.shape[1]}. Use a longer --frame."
        )
    return np.array([row[start : start + length] for row, start in zip(iq, starts, strict=True)])


def through(covariances: Complex, gains: Complex) -> Complex:
    """(bins, channels, channels) after each channel is multiplied by `gains` (bins, channels)."""
    return covariances * gains[:, :, None] * gains[:, None].conj()


def wrap_deg(phase_deg: Real) -> Real:
    """The same angles, from -180 to 180 degrees."""
    return (phase_deg + 180) % 360 - 180


@lru_cache(maxsize=4)
def _composed(outer: Calibration, inner: Calibration) -> Calibration:
    return outer.after(inner)


def _ripple_at(ripple: Real | None, frequencies: Real) -> Real:
    if ripple is None:
        return np.zeros((len(frequencies), 1))
    points = np.linspace(-0.5, 0.5, ripple.shape[1])
    return np.column_stack([np.interp(frequencies, points, row) for row in ripple])


def _sum_ripples(first: Real | None, second: Real | None) -> Real | None:
    if first is None and second is None:
        return None
    return (_ripple_at(first, RIPPLE_FREQUENCIES) + _ripple_at(second, RIPPLE_FREQUENCIES)).T


def _differ(ours: float | None, theirs: float | None, **tolerance: float) -> bool:
    return ours is not None and theirs is not None and not math.isclose(ours, theirs, **tolerance)


def _hz(value_hz: float | None) -> str:
    return format_hz(value_hz or 0, digits=7)
