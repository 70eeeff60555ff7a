"""The route through Heimdall v1, which sends one frame for each request.

Hanging up on a request that it has not begun to answer kills Heimdall, and an unknown command jams
its control port. So there is one request at a time, and each is waited for.
"""

import logging
import struct
import time
from collections.abc import Iterator

import numpy as np

from srcnum_hw.devices.kraken.heimdall_format import HEADER_BYTES, SYNC_WORD, Header
from srcnum_hw.devices.kraken.link import STALL_S
from srcnum_hw.devices.kraken.route import NO_SAMPLES, Block
from srcnum_hw.devices.kraken.server import REPLY_S, ServerRoute, await_answer
from srcnum_hw.devices.kraken.tuning import check_frequency
from srcnum_hw.errors import DeviceError, DeviceLostError
from srcnum_hw.frame import Frame
from srcnum_hw.types import Complex

FIRST_REQUEST, NEXT_REQUEST, GOODBYE = b"streaming", b"IQDownload", b"q"
COMMAND_BYTES = 128

_log = logging.getLogger(__name__)
_BUFFERED_FRAMES = 2
_CHAIN_S = 0.25
_PATIENCE_S = 17.0
# With decimation, each channel begins with the filter's memory of another channel.
_FILTER_SAMPLES = 128
# Full scale is about 1, and bytes that are not floats read as far more.
_MAX_POWER = 1e6


def pack_command(word: bytes, arguments: bytes = b"") -> bytes:
    """A message for the control port."""
    return (word + arguments).ljust(COMMAND_BYTES, b"\0")


class HeimdallRoute(ServerRoute):
    """Takes over a link on which Heimdall has begun to answer `FIRST_REQUEST`."""

    title = "Heimdall"
    tolerance_hz = 0.5
    frame_samples = None
    _requested = True
    _frame_s = 0.0
    _n_channels = 0

    def blocks(self) -> Iterator[Block]:
        check_frequency(self.settings.center_hz)
        n_stale = _BUFFERED_FRAMES
        while not self.leaving.is_set() or self.commanding:
            n_pauses = self.link.n_pauses
            header, iq = self._next_frame()
            if self.link.n_pauses > n_pauses:
                n_stale = 1 + _BUFFERED_FRAMES
            if n_stale:
                n_stale -= 1
            elif not header.countable:
                self.wait_for_lock("Heimdall is calibrating.")
            elif self.is_tuned(header.center_hz, header.gain_db) and iq is not None:
                self.status = None
                yield self._block(header, iq)

    def close(self) -> None:
        try:
            if self._requested:
                self._next_frame()
            # A command's reply may wait for the next frame to be fetched.
            while self.commanding:
                self._next_frame()
        except DeviceLostError as error:
            _log.debug("While leaving Heimdall: %s", error)
        finally:
            self.link.say_goodbye(GOODBYE)

    def command(self, center_hz: float | None, gain_db: float | None) -> None:
        messages = []
        if gain_db is not None:
            gains = struct.pack("<I", round(10 * gain_db)) * self._n_channels
            messages.append(pack_command(b"GAIN", gains))
        if center_hz is not None:
            messages.append(pack_command(b"FREQ", struct.pack("<Q", round(center_hz))))
        control = self.open_control()
        try:
            for message in messages:
                control.send(message)
                if not await_answer(control, REPLY_S + 2 * self._frame_s, self.leaving):
                    raise DeviceError(
                        f"Heimdall's control port, {control.endpoint}, does not answer. Close any "
                        "other program that uses it, or restart Heimdall."
                    )
                control.read(COMMAND_BYTES)
        finally:
            control.say_goodbye(pack_command(b"EXIT"))

    def _next_frame(self) -> tuple[Header, Complex | None]:
        """Fetch a frame. Its samples are None if they are damaged."""
        link = self.link
        if not self._requested:
            link.send(NEXT_REQUEST)
        self._requested = False
        self._await_frame()
        header = link.find_header(SYNC_WORD, HEADER_BYTES, Header.parse)
        link.read(HEADER_BYTES)
        iq = header.samples(link.read(header.payload_bytes).data)
        self._n_channels = header.n_channels
        if header.n_samples:
            self._frame_s = min(header.n_samples / header.sample_rate_hz, 60)
        # Nothing may follow a frame unasked, so what does was pushed out of it by stray bytes.
        if link.drain() or not np.vdot(iq, iq).real <= _MAX_POWER * iq.size:
            _log.warning("Heimdall sent a damaged frame, which is skipped.")
            return header, None
        return header, iq

    def _await_frame(self) -> None:
        self.link.stall_s = STALL_S + 2 * self._frame_s
        if await_answer(self.link, self.link.stall_s, self.leaving):
            return
        self.status = "Heimdall has stalled. Waiting, as hanging up on it now could crash it."
        if self.leaving.is_set():
            _log.warning("%s", self.status)
        if not await_answer(self.link, _PATIENCE_S, self.leaving):
            raise DeviceLostError(f"Heimdall at {self.link.endpoint} has stopped sending.")

    def _block(self, header: Header, iq: Complex) -> Block:
        self.check_rate(header.sample_rate_hz, "change it in Heimdall's daq_chain_config.ini")
        index = header.index
        if header.sample_rate_hz < header.adc_rate_hz:
            iq, index = iq[:, min(_FILTER_SAMPLES, header.n_samples // 4) :], 2 * index
            if (self.settings.frame_samples or 0) > iq.shape[1]:
                raise DeviceError(
                    "Heimdall's frames cannot be joined when it decimates. "
                    f"Give --frame {iq.shape[1]} or less."
                )
        like = Frame(
            NO_SAMPLES,
            float(header.sample_rate_hz),
            float(header.center_hz),
            gain_db=header.gain_db,
            phase_aligned=True,
            flags=("clipping",) if header.overdriven else (),
        )
        age_s = (1 + _BUFFERED_FRAMES) * self._frame_s + _CHAIN_S
        return Block(iq.view(np.float32), like, index, time.monotonic() - age_s)
