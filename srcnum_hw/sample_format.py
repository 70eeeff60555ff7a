"""How converters and files store samples, and the one conversion to and from complex64."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.types import Complex


@dataclass(frozen=True)
class SampleFormat:
    """I then Q, each stored as `dtype`, with value = (stored - zero) / full_scale."""

    dtype: str
    zero: float = 0.0
    full_scale: float = 1.0

    def decode(self, raw: NDArray[Any]) -> Complex:
        """Turn stored numbers (..., 2 * samples) into complex64 (..., samples)."""
        values = raw.astype(np.float32, order="C")
        if self.zero:
            values -= np.float32(self.zero)
        if self.full_scale != 1:
            values *= np.float32(1 / self.full_scale)
        return values.view(np.complex64)

    def encode(self, iq: Complex) -> NDArray[Any]:
        """Turn complex (..., samples) into stored numbers (..., 2 * samples); integers clip."""
        values = np.ascontiguousarray(iq, np.complex64).view(np.float32)
        values = values * np.float32(self.full_scale)
        values += np.float32(self.zero)
        if np.dtype(self.dtype).kind != "f":
            limits = np.iinfo(self.dtype)
            low = max(limits.min, self.zero - self.full_scale - 1)
            high = min(limits.max, self.zero + self.full_scale)
            np.clip(np.rint(values, out=values), low, high, out=values)
        return values.astype(self.dtype, copy=False)


FLOAT32 = SampleFormat("<f4")
RTL_BYTES = SampleFormat("u1", zero=127.5, full_scale=127.5)
