"""What a real multichannel receiver does to the signals at its antennas."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from srcnum_hw.simulation.waveforms import complex_noise, cosine_edge, phasors
from srcnum_hw.types import Complex, Integers, Real

_STOPBAND = 10 ** (-50 / 20)
_FLICKER_WIDTH, _DC_DRIFT_WIDTH = 0.008, 0.003


@dataclass(frozen=True)
class Impairments:
    """How bad a receiver is. The defaults describe a healthy, uncalibrated 8-bit array.

    Attributes:
        gain_db: Each channel's gain is off by up to this much, either way.
        phase_deg: The same for phase.
        skew_samples: The same for delay.
        ripple_deg: The same for phase at the edges of the span, relative to its centre.
        noise_db: The same for the noise floor.
        noise_colour_db: The same for the floor's tilt and its bow, from centre to edge.
        noise_coherence: Correlation of the noise between channels, 0 to 1.
        roll_off_db: Loss of signal and noise at the edges of the span.
        passband: The part of the span that a decimating filter lets through, 0 to 1.
        flicker_db: The worst channel's rise in noise towards DC.
        dc_db: Power of the DC offset over the noise in the whole span. None for no offset.
        dc_drift_db: The same for its wander, which the channels share. None for none.
        image_db: The worst channel's IQ image against its signal. None for no image.
        phase_noise_deg: RMS phase jitter, independent between oscillators.
        phase_noise_width: Corner of the jitter's spectrum in cycles per sample; 0.5 is white.
        channels_per_oscillator: How many neighbouring channels share their jitter.
        spurs: Lines, each in one channel, 8 to 13 dB over the floor of a 1024-point spectrum.
        impulse_rate: Fraction of samples hit by an impulse 15 dB over the noise, in each channel.
        compression: The worst channel's loss of amplitude at full scale, 0 to 0.5.
        second_order_db: The worst mixer's detected envelope against a signal at full scale.
        noise_dbfs: Noise power against full scale, which sets how soon signals clip.
        bits: Converter resolution. None neither rounds nor clips.
    """

    gain_db: float = 3.0
    phase_deg: float = 180.0
    skew_samples: float = 0.05
    ripple_deg: float = 3.0
    noise_db: float = 1.5
    noise_colour_db: float = 0.2
    noise_coherence: float = 0.08
    roll_off_db: float = 2.5
    passband: float = 1.0
    flicker_db: float = 0.0
    dc_db: float | None = -10.0
    dc_drift_db: float | None = None
    image_db: float | None = -35.0
    phase_noise_deg: float = 1.0
    phase_noise_width: float = 0.002
    channels_per_oscillator: int = 1
    spurs: int = 0
    impulse_rate: float = 0.0
    compression: float = 0.0
    second_order_db: float | None = None
    noise_dbfs: float = -26.0
    bits: int | None = 8

    @classmethod
    def none(cls) -> Self:
        """The textbook receiver: equal white noise and nothing else."""
        zeros: dict[str, Any] = {field.name: 0 for field in fields(cls)}
        zeros |= dict.fromkeys(["dc_db", "dc_drift_db", "image_db", "second_order_db", "bits"])
        zeros.update(passband=1, channels_per_oscillator=1, noise_dbfs=cls.noise_dbfs)
        return cls(**zeros)


@dataclass(frozen=True, eq=False)
class Receiver:
    """One receiver: a draw from `impairments`. Arrays have a value for each channel.

    Change single errors with `dataclasses.replace`. `delay_samples` is positive for a late channel
    and may be any size. `antenna_db` weakens a channel's signals but not its noise.
    """

    impairments: Impairments
    gain_db: Real
    phase_deg: Real
    delay_samples: Real
    ripple_deg: Real
    antenna_db: Real
    noise_db: Real
    noise_tilt_db: Real
    noise_bow_db: Real
    flicker_db: Real
    noise_mixing: Complex
    dc: Complex
    image: Complex
    spurs: tuple[tuple[int, float, float], ...]
    compression: Real
    dc_drift: Complex
    second_order: Complex

    @classmethod
    def draw(cls, n_channels: int, impairments: Impairments, rng: Generator) -> Self:
        """Draw every channel's errors at random."""

        def within(limit: float) -> Real:
            return rng.uniform(-limit, limit, n_channels)

        def offsets(level_db: float | None) -> Complex:
            size = 0 if level_db is None else 10 ** (level_db / 20)
            return size * rng.uniform(0.3, 1, n_channels) * np.exp(1j * within(np.pi))

        return cls(
            impairments,
            gain_db=within(impairments.gain_db),
            phase_deg=within(impairments.phase_deg),
            delay_samples=within(impairments.skew_samples),
            ripple_deg=within(impairments.ripple_deg),
            antenna_db=np.zeros(n_channels),
            noise_db=within(impairments.noise_db),
            noise_tilt_db=within(impairments.noise_colour_db),
            noise_bow_db=within(impairments.noise_colour_db),
            noise_mixing=_noise_mixing(n_channels, impairments.noise_coherence, rng),
            dc=offsets(impairments.dc_db),
            image=offsets(impairments.image_db),
            spurs=tuple(
                (int(rng.integers(n_channels)), rng.uniform(-0.5, 0.5), rng.uniform(8, 13))
                for _ in range(impairments.spurs)
            ),
            compression=impairments.compression * rng.uniform(0.3, 1, n_channels),
            flicker_db=impairments.flicker_db * rng.uniform(0.3, 1, n_channels),
            dc_drift=offsets(impairments.dc_drift_db),
            second_order=offsets(impairments.second_order_db),
        )

    def response(self, frequencies: Real) -> Complex:
        """Gain (channels, frequencies) at cycles per sample, less whole samples of delay."""
        edge = (2 * frequencies).astype(np.float32)
        fraction = self.delay_samples - np.rint(self.delay_samples)
        terms = [np.radians(self.phase_deg), -np.pi * fraction, np.radians(self.ripple_deg)]
        phase = np.array(terms, np.float32).T @ np.array([np.ones_like(edge), edge, edge * edge])
        gains = (10 ** (self.gain_db / 20)).astype(np.float32)
        shape = np.exp(np.float32(-self.impairments.roll_off_db / 8.686) * (edge * edge) ** 2)
        if (passband := self.impairments.passband) < 1:
            shape *= cosine_edge(edge, passband, 1.15 * passband) ** 2 + _STOPBAND
        response = phasors(phase)
        response *= np.outer(gains, shape)
        return response

    def noise_amplitude(self, frequencies: Real) -> Real:
        """RMS noise (channels, frequencies) ahead of the gain; 1 is nominal."""
        edge = (2 * frequencies).astype(np.float32)
        terms = [self.noise_db, self.noise_tilt_db, self.noise_bow_db, self.flicker_db]
        shapes = [np.ones_like(edge), edge, edge * edge, 1 / (1 + np.abs(edge) / _FLICKER_WIDTH)]
        return np.exp(np.array(terms, np.float32).T / 8.686 @ np.array(shapes))

    def digitize(self, iq: Complex, start: int, rng: Generator) -> Complex:
        """Mix down and convert, in place, (channels, samples) in noise units from `start` on."""
        flaws = self.impairments
        if flaws.phase_noise_deg:
            iq *= _jitter(flaws, len(iq), iq.shape[1], rng)
        if flaws.image_db is not None:
            iq += self.image.astype(np.complex64)[:, None] * iq.conj()
        for channel, frequency, level_db in self.spurs:
            amplitude = 10 ** ((level_db + self.gain_db[channel]) / 20) / 32
            times = np.arange(start, start + iq.shape[1])
            iq[channel] += amplitude * np.exp(2j * np.pi * frequency * times)
        hits = rng.integers(iq.size, size=rng.poisson(flaws.impulse_rate * iq.size))
        iq.flat[hits] += 10 ** (15 / 20) * complex_noise(rng, hits.size)
        iq += self.dc.astype(np.complex64)[:, None]
        if flaws.dc_drift_db is not None:
            knots, held = _wander(2, iq.shape[1], _DC_DRIFT_WIDTH, rng)
            real, imaginary = (knots * 0.5**0.5).take(held, axis=1)
            iq += np.outer(self.dc_drift.astype(np.complex64), real + 1j * imaginary)
        iq *= np.float32(10 ** (flaws.noise_dbfs / 20))
        if flaws.second_order_db is not None:
            iq += self.second_order.astype(np.complex64)[:, None] * np.abs(iq) ** 2
        if flaws.compression:
            iq /= 1 + self.compression.astype(np.float32)[:, None] * np.minimum(np.abs(iq) ** 2, 2)
        if flaws.bits is not None:
            top = np.float32(2 ** (flaws.bits - 1) - 0.5)
            parts = iq.view(np.float32)
            np.floor(parts * top, out=parts)
            parts += np.float32(0.5)
            np.clip(parts, -top, top, out=parts)
            parts *= 1 / top
        return iq


