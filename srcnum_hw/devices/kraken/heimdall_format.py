"""Heimdall v1's frames, which are the same on the wire and in `.iqf` files.

A frame is a 1024-byte header, then little-endian complex64 samples, channel after channel.
"""

import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.frame import MAX_CHANNELS, MAX_FRAME_SAMPLES, MIN_CHANNELS
from srcnum_hw.types import Complex

SYNC_WORD = bytes.fromhex("5ab9f72b")
HEADER_BYTES = 1024
TRACKING = 6

_LAYOUT = struct.Struct("<4sI16s4xI8xQQQI4xQII8xIII128sIIII768xI")
_GAINS = struct.Struct("<32I")
_COMPLEX_FLOAT, _BIT_DEPTH, _VERSION = 3, 32, 7


class FrameType(IntEnum):
    """What a frame holds. A dummy frame has no samples."""

    DATA = 0
    DUMMY = 1
    RAMP = 2
    CALIBRATION = 3
    TRIGGER_WAIT = 4


@dataclass(frozen=True)
class Header:
    """One frame's header. The defaults describe a countable frame.

    Attributes:
        sample_rate_hz: The payload's rate, after any decimation.
        gains_tenth_db: One for each channel.
        time_ms: Unix time on the server, near the frame's end.
        index: Counts frames of every type, so a jump means that frames were dropped.
        overdriven: Bit n is set if channel n's converter clipped.
        sync_state: 1 to 5 while calibrating, then `TRACKING`; 0 in dummy frames.
    """

    n_samples: int
    center_hz: int
    sample_rate_hz: int
    adc_rate_hz: int
    gains_tenth_db: tuple[int, ...]
    frame_type: FrameType = FrameType.DATA
    time_ms: int = 0
    block_index: int = 0
    index: int = 0
    overdriven: int = 0
    delay_synced: bool = True
    iq_synced: bool = True
    sync_state: int = TRACKING
    noise_on: bool = False

    @classmethod
    def parse(cls, raw: bytes | bytearray | memoryview) -> Self:
        """Read the header at the start of `raw`. Raises `InputError` if there is none."""
        if len(raw) < HEADER_BYTES or raw[:4] != SYNC_WORD:
            raise InputError("there is no Heimdall frame header")
        fields = _LAYOUT.unpack_from(raw)
        _, kind, _, n_channels, center_hz, adc_rate_hz, rate_hz, n_samples = fields[:8]
        time_ms, block_index, index, _, bit_depth, overdriven, gains = fields[8:15]
        delay_synced, iq_synced, sync_state, noise_on, _ = fields[15:]
        if not MIN_CHANNELS <= n_channels <= MAX_CHANNELS or n_samples > MAX_FRAME_SAMPLES:
            raise InputError(f"a header announces {n_channels} channels of {n_samples} samples")
        if kind > max(FrameType):
            raise InputError(f"a header has the unknown frame type {kind}")
        if n_samples and bit_depth != _BIT_DEPTH:
            raise InputError(f"a header announces {bit_depth}-bit samples, not 32-bit floats")
        if n_samples and not rate_hz:
            raise InputError("a header has a sample rate of 0")
        return cls(
            n_samples,
            center_hz,
            rate_hz,
            adc_rate_hz,
            _GAINS.unpack(gains)[:n_channels],
            FrameType(kind),
            time_ms,
            block_index,
            index,
            overdriven,
            delay_synced == 1,
            iq_synced == 1,
            sync_state,
            noise_on != 0,
        )

    def pack(self) -> bytes:
        """The header as Heimdall sends it."""
        return _LAYOUT.pack(
            *(SYNC_WORD, self.frame_type, b"kraken5", self.n_channels),
            *(self.center_hz, self.adc_rate_hz, self.sample_rate_hz, self.n_samples),
            *(self.time_ms, self.block_index, self.index, _COMPLEX_FLOAT, _BIT_DEPTH),
            *(self.overdriven, struct.pack(f"<{self.n_channels}I", *self.gains_tenth_db)),
            *(self.delay_synced, self.iq_synced, self.sync_state, self.noise_on, _VERSION),
        )

    @property
    def n_channels(self) -> int:
        return len(self.gains_tenth_db)

    @property
    def payload_bytes(self) -> int:
        return 8 * self.n_channels * self.n_samples

    @property
    def gain_db(self) -> float:
        """Channel 0's gain."""
        return self.gains_tenth_db[0] / 10

    @property
    def countable(self) -> bool:
        """Whether the frame holds the antennas' signals, aligned in delay and phase.

        Every test is needed. Calibration frames carry both flags and `TRACKING` during a periodic
        check, and the first data frame after a retune is `TRACKING` with neither flag.
        """
        return (
            self.frame_type == FrameType.DATA
            and self.n_samples > 0
            and self.delay_synced
            and self.iq_synced
            and self.sync_state == TRACKING
            and not self.noise_on
        )

    def samples(self, payload: bytes | bytearray | memoryview) -> Complex:
        """A (channels, samples) view of the `payload_bytes` bytes that follow this header."""
        return np.frombuffer(payload, "<c8").reshape(self.n_channels, self.n_samples)
