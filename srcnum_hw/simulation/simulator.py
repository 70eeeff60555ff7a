"""Turns a scene into a continuous stream of samples."""

import numpy as np
from scipy import fft

from srcnum_hw.simulation.scene import Echo, Emitter, Scene
from srcnum_hw.simulation.transmission import KEPT_PARTS, PARTS, Transmission, shortest_part
from srcnum_hw.simulation.waveforms import complex_noise, phasors
from srcnum_hw.types import Complex

_BLOCK_SAMPLES = 65536
_LONGEST_PART = 65536


class Simulator:
    """The samples that a scene's receiver delivers, starting at `start_s`.

    Args:
        block_samples: The samples made at a time. Lower it when only a few will be read.
        signals: A list that receives what the emitters send, (emitters, samples) for each block.
    """

    def __init__(
        self,
        scene: Scene,
        start_s: float = 0.0,
        block_samples: int = _BLOCK_SAMPLES,
        signals: list[Complex] | None = None,
    ) -> None:
        self.scene, self._signals = scene, signals
        rate_hz = scene.sample_rate_hz
        needs = [min(shortest_part(e, rate_hz), _LONGEST_PART) for e in scene.emitters]
        part = max([min(block_samples, _BLOCK_SAMPLES) / KEPT_PARTS, 32, *needs])
        self._part = fft.next_fast_len(int(np.ceil(part)), real=True)
        self._next_block = self._position = round(start_s * rate_hz)
        seeds = np.random.SeedSequence([scene.seed, self._position])
        self._rng, *rngs = map(np.random.default_rng, seeds.spawn(1 + len(scene.emitters)))
        self._transmissions = [
            Transmission(emitter, rate_hz, self._part, rng)
            for emitter, rng in zip(scene.emitters, rngs, strict=True)
        ]
        self._frequencies = np.arange(PARTS * self._part) / (PARTS * self._part) - 0.5
        self._response = scene.receiver.response(self._frequencies)
        self._noise_amplitude = scene.receiver.noise_amplitude(self._frequencies)
        self._noise_amplitude /= np.float32(self._frequencies.size**0.5)
        # DC is in the middle of each spectrum, which leaves every other sample negated.
        self._recentre = np.tile(np.array([1, -1], np.complex64), KEPT_PARTS // 2 * self._part)
        self._recentre *= (-1) ** self._part
        delays = np.rint(scene.receiver.delay_samples).astype(int)
        self._leads = delays.max() - delays
        self._pending = np.zeros((delays.size, 0), np.complex64)

    @property
    def time_s(self) -> float:
        """The time of the next sample that `read` will return."""
        return self._position / self.scene.sample_rate_hz

    def read(self, n_samples: int) -> Complex:
        """The next (channels, n_samples), with full scale at 1."""
        missing = n_samples + self._leads.max() - self._pending.shape[1]
        if missing > 0:
            n_blocks = -(-missing // (KEPT_PARTS * self._part))
            self._pending = np.hstack([self._pending, *(self._block() for _ in range(n_blocks))])
        rows = zip(self._pending, self._leads, strict=True)
        iq = np.array([row[lead : lead + n_samples] for row, lead in rows])
        self._pending = self._pending[:, n_samples:]
        self._position += n_samples
        return iq

    def _block(self) -> Complex:
        start, receiver = self._next_block, self.scene.receiver
        self._next_block += KEPT_PARTS * self._part
        spectra = receiver.noise_mixing @ complex_noise(self._rng, *self._response.shape)
        spectra *= self._noise_amplitude
        sent = np.zeros((len(self._transmissions), self._frequencies.size), np.complex64)
        for index, transmission in enumerate(self._transmissions):
            bins, amplitudes = transmission.block(start)
            sent[index, bins] = amplitudes
            for doppler_hz, paths in _by_doppler(transmission.emitter).items():
                arriving = self._channel(transmission.emitter, paths, bins, start)
                spectra[:, bins] += arriving * self._shifted(sent[index], doppler_hz, start)[bins]
        if self._signals is not None:
            self._signals.append(self._to_time(sent))
        spectra *= self._response
        return receiver.digitize(self._to_time(spectra), start, self._rng)

    def _shifted(self, spectrum: Complex, doppler_hz: float, start: int) -> Complex:
        """A block's spectrum, moved by much less than its signal's bandwidth."""
        if not doppler_hz:
            return spectrum
        cycles = doppler_hz / self.scene.sample_rate_hz
        turns = cycles * (start - self._part) % 1 + cycles * np.arange(spectrum.size)
        return fft.fft(fft.ifft(spectrum) * phasors(2 * np.pi * turns))

    def _channel(self, emitter: Emitter, paths: list[Echo], bins: slice, start: int) -> Complex:
        """The response (channels, bins or 1) from an emitter to the antenna ports."""
        scene = self.scene
        if emitter.bearing_deg is None:
            return np.ones((1, 1), np.complex64)
        turned_deg = emitter.turn_deg_s * start / scene.sample_rate_hz
        steering = scene.array.steering(
            [path.bearing_deg + turned_deg for path in paths], scene.center_hz + emitter.offset_hz
        )
        gains = [10 ** (p.gain_db / 20) * np.exp(1j * np.radians(p.phase_deg)) for p in paths]
        mixing = steering.T * gains * 10 ** (scene.receiver.antenna_db[:, None] / 20)
        if not emitter.echoes:
            return mixing.astype(np.complex64)
        lags = np.outer([-2 * np.pi * p.delay_samples for p in paths], self._frequencies[bins])
        return mixing.astype(np.complex64) @ phasors(lags)

    def _to_time(self, spectra: Complex) -> Complex:
        samples = fft.ifft(spectra, norm="forward", overwrite_x=True)
        return samples[:, self._part : -self._part] * self._recentre


def _by_doppler(emitter: Emitter) -> dict[float, list[Echo]]:
    groups = {0.0: [Echo(emitter.bearing_deg or 0, gain_db=0)]}
    for echo in emitter.echoes:
        groups.setdefault(echo.doppler_hz, []).append(echo)
    return groups


def simulate(scene: Scene, n_samples: int) -> Complex:
    """The first (channels, n_samples) of a scene."""
    return Simulator(scene, block_samples=n_samples).read(n_samples)


def simulate_with_signals(scene: Scene, n_samples: int) -> tuple[Complex, Complex]:
    """The samples of `simulate`, and the clean signals (emitters, n_samples) in units of the noise.

    The signals line up with the channel that has the most whole samples of delay.
    """
    blocks: list[Complex] = []
    iq = Simulator(scene, block_samples=n_samples, signals=blocks).read(n_samples)
    return iq, np.hstack(blocks)[:, :n_samples]


def transmitted(scene: Scene, n_samples: int) -> Complex:
    """The clean signals (emitters, n_samples) behind `simulate(scene, n_samples)`."""
    return simulate_with_signals(scene, n_samples)[1]
