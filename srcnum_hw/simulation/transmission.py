"""One emitter's signal, block by block, as a piece of the receiver's spectrum.

The waveform is made at its own low rate and moved into the span by overlap-save, so a narrow
emitter costs little and its signal is continuous from block to block.
"""

import numpy as np
from numpy.random import Generator
from scipy import fft

from srcnum_hw.simulation.scene import Emitter
from srcnum_hw.simulation.waveforms import WAVEFORMS, cosine_edge, phasors
from srcnum_hw.types import Complex

# A block is 16 parts: 14 are kept and one at each end absorbs the filters' transients.
PARTS, KEPT_PARTS = 16, 14
_MIN_PART = 8
_ALIAS_EDGE = 0.55


def shortest_part(emitter: Emitter, sample_rate_hz: float) -> float:
    """The fewest samples in a part of a block that resolve this emitter's bandwidth."""
    own_rate_hz = WAVEFORMS[emitter.kind].oversampling * emitter.bandwidth_hz
    return _MIN_PART * sample_rate_hz / own_rate_hz


class Transmission:
    """The state of one emitter's modulator, for blocks of `PARTS * part` samples."""

    def __init__(self, emitter: Emitter, sample_rate_hz: float, part: int, rng: Generator) -> None:
        waveform = WAVEFORMS[emitter.kind]
        self.emitter = emitter
        self._sample_rate_hz, self._part = sample_rate_hz, part
        own_part = _MIN_PART * part / shortest_part(emitter, sample_rate_hz)
        self._own_part = max(_MIN_PART, round(own_part))
        self._chunks = waveform.chunks(rng)
        self._pending = next(self._chunks)[rng.integers(256) :]

        size, own_size = PARTS * part, PARTS * self._own_part
        self._offset_bins = emitter.offset_hz / sample_rate_hz * size
        own_frequencies = np.arange(own_size) / own_size - 0.5
        if waveform.shaping is None:
            shape = cosine_edge(own_frequencies, 0.4, 0.5) ** 2
        else:
            shape = waveform.shaping(own_frequencies * waveform.oversampling)
            shape /= np.sqrt(np.mean(shape**2))
        places = size // 2 + round(self._offset_bins) - own_size // 2 + np.arange(own_size)
        # What lies just outside the span gets past the anti-alias filter and folds into it.
        shape *= cosine_edge(places / size - 0.5, 0.5, _ALIAS_EDGE) ** 2
        self._places = places % size
        self._bins = slice(places[0], places[-1] + 1) if 0 <= places[0] <= size - own_size else None
        self._shape = (shape * emitter.power(sample_rate_hz) ** 0.5).astype(np.float32)

    def block(self, start: int) -> tuple[slice, Complex]:
        """The next block, whose kept part begins at sample `start`.

        Returns the bins that it fills, with DC in the middle of the block, and their amplitudes.
        """
        size = PARTS * self._part
        times_s = (start + np.array([0, KEPT_PARTS * self._part])) / self._sample_rate_hz
        duty = self.emitter.seconds_on(*times_s) / np.ptp(times_s)
        if duty < 1e-9:
            return slice(0, 0), np.zeros(0, np.complex64)
        baseband = self._advance()
        residue = self._offset_bins - round(self._offset_bins)
        cycles = self._offset_bins * start / size % 1
        carrier = cycles + residue / baseband.size * np.arange(baseband.size)
        baseband *= phasors(2 * np.pi * carrier)
        spectrum = fft.fftshift(fft.fft(baseband, norm="forward")) * self._shape
        keyed = duty < 1 - 1e-9
        if self._bins is not None and not keyed:
            return self._bins, spectrum
        whole = np.zeros(size, np.complex64)
        np.add.at(whole, self._places, spectrum)
        if keyed:
            # Switching at the full rate splatters over the whole span.
            times_s = (start - self._part + np.arange(size)) / self._sample_rate_hz
            whole = fft.fft(fft.ifft(whole) * self.emitter.is_on(times_s))
        return slice(0, size), whole

    def _advance(self) -> Complex:
        pieces, size = [self._pending], PARTS * self._own_part
        missing = size - self._pending.size
        while missing > 0:
            pieces.append(next(self._chunks))
            missing -= pieces[-1].size
        samples = np.concatenate(pieces, dtype=np.complex64)
        self._pending = samples[KEPT_PARTS * self._own_part :].copy()
        return samples[:size]
