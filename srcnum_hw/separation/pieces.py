"""One transmitter's share of one segment, and its way back to samples."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from srcnum_hw.separation.extraction import Extraction
from srcnum_hw.separation.moments import Samples
from srcnum_hw.separation.roster import Transmitter
from srcnum_hw.separation.segments import Segment
from srcnum_hw.simulation.waveforms import phasors
from srcnum_hw.types import Complex


@dataclass(frozen=True, eq=False)
class Piece:
    transmitter: Transmitter
    extraction: Extraction
    segment: Segment

    @property
    def start(self) -> int:
        """The place of its first sample in the input."""
        return self.segment.start + self.segment.kept.start

    def samples(self, center: float = 0.0, decimation: int = 1) -> Samples:
        """Its samples, which follow on from those of the segment before.

        Radio signals can be moved down by `center`, in cycles per sample and a multiple of one
        over the segment's guard, and decimated by a power of two that is no larger than the guard.
        """
        values, segment = self.extraction.values, self.segment
        if not np.iscomplexobj(values):
            return values[segment.kept]
        size = segment.size // decimation
        first = self.extraction.first_bin - round(center * segment.size)
        low, high = max(first, -(size // 2)), min(first + values.size, size - size // 2)
        samples = _to_time(values[low - first : max(high - first, 0)] * decimation**-0.5, low, size)
        return samples[segment.kept.start // decimation : -(-segment.kept.stop // decimation)]


def _to_time(values: Complex, first: int, size: int) -> Complex:
    """The unitary inverse transform of `size` bins that are empty but for `values`, from `first`.

    A narrow band is made as several interleaved phases, since SciPy takes short transforms side by
    side several times faster than one long one.
    """
    fitting = (n for n in (16, 8, 4) if size % n == 0 and n * values.size <= size)
    ramps = _delay_ramps(first, values.size, size, next(fitting, 1))
    spectra = np.zeros((size // ramps.shape[1], ramps.shape[1]), np.complex64)
    start = first % len(spectra)
    head = min(values.size, len(spectra) - start)
    np.multiply(values[:head, None], ramps[:head], out=spectra[start : start + head])
    np.multiply(values[head:, None], ramps[head:], out=spectra[: values.size - head])
    return fft.ifft(spectra, axis=0, norm="ortho", overwrite_x=True).ravel()


@lru_cache(maxsize=4)
def _delay_ramps(first: int, count: int, size: int, n_phases: int) -> Complex:
    phases = np.outer(np.arange(first, first + count), np.arange(n_phases) * (2 * np.pi / size))
    return phasors(phases) * n_phases**-0.5
