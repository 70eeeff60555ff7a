"""Checks of the libraries that the radios need."""

from srcnum_hw.devices.kraken.library import is_fork, load_pyrtlsdr
from srcnum_hw.devices.kraken.usb_bus import usb_devices
from srcnum_hw.devices.pluto.diagnosis import library_problem
from srcnum_hw.doctor.finding import Finding
from srcnum_hw.doctor.usb import PLUTO_ID
from srcnum_hw.errors import DeviceError, SrcnumError


def librtlsdr() -> Finding:
    try:
        library = load_pyrtlsdr().librtlsdr
    except SrcnumError as error:
        is_broken = isinstance(error, DeviceError)
        text = f"{error} A KrakenSDR behind a server does not need it."
        return Finding("problem" if is_broken else "note", text)
    build = "krakenrf's librtlsdr" if is_fork(library) else "a librtlsdr"
    return Finding("ok", f"pyrtlsdr has loaded {build} that can turn dithering off.")


def libiio() -> Finding:
    if (problem := library_problem()) is None:
        return Finding("ok", "pyadi-iio and libiio load.")
    return Finding("problem" if usb_devices(PLUTO_ID) else "note", problem)
