"""A Pluto, a clone or an FMComms board as a `Device`."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from srcnum_hw.devices.base import Device, Settings
from srcnum_hw.devices.pluto.board import Board, link_errors, to_uri
from srcnum_hw.devices.pluto.stream import TWELVE_BITS, Stream
from srcnum_hw.devices.pluto.transmitter import Tones, silence
from srcnum_hw.errors import DeviceError, DeviceLostError
from srcnum_hw.frame import Frame
from srcnum_hw.types import Complex

DEFAULT_RATE_HZ, DEFAULT_GAIN_DB, DEFAULT_FRAME_SAMPLES = 1e6, 40.0, 2**18

_log = logging.getLogger(__name__)
_SUSTAINED_RATE_HZ = 1.8e6
_TONE_SAMPLES = 2**16
_LARGEST_DC = 0.1


class Pluto(Device):
    """The transmitter is silenced on connecting and on closing, and runs only in `reference`."""

    name = "Pluto"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._uri = to_uri(settings.address)
        self._center_hz = settings.center_hz
        self._rate_hz = settings.sample_rate_hz or DEFAULT_RATE_HZ
        self._gain_db = DEFAULT_GAIN_DB if settings.gain_db is None else settings.gain_db
        self._frame_samples = settings.frame_samples or DEFAULT_FRAME_SAMPLES
        self._board: Board | None = None
        self._stream: Stream | None = None
        self._tones: Tones | None = None
        self._first_sample_s: float | None = None

    def connect(self) -> None:
        with link_errors():
            self._board = board = Board(self._uri)
            silence(board)
            board.set_rate(self._rate_hz)
            silence(board)
            self._tuning = board.tune(self._center_hz, self._rate_hz, self._gain_db)
            self.identity = board.identity()
        self._center_hz = self._tuning.center_hz  # A radio that reboots must come back here.
        self.keeps_phase = len(board.chips) == 1
        self.name = "Pluto" if self.keeps_phase else "FMComms5"
        if self._rate_hz > _SUSTAINED_RATE_HZ and self._first_sample_s is None:
            _log.info("Over USB a Pluto sustains about 1.8 MS/s. Expect gaps between frames.")

    def read(self) -> Frame:
        with link_errors():
            if self._tones:
                iq, gap = self._tones.step(), True
            else:
                iq, gap = self._open_stream(self._frame_samples).read(self._frame_samples)
        tuning = self._tuning
        end_s = self._stream.position_s if self._stream else time.monotonic()
        start_s = end_s - iq.shape[1] / tuning.sample_rate_hz
        if self._first_sample_s is None:
            self._first_sample_s = start_s
        return Frame(
            iq,
            tuning.sample_rate_hz,
            tuning.center_hz,
            round(start_s - self._first_sample_s, 9),
            tuning.gain_db,
            sample_format=TWELVE_BITS,
            flags=("gap",) if gap else (),
        )

    def discard_stale(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    @contextmanager
    def reference(self) -> Iterator[None]:
        try:
            with link_errors():
                self._tones = Tones(self._connected(), self._tuning, self._listen)
                self._tones.start()
            yield
        finally:
            self._tones = None
            self._stop_transmitting()

    def close(self) -> None:
        try:
            if self._board:
                with suppress(OSError):
                    silence(self._board)
                    self._board.write(None, "calib_mode", "auto")
        finally:
            self.discard_stale()
            self._board = None

    def _connected(self) -> Board:
        if self._board is None:
            raise DeviceLostError("The Pluto is not connected.")
        return self._board

    def _open_stream(self, frame_samples: int) -> Stream:
        if self._stream is None:
            board = self._connected()
            self._stream = Stream(board, self._tuning.sample_rate_hz, frame_samples)
            if self._stream.dc > _LARGEST_DC:
                self.discard_stale()
                board.write(None, "calib_mode", "rf_dc_offs")
                self._stream = Stream(board, self._tuning.sample_rate_hz, frame_samples)
        return self._stream

    def _listen(self) -> Complex:
        self.discard_stale()
        try:
            return self._open_stream(_TONE_SAMPLES).read(_TONE_SAMPLES)[0]
        finally:
            self.discard_stale()

    def _stop_transmitting(self) -> None:
        """The radio keeps its settings when a link drops, so if need be open a new one."""
        with suppress(OSError, DeviceError):
            silence(self._connected())
            return
        self._board = None
        try:
            self.connect()
        except DeviceError as error:
            raise DeviceError(
                "The link to the Pluto was lost, and it may still be transmitting. Unplug its "
                "power before you change any cable."
            ) from error


create = Pluto
