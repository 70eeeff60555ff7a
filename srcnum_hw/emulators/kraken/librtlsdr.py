"""A librtlsdr in Python, for the real pyrtlsdr to load in place of the C library."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from srcnum_hw.devices.kraken.tuning import GAINS_TENTH_DB
from srcnum_hw.emulators.kraken.board import Board, Chip

_USBFS_BYTES = 16 * 2**20
_IO, _INVALID, _NOT_FOUND, _BUSY = -1, -2, -3, -6
# pyrtlsdr binds these on import, and nothing here depends on what they do.
_INERT = (
    *("get_device_name", "get_center_freq", "get_freq_correction", "get_tuner_type"),
    *("get_tuner_gain", "set_agc_mode", "set_direct_sampling", "set_testmode", "reset_buffer"),
    *("set_gpio_output", "set_gpio_input", "set_gpio_bit", "get_gpio_bit", "set_gpio_byte"),
    *("get_gpio_byte", "set_gpio_status", "set_xtal_freq", "get_xtal_freq"),
)
_UNFIT_FOR_COHERENCE = ("read_sync", "wait_async", "set_freq_correction")


@contextmanager
def fake_librtlsdr(board: Board, *, lacking: str | None = None) -> Iterator[None]:
    """Make `import rtlsdr` drive `board` within a `with` block.

    Args:
        lacking: A C symbol to leave out, as distributions' builds do with `rtlsdr_set_dithering`.
    """
    calls = _Calls(board)
    functions: dict[str, Callable[..., int]] = {
        **dict.fromkeys(_INERT, lambda *_: 0),
        **dict.fromkeys(_UNFIT_FOR_COHERENCE, lambda *_: _INVALID),
        **{name: getattr(calls, name) for name in vars(_Calls) if not name.startswith("_")},
    }
    # Unlike a method, a partial can take the `restype` and `argtypes` that pyrtlsdr sets.
    symbols = {f"rtlsdr_{name}": partial(function) for name, function in functions.items()}
    symbols.pop(lacking or "", None)
    real = _forget_pyrtlsdr()
    loader = SimpleNamespace(load_librtlsdr=lambda: SimpleNamespace(**symbols))
    sys.modules["pyrtlsdrlib"] = loader  # type: ignore[assignment]
    try:
        with suppress(AttributeError):
            import_module("rtlsdr")
        yield
    finally:
        _forget_pyrtlsdr()
        sys.modules.update(real)


def _forget_pyrtlsdr() -> dict[str, Any]:
    names = [name for name in sys.modules if name.split(".")[0] in ("rtlsdr", "pyrtlsdrlib")]
    return {name: sys.modules.pop(name) for name in names}


class _Calls:
    """The C functions, without their `rtlsdr_` prefix. A handle is the USB index plus one."""

    def __init__(self, board: Board) -> None:
        self._board = board

    def get_device_count(self) -> int:
        return len(self._board.on_bus)

    def get_device_usb_strings(self, index: int, _maker: None, _product: None, serial: Any) -> int:
        if self._board.open_error == _NOT_FOUND:
            return _NOT_FOUND
        text = self._board.on_bus[index].serial.encode()
        serial[: len(text)] = text
        return 0

    def get_index_by_serial(self, serial: bytes) -> int:
        serials = [chip.serial.encode() for chip in self._board.on_bus]
        return serials.index(serial) if serial in serials else _NOT_FOUND if serials else _INVALID

    def open(self, handle: ctypes.c_void_p, index: int) -> int:
        chip = self._board.on_bus[index]
        if self._board.open_error or chip.is_open:
            return self._board.open_error or _BUSY
        chip.is_open, chip.dithering, handle.value = True, True, index + 1
        return 0

    def close(self, handle: ctypes.c_void_p) -> int:
        chip = self._chip(handle)
        chip.idle.wait()
        chip.is_open = False
        return 0

    def set_dithering(self, handle: ctypes.c_void_p, on: int) -> int:
        self._chip(handle).dithering = bool(on)
        return 0

    def set_center_freq(self, handle: ctypes.c_void_p, center_hz: int) -> int:
        return 0 if self._board.tune(self._chip(handle), center_hz) else _IO

    def set_sample_rate(self, handle: ctypes.c_void_p, rate_hz: int) -> int:
        self._board.change(sample_rate_hz=rate_hz)
        return self.set_center_freq(handle, self._chip(handle).center_hz)

    def get_sample_rate(self, _handle: ctypes.c_void_p) -> int:
        return round(self._board.tuning.sample_rate_hz)

    def get_tuner_gains(self, _handle: ctypes.c_void_p, gains: Any) -> int:
        gains[: len(GAINS_TENTH_DB)] = GAINS_TENTH_DB
        return len(GAINS_TENTH_DB)

    def set_tuner_gain_mode(self, handle: ctypes.c_void_p, manual: int) -> int:
        self._chip(handle).automatic_gain = not manual
        return 0

    def set_tuner_gain(self, _handle: ctypes.c_void_p, tenth_db: int) -> int:
        if self._board.gain_fails:
            return _IO
        self._board.change(gain_db=tenth_db / 10)
        return 0

    def set_bias_tee(self, handle: ctypes.c_void_p, on: int) -> int:
        if self._chip(handle).channel == 0:
            self._board.switch_noise(bool(on))
        return 0

    def read_async(
        self, handle: ctypes.c_void_p, callback: Any, context: object, n_buffers: int, size: int
    ) -> int:
        chip = self._chip(handle)
        size = 262144 if size % 512 or not size else size
        chip.usbfs_bytes = (n_buffers or 15) * size
        try:
            if sum(each.usbfs_bytes for each in self._board.chips) > _USBFS_BYTES:
                return _IO
            reused = (ctypes.c_ubyte * size)()
            for raw in self._board.stream(chip, size // 2):
                ctypes.memmove(reused, raw.ctypes.data, size)
                callback(reused, size, context)
            return 0 if chip.cancelled else _IO
        finally:
            chip.usbfs_bytes = 0

    def cancel_async(self, handle: ctypes.c_void_p) -> int:
        chip = self._chip(handle)
        if chip.idle.is_set():
            return _INVALID
        chip.cancelled = True
        return 0

    def _chip(self, handle: ctypes.c_void_p) -> Chip:
        assert handle.value
        return self._board.on_bus[handle.value - 1]
