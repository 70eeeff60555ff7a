"""Baseband waveforms of unit power, each at its own number of samples per unit of bandwidth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from srcnum_hw.types import Complex, Real

_CHUNK = 2048
_ROLL_OFF = 0.35
_QPSK = np.array([1, 1j, -1, -1j])


@dataclass(frozen=True)
class Waveform:
    """A modulation.

    Attributes:
        oversampling: Its sample rate over its nominal bandwidth.
        chunks: Yields consecutive pieces of the signal for ever.
        shaping: Amplitude response against frequency in bandwidths, for chunks that are white.
    """

    oversampling: float
    chunks: Callable[[Generator], Iterator[Complex]]
    shaping: Callable[[Real], Real] | None = None


def complex_noise(rng: Generator, *shape: int) -> Complex:
    """Circular Gaussian noise of unit power, complex64."""
    # The Box-Muller transform in float32 is twice as fast as `standard_normal`.
    power, turn = rng.random((2, *shape), dtype=np.float32)
    noise = phasors(turn * np.float32(2 * np.pi))
    noise *= np.sqrt(-np.log(1 - power))
    return noise


def phasors(phase: Real) -> Complex:
    """exp(j phase) as complex64, several times faster than `np.exp`."""
    phase = phase.astype(np.float32, copy=False)
    result = np.empty(phase.shape, np.complex64)
    result.real, result.imag = np.cos(phase), np.sin(phase)
    return result


def cosine_edge(frequency: Real, start: float, stop: float) -> Real:
    """1 up to |frequency| = start, falling by a quarter cosine to 0 at stop."""
    fall = (np.abs(frequency, dtype=np.float32) - start) / (stop - start)
    return np.cos(np.pi / 2 * np.clip(fall, 0, 1))


def _tone(rng: Generator) -> Iterator[Complex]:
    chunk = np.full(_CHUNK, np.exp(2j * np.pi * rng.random()))
    while True:
        yield chunk


def _noise(rng: Generator) -> Iterator[Complex]:
    while True:
        yield complex_noise(rng, _CHUNK)


def _programme(rng: Generator, top: float) -> Real:
    """Speech-band noise of unit power up to `top` cycles per sample, zero at both ends."""
    spectrum = complex_noise(rng, int(top * _CHUNK))
    spectrum[: len(spectrum) // 10] = 0
    message = np.fft.irfft(spectrum, _CHUNK)
    return np.roll(message / message.std(), -np.abs(message).argmin())


def _am(rng: Generator) -> Iterator[Complex]:
    depth = 0.35
    while True:
        yield (1 + depth * _programme(rng, 0.25) + 0j) / np.hypot(1, depth)


def _modulate_frequency(rng: Generator, cycles: Callable[[], Real]) -> Iterator[Complex]:
    start = rng.random()
    while True:
        phase = start + np.cumsum(cycles())
        start = phase[-1] % 1
        yield phasors(2 * np.pi * (phase - np.rint(phase)))


def _fm(rng: Generator) -> Iterator[Complex]:
    top, deviation = rng.uniform(0.03, 0.2), rng.uniform(0.14, 0.22)
    return _modulate_frequency(rng, lambda: deviation / 3 * _programme(rng, top / 3))


def _fm_tone(rng: Generator) -> Iterator[Complex]:
    periods = int(rng.uniform(0.02, 0.2) / 3 * _CHUNK)
    deviation = 0.5 / 3 - periods / _CHUNK
    cycles = deviation * np.sin(2 * np.pi * periods * np.arange(_CHUNK) / _CHUNK)
    return _modulate_frequency(rng, lambda: cycles)


def _fsk(rng: Generator, lengths: tuple[int, int]) -> Iterator[Complex]:
    """Two or four tones with continuous phase, and symbols of some length between `lengths`.

    The distance between the outer tones plus the symbol rate is the bandwidth.
    """
    length = round(lengths[0] * (lengths[1] / lengths[0]) ** rng.random())
    tones = np.linspace(-1, 1, rng.choice([2, 2, 2, 4])) * (1 / 8 - 1 / length) / 2
    return _modulate_frequency(rng, lambda: np.repeat(rng.choice(tones, _CHUNK // length), length))


def _chirp(rng: Generator) -> Iterator[Complex]:
    """LoRa-like: each symbol is one sweep of the band from a random start."""
    ramp = np.arange(256) / 256
    return _modulate_frequency(rng, lambda: (((ramp + rng.random((8, 1))) % 1 - 0.5) / 2).ravel())


def _symbols(rng: Generator, points: Complex) -> Iterator[Complex]:
    """An impulse train at two samples a symbol."""
    points = points * np.exp(2j * np.pi * rng.random()) * np.sqrt(2 / np.mean(np.abs(points) ** 2))
    while True:
        chunk = np.zeros(_CHUNK, np.complex64)
        chunk[::2] = rng.choice(points, _CHUNK // 2)
        yield chunk


def _square_pulses(rng: Generator, levels: tuple[float, float]) -> Iterator[Complex]:
    """Unfiltered keying, whose side lobes reach far outside the band."""
    while True:
        yield np.repeat(rng.choice(levels, _CHUNK // 32), 32) + 0j


def _ofdm(rng: Generator) -> Iterator[Complex]:
    """52 QPSK subcarriers round an empty centre, with a cyclic prefix of a quarter."""
    used = np.r_[1:27, -26:0]
    while True:
        carriers = np.zeros((16, 96), complex)
        carriers[:, used] = rng.choice(_QPSK, (16, used.size))
        symbols = np.fft.ifft(carriers, norm="forward") / np.sqrt(used.size)
        yield np.hstack([symbols[:, -24:], symbols]).ravel()


def _linear(points: Complex) -> Waveform:
    root_raised_cosine = partial(cosine_edge, start=(1 - _ROLL_OFF) / (2 + 2 * _ROLL_OFF), stop=0.5)
    return Waveform(2 / (1 + _ROLL_OFF), partial(_symbols, points=points), root_raised_cosine)


_LEVELS = np.array([-3, -1, 1, 3])

WAVEFORMS = {
    "tone": Waveform(2, _tone),
    "am": Waveform(2, _am),
    "fm": Waveform(3, _fm),
    "fm-tone": Waveform(3, _fm_tone),
    "fsk": Waveform(8, partial(_fsk, lengths=(12, 40))),
    "wide-fsk": Waveform(8, partial(_fsk, lengths=(40, 256))),
    "chirp": Waveform(2, _chirp),
    "ook": Waveform(16, partial(_square_pulses, levels=(0, 2**0.5))),
    "square-bpsk": Waveform(16, partial(_square_pulses, levels=(-1, 1))),
    "bpsk": _linear(np.array([-1, 1], complex)),
    "qpsk": _linear(_QPSK),
    "qam16": _linear((_LEVELS[:, None] + 1j * _LEVELS).ravel()),
    "ofdm": Waveform(96 / 53, _ofdm),
    "noise": Waveform(1.25, _noise, partial(cosine_edge, start=0.48, stop=0.52)),
    "skirted-noise": Waveform(3, _noise, lambda frequency: (1 + (2 * frequency) ** 10) ** -0.5),
}
