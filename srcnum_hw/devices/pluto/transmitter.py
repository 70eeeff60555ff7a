"""Keeping the transmitter silent, and using it as a cabled reference when asked."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from srcnum_hw.calibration.spectra import cross_spectra, powers
from srcnum_hw.devices.pluto.board import Board, Tuning
from srcnum_hw.errors import DeviceError
from srcnum_hw.types import Complex, Real

_OFF_DB, _FIRST_DB, _LOWEST_DB = -89.75, -50.0, -80.0
# With the tone at a quarter of full scale this is about -15 dBm: safe even with no attenuator.
_HIGHEST_DB, _SCALE = -10.0, 0.25
_TARGET_DBFS, _SEARCH_STEP_DB, _HEARD_DB = -12.0, 20.0, 15.0
# Cycles per sample. No tone lies on another's image, and any four in a row span the band.
_OFFSETS = (1 / 16, -0.42, 0.28, -0.2, 0.39, -0.09, 0.17, -0.31)
# A generator is sometimes silent when first armed, or leaves by the other port.
_GENERATORS = (0, 0, 1, 1)
_FREQUENCIES = np.linspace(-0.5, 0.5, 1024, endpoint=False)


def silence(board: Board) -> None:
    """Turn off all that can radiate, and the calibration bursts that a change of rate sends."""
    for port in ("voltage0", "voltage1"):
        board.write(port, "hardwaregain", _OFF_DB, output=True)
    board.write("altvoltage1", "powerdown", 1, output=True)
    board.write(None, "calib_mode", "manual_tx_quad")
    for core in board.devices("cf-ad9361-dds-core-lpc", "cf-ad9361-dds-core-B"):
        for channel in core.channels:
            if channel.id.startswith("altvoltage"):
                channel.attrs["scale"].value = channel.attrs["raw"].value = "0"


class Tones:
    """A tone from TX1 that steps across the band. `listen` must return fresh samples."""

    def __init__(self, board: Board, tuning: Tuning, listen: Callable[[], Complex]) -> None:
        self._board, self._tuning, self._listen = board, tuning, listen
        self._offsets = cycle(_OFFSETS)
        self._generator = 0
        self._background = _spectrum(listen())  # So that nothing on the air passes for the tone.

    def start(self) -> None:
        """Transmit, at the level that suits the receivers. The caller must `silence` afterwards."""
        self._board.write(None, "calib_mode", "auto")
        self._board.attribute("altvoltage1", "powerdown", output=True).value = "0"
        self._board.sdr.tx_lo = round(self._tuning.center_hz)
        for generator in _GENERATORS:
            self._generator = generator
            if self._find_level():
                return
        raise DeviceError(
            "The reference is absent: the Pluto does not hear its own tone. Check the cables from "
            "TX1 through the attenuator and splitter to each receiver."
        )

    def step(self) -> Complex:
        """Move the tone on, and return samples of it."""
        offset = next(self._offsets)
        for _ in range(2):
            self._arm(offset)
            iq = self._listen()
            if self._level_dbfs(iq, offset) is not None:
                break
        return iq

    def _find_level(self) -> bool:
        gain_db = _FIRST_DB
        self._set_gain(gain_db)
        self._arm(_OFFSETS[0])
        for _ in range(6):
            level_dbfs = self._level_dbfs(self._listen(), _OFFSETS[0])
            change_db = _SEARCH_STEP_DB if level_dbfs is None else _TARGET_DBFS - level_dbfs
            wanted_db = min(max(round(gain_db + change_db), _LOWEST_DB), _HIGHEST_DB)
            if abs(wanted_db - gain_db) <= 2:
                break
            self._set_gain(gain_db := wanted_db)
        return level_dbfs is not None

    def _set_gain(self, gain_db: float) -> None:
        for port in range(self._generator + 1):
            self._board.attribute(f"voltage{port}", "hardwaregain", True).value = str(gain_db)

    def _arm(self, offset: float) -> None:
        offset_hz = int(offset * self._tuning.sample_rate_hz)
        self._board.sdr.dds_single_tone(offset_hz, _SCALE, self._generator)

    def _level_dbfs(self, iq: Complex, offset: float) -> float | None:
        """The tone's power in the channel that hears it best, or None if it does not stand out."""
        power = _spectrum(iq)
        near = np.abs(np.abs(_FREQUENCIES) - abs(offset)) < 3 / _FREQUENCIES.size
        floor = max(np.median(power), self._background[near].max())
        if power[near].max() <= floor * 10 ** (_HEARD_DB / 10):
            return None
        return float(10 * np.log10(power[near].sum() / power.size))


def _spectrum(iq: Complex) -> Real:
    return powers(cross_spectra(iq, _FREQUENCIES.size).covariances).max(axis=1)
