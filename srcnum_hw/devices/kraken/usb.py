"""The route that drives the tuners itself, through pyrtlsdr."""

import logging
import math
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from srcnum_hw.devices.base import Settings
from srcnum_hw.devices.kraken.alignment import (
    SETTLE_S,
    Alignment,
    align,
    next_look,
    switch_noise_off,
)
from srcnum_hw.devices.kraken.route import NO_SAMPLES, Block, Route
from srcnum_hw.devices.kraken.slips import LOOK_SAMPLES, Look
from srcnum_hw.devices.kraken.streams import LeavingError, Streams
from srcnum_hw.devices.kraken.tuners import SERIALS, Tuners
from srcnum_hw.devices.kraken.tuning import (
    DEFAULT_CENTER_HZ,
    DEFAULT_GAIN_DB,
    SAMPLE_RATE_HZ,
    check_frequency,
    check_rate,
    nearest_gain_db,
)
from srcnum_hw.errors import DeviceError, DeviceLostError
from srcnum_hw.frame import Frame
from srcnum_hw.sample_format import RTL_BYTES

_log = logging.getLogger(__name__)
_BLOCK_SAMPLES = 262144
_CHECK_EVERY_S = 120.0
_FIRST_DISTRUST_S, _LONGEST_DISTRUST_S = 1.0, 60.0
_SWITCH_S = 2.0


class UsbRoute(Route):
    """Blocks of the tuners' own bytes, aligned to the sample, with the errors that are left."""

    keeps_phase = False

    def __init__(self, settings: Settings, leaving: threading.Event) -> None:
        super().__init__(settings, leaving)
        self._tuners = Tuners()
        self._streams: Streams | None = None
        # A KerberosSDR has no switch that takes the antennas away while the noise source is on.
        self._is_kerberos = len(self._tuners.each) < len(SERIALS)
        model = "KerberosSDR" if self._is_kerberos else "KrakenSDR"
        self.name, self.identity = f"{model} (USB)", f"{model.lower()}-usb"
        self._wants_reference, self._reference_off = threading.Event(), threading.Event()
        self._reference_off.set()
        self._index = 0

    def blocks(self) -> Iterator[Block]:
        streams = self._start()
        distrust_s = 0.0
        with suppress(LeavingError):
            self._calibrate(streams, f"Calibrating the {self.name}.")
            while True:
                doubt = yield from self._antennas(streams, distrust_s)
                if self._wants_reference.is_set():
                    yield from self._noise(streams)
                elif self._slipped(streams):
                    distrust_s = 0.0
                elif doubt:
                    # Some scenes look like a slip. They must not cost a gap every second.
                    distrust_s = min(max(2 * distrust_s, _FIRST_DISTRUST_S), _LONGEST_DISTRUST_S)

    def close(self) -> None:
        self._tuners.try_noise_off()
        self._reference_off.set()
        if self._streams is None or self._streams.close():
            self._tuners.close()

    @contextmanager
    def reference(self) -> Iterator[None]:
        """Have `blocks` yield the noise source for a while. Call it from another thread."""
        try:
            self._wants_reference.set()
            yield
        finally:
            self._wants_reference.clear()
            self._reference_off.wait(_SWITCH_S)

    def _start(self) -> Streams:
        center_hz = round(self.settings.center_hz or DEFAULT_CENTER_HZ)
        rate_hz = self.settings.sample_rate_hz or SAMPLE_RATE_HZ
        asked_db = self.settings.gain_db
        self._gain_db = nearest_gain_db(DEFAULT_GAIN_DB if asked_db is None else asked_db)
        check_frequency(center_hz)
        check_rate(rate_hz)
        if self._is_kerberos:
            _log.warning(
                "There are four tuners, so this is taken for a KerberosSDR. If it is a KrakenSDR, "
                "its tuner 1004 is missing: check the power supply."
            )
        rate_hz = self._tuners.tune(center_hz, rate_hz)
        self._tuners.set_gain(self._gain_db)
        self._like = Frame(
            NO_SAMPLES, rate_hz, float(center_hz), gain_db=self._gain_db, sample_format=RTL_BYTES
        )
        self._streams = Streams(self._tuners.each, rate_hz, self.leaving)
        return self._streams

    def _slipped(self, streams: Streams) -> bool:
        try:
            lags = self._calibrate(streams, "Checking the tuners against the noise source.").lags
        except DeviceError as error:
            # It worked before, so the slip may only be too long to find. New streams start close.
            raise DeviceLostError(str(error)) from error
        if lags.any():
            _log.warning("The tuners had slipped by %d samples, and are realigned.", np.ptp(lags))
        return bool(lags.any())

    def _calibrate(self, streams: Streams, status: str) -> Alignment:
        self.status = status
        alignment = align(self._tuners, streams, self._gain_db)
        calibration, known = alignment.calibration, self._like.calibration
        if self._is_kerberos and not next_look(streams).is_quiet():
            calibration = None
        if calibration is None and not alignment.lags.any():
            calibration = known
        if calibration is None:
            _log.warning(
                "The noise source was mixed with other signals, or too weak, so there will be "
                "counts but no bearings. Unplug the antennas until counting has started."
            )
        elif known is None and alignment.gain_db != self._gain_db:
            _log.warning(
                "The noise source does not suit this gain, so phases were measured at %g dB. "
                "For the best bearings, give that as --gain.",
                alignment.gain_db,
            )
        self._like = replace(self._like, calibration=calibration)
        streams.was_starved()
        return alignment

    def _antennas(self, streams: Streams, distrust_s: float) -> Generator[Block, None, bool]:
        """Yield blocks until a check or the reference is due. Returns whether a slip is suspected.

        A block is held back until the next one looks sound, as a slip may be in its last samples.
        """
        self._index += 1
        looks: deque[Look] = deque(maxlen=2)
        held, elapsed_s, starved = None, 0.0, False
        check_s = math.inf if self._is_kerberos else _CHECK_EVERY_S
        while elapsed_s < check_s and not self._wants_reference.is_set():
            block = self._next_block(streams, self._like)
            look = Look(RTL_BYTES.decode(block.raw[:, -2 * LOOK_SAMPLES :]))
            starved |= streams.was_starved()
            if elapsed_s >= distrust_s and (
                starved or bool(look.slipped()) or any(map(look.jumped_from, looks))
            ):
                return True
            if held is not None:
                self.status = None
                yield held
            looks.append(look)
            held, elapsed_s = block, elapsed_s + block.n_samples / block.rate_hz
        return False

    def _noise(self, streams: Streams) -> Iterator[Block]:
        self._index += 1
        self._reference_off.clear()
        self._tuners.set_noise(True)
        streams.settle(2 * SETTLE_S)
        look = next_look(streams)
        while self._wants_reference.is_set():
            block = self._next_block(streams, replace(self._like, calibration=None))
            yield replace(block, is_reference=True)
        self._tuners.set_noise(False)
        self._reference_off.set()
        switch_noise_off(self._tuners, streams, look)

    def _next_block(self, streams: Streams, like: Frame) -> Block:
        earliest_s = streams.earliest_s
        self._index += 1
        return Block(streams.take(_BLOCK_SAMPLES), like, self._index, earliest_s)
