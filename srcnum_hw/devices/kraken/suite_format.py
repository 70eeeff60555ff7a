"""The packets of krakensdr_suite's data port: integers are big-endian, floats little-endian."""

import struct
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from srcnum_hw.errors import InputError
from srcnum_hw.sample_format import SampleFormat

MAGIC = b"MCHQ"
FIXED_BYTES = 32
SUITE_BYTES = SampleFormat("u1", zero=128, full_scale=127)

CONVERGED, COOLING_DOWN = 4, 5
MANUAL_CALIBRATION, STALE = 0x100, 0x200
# Later servers also say outright when they scan, or run each tuner on its own.
_NOT_COHERENT = 0x400 | 0x800

_FIXED = struct.Struct(">4s7I")


def body_bytes(fixed: bytes) -> int:
    """How many bytes follow a packet's first `FIXED_BYTES`. Raises `InputError` on nonsense."""
    if len(fixed) < FIXED_BYTES or not fixed.startswith(MAGIC):
        raise InputError("there is no krakensdr_suite packet header")
    _, n_channels, n_samples, *_ = _FIXED.unpack_from(fixed)
    if not (2 <= n_channels <= 8 and 1 <= n_samples <= 65536):
        raise InputError(f"a packet announces {n_channels} channels of {n_samples} samples")
    return n_channels * (8 + 2 * n_samples)


@dataclass(frozen=True, eq=False)
class Packet:
    """One packet. The defaults describe a countable one.

    Attributes:
        raw: (channels, 2 * samples) in `SUITE_BYTES`.
        centers_hz, gains_db: One for each channel. A gain of -1 is automatic.
        state: The calibration's stage in the low byte, and flags above it.
        n_hops: How often the scanner has changed frequency.
    """

    raw: NDArray[np.uint8]
    centers_hz: tuple[float, ...]
    gains_db: tuple[float, ...]
    state: int = CONVERGED
    noise_on: bool = False
    n_hops: int = 0
    retuning: bool = False

    @classmethod
    def parse(cls, message: bytes | memoryview) -> Self:
        """Read one whole packet, without copying its samples."""
        if len(message) != FIXED_BYTES + body_bytes(bytes(message[:FIXED_BYTES])):
            raise InputError("a packet is not as long as its header says")
        _, n_channels, _, state, noise_on, n_hops, _, retuning = _FIXED.unpack_from(message)
        tuning = struct.unpack_from(f"<{2 * n_channels}f", message, FIXED_BYTES)
        centers_hz, gains_db = tuning[::2], tuning[1::2]
        if not all(0 <= hz < 1e11 for hz in centers_hz) or not all(abs(g) < 100 for g in gains_db):
            raise InputError("a packet has an impossible frequency or gain")
        raw = np.frombuffer(message, np.uint8, offset=FIXED_BYTES + 8 * n_channels)
        raw = raw.reshape(n_channels, -1)
        return cls(raw, centers_hz, gains_db, state, noise_on != 0, n_hops, retuning != 0)

    def pack(self) -> bytes:
        """The packet as the server sends it."""
        shape = len(self.raw), self.n_samples
        fixed = _FIXED.pack(MAGIC, *shape, self.state, self.noise_on, self.n_hops, 0, self.retuning)
        tuning = np.array([self.centers_hz, self.gains_db], "<f4").T
        return fixed + tuning.tobytes() + self.raw.tobytes()

    @property
    def n_samples(self) -> int:
        return self.raw.shape[1] // 2

    @property
    def center_hz(self) -> float:
        """The roundest frequency that float32 stores as channel 0's."""
        return float(str(np.float32(self.centers_hz[0])))

    @property
    def gain_db(self) -> float | None:
        """Channel 0's gain, or None if it is automatic."""
        return None if self.gains_db[0] < 0 else round(self.gains_db[0], 1)

    @property
    def problem(self) -> str | None:
        """Why the packet cannot be counted, or None if it can."""
        if len(set(self.centers_hz)) > 1 or self.state & _NOT_COHERENT:
            return "runs its tuners separately. Choose coherent mode on its web page."
        if self.state & STALE:
            return "has a stale calibration. Unplug the antennas and recalibrate on its web page."
        if self.state & 0xFF != CONVERGED or self.noise_on or self.retuning:
            by_hand = self.state & MANUAL_CALIBRATION and not self.noise_on
            return (
                "awaits a calibration. Start one on its web page." if by_hand else "is calibrating."
            )
        return None
