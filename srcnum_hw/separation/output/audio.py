"""Demodulates a separated transmitter, to listen to."""

import numpy as np
from scipy import signal

from srcnum_hw.separation.moments import power
from srcnum_hw.types import Complex, Real

_FASTEST_RATE_HZ = 48e3
_LOWEST_HZ, _HIGHEST_HZ = 50.0, 15e3
_LEVEL = 0.15
# Under this part of its mean power a transmitter is off, and FM would give full-scale noise.
_SQUELCH = 0.3


class Demodulator:
    """Turns consecutive pieces of a baseband signal into sound. `mode` is "fm" or "am".

    Attributes:
        rate_hz: Of the sound: the signal's rate over a whole number, and at most 48 kHz.
    """

    def __init__(self, mode: str, sample_rate_hz: float, width_hz: float) -> None:
        self._mode = mode
        self._stride = int(np.ceil(sample_rate_hz / _FASTEST_RATE_HZ))
        self.rate_hz = sample_rate_hz / self._stride
        top_hz = min(_HIGHEST_HZ, 0.4 * self.rate_hz, max(width_hz / 2, 4e3))
        passband_hz = min(_LOWEST_HZ, top_hz / 10), top_hz
        self._filter = signal.butter(4, passband_hz, "bandpass", output="sos", fs=sample_rate_hz)
        self._state: Real | None = None
        self._last = np.zeros(1, np.complex64)
        self._skip, self._loudest = 0, 1e-12

    def __call__(self, iq: Complex) -> Real:
        """The next stretch of sound, within -1 to 1."""
        detected = self._discriminated(iq) if self._mode == "fm" else np.abs(iq)
        if self._state is None:
            self._state = signal.sosfilt_zi(self._filter) * detected.mean()
        sound, self._state = signal.sosfilt(self._filter, detected, zi=self._state)
        sound, self._skip = sound[self._skip :: self._stride], (self._skip - iq.size) % self._stride
        self._loudest = max(self._loudest, np.linalg.norm(sound) / max(sound.size, 1) ** 0.5)
        return np.clip(sound * (_LEVEL / self._loudest), -1, 1)

    def _discriminated(self, iq: Complex) -> Real:
        turns = iq * np.concatenate([self._last, iq[:-1]]).conj()
        self._last = iq[-1:]
        return np.angle(turns) * np.minimum(
            np.abs(turns) / (_SQUELCH * power(iq).mean() + 1e-30), 1
        )
