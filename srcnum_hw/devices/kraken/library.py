"""Loads pyrtlsdr over the best librtlsdr on this computer."""

import ctypes
import sys
from importlib import import_module
from typing import Any

from srcnum_hw.errors import DeviceError, needs_extra

_ONLY_IN_THE_FORK = "rtlsdr_set_sample_freq_correction_f"
_REMEDY = (
    "In the srcnum-hw checkout, run: pip install '.[kraken-usb]'. "
    "Or build and install krakenrf/librtlsdr."
)


def load_pyrtlsdr() -> Any:
    """The `rtlsdr` module. It binds every C symbol on import, so a poor library fails here."""
    # pyrtlsdr takes pyrtlsdrlib's build first, but the vendor's fork has flatter IF filters and
    # avoids the zero-copy buffers that lose samples.
    hide = "pyrtlsdrlib" not in sys.modules and _fork_is_installed()
    try:
        if hide:
            sys.modules["pyrtlsdrlib"] = None  # type: ignore[assignment]
        with needs_extra("kraken-usb", "A KrakenSDR on USB"):
            return import_module("rtlsdr")
    except AttributeError as error:
        raise DeviceError(
            f"This librtlsdr cannot keep tuners coherent ({error}). {_REMEDY}"
        ) from error
    except ImportError as error:
        raise DeviceError(f"pyrtlsdr finds no librtlsdr that it can load. {_REMEDY}") from error
    finally:
        if hide:
            del sys.modules["pyrtlsdrlib"]


def is_fork(library: object) -> bool:
    """Whether a loaded librtlsdr is krakenrf's."""
    return hasattr(library, _ONLY_IN_THE_FORK)


def _fork_is_installed() -> bool:
    try:
        return is_fork(ctypes.CDLL("librtlsdr.so"))
    except OSError:
        return False