def _noise_mixing(n_channels: int, coherence: float, rng: Generator) -> Complex:
    """A square root of a correlation matrix with one to `n_channels` common noise sources."""
    common = complex_noise(rng, n_channels, int(rng.choice([1, 1, 2, n_channels])))
    common /= np.linalg.norm(common, axis=1, keepdims=True)
    correlation = coherence * common @ common.conj().T + (1 - coherence) * np.eye(n_channels)
    return np.linalg.cholesky(correlation).astype(np.complex64)


def _jitter(flaws: Impairments, n_channels: int, n_samples: int, rng: Generator) -> Complex:
    """Each channel's oscillator as unit phasors."""
    oscillators = np.arange(n_channels) // flaws.channels_per_oscillator
    phase, held = _wander(oscillators[-1] + 1, n_samples, flaws.phase_noise_width, rng)
    return phasors(phase * math.radians(flaws.phase_noise_deg))[oscillators].take(held, axis=1)


def _wander(n_rows: int, n_samples: int, width: float, rng: Generator) -> tuple[Real, Integers]:
    """Lorentzian noise of unit power at a low rate, and which of its values each sample holds."""
    hold = max(1, int(1 / (32 * width)))
    n_knots = 2 ** int(np.ceil(np.log2(n_samples / hold + 8)))
    shape = 1 / np.hypot(1, np.fft.rfftfreq(n_knots, hold) / width)
    shape /= np.sqrt(np.mean(shape**2))
    spectrum = complex_noise(rng, n_rows, shape.size) * shape.astype(np.float32)
    knots = np.fft.irfft(spectrum, norm="ortho")[:, : -(-n_samples // hold)]
    return knots, np.arange(n_samples) // hold
