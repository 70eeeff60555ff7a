"""Opening an AD936x board, telling which kind it is, and setting up its receivers."""

import errno
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from srcnum_hw.devices.pluto.diagnosis import library_problem
from srcnum_hw.errors import DeviceError, DeviceLostError, InputError
from srcnum_hw.units import format_hz

_TIMEOUT_MS = 3000
_LOWEST_RATE_HZ = 521e3
_BANDWIDTHS_HZ = (200e3, 56e6)
_DELAY_REGISTERS = (0x6, 0x7)
_INVERSION = "adi,rx1-rx2-phase-inversion-enable"
_ONE_RECEIVER = """\
This radio's firmware runs only one receiver. On a Pluto rev C or D, or a clone, log in with ssh \
(user root, password analog) and run:
  fw_setenv attr_name compatible
  fw_setenv attr_val ad9361
  fw_setenv compatible ad9361
  fw_setenv mode 2r2t
  reboot
Then `fw_printenv mode` must say 2r2t; ad9364 in attr_val or compatible resets it at each boot. \
Use firmware 0.39 or later. Rev A and B have no second receiver."""
_HINTS = {
    errno.EACCES: "Install the udev rule that `srcnum-hw doctor` names, and plug it in again.",
    errno.EBUSY: "Close the other program that is using it.",
}
_USB_HINT = (
    "Plug one Pluto in by its middle socket, or give --address, such as 192.168.2.1 for the "
    "Pluto's own network."
)


@dataclass(frozen=True)
class Tuning:
    """What the receivers are set to."""

    center_hz: float
    sample_rate_hz: float
    gain_db: float


def to_uri(address: str | None) -> str:
    """The libiio URI for `--address`. With none it is USB: a network is never searched."""
    if address is None:
        return "usb:"
    address = address.strip()
    uri = address if address.startswith(("ip:", "usb:", "local:", "serial:")) else f"ip:{address}"
    if uri == "ip:" or not (uri.isascii() and uri.isprintable()):
        raise InputError(f"{address!r} is not an address. Give HOST[:PORT], or a URI like usb:.")
    return uri


@contextmanager
def link_errors() -> Iterator[None]:
    """Turn libiio's failures into the product's."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise DeviceError(f"The Pluto is busy. {_HINTS[errno.EBUSY]}") from error
        raise DeviceLostError(
            f"The Pluto stopped answering ({error.strerror}). Check its cable and power."
        ) from error


class Board:
    """An open board. `chips` has the control device of each AD936x: two on an FMComms5."""

    def __init__(self, uri: str) -> None:
        self.uri, self.sdr = uri, _open(uri)
        self.context = self.sdr.ctx
        self.context.set_timeout(_TIMEOUT_MS)
        self.chips = self.devices("ad9361-phy", "ad9361-phy-B")
        self.converter = self.devices("cf-ad9361-A", "cf-ad9361-lpc")[0]
        self.n_channels = 2 * len(self.chips)

    def devices(self, *names: str) -> list[Any]:
        """Those of the named IIO devices that the board has."""
        return [device for name in names if (device := self.context.find_device(name))]

    def identity(self) -> str:
        """Names the unit, and the one setting of other programs that turns its phase over."""
        serial = self.context.attrs.get("hw_serial", "").strip() or self.uri
        inversion = self.chips[0].debug_attrs.get(_INVERSION)
        with suppress(OSError):
            if inversion and inversion.value.strip() != "0":
                return f"pluto-{serial}-inverted"
        return f"pluto-{serial}"

    def attribute(self, channel: str, name: str, output: bool = False) -> Any:
        """An attribute of the first chip, or None if this firmware lacks it."""
        return _attribute(self.chips[0], channel, name, output)

    def write(self, channel: str | None, name: str, value: object, output: bool = False) -> None:
        """Set an attribute of a channel, or of the device, on every chip that has it."""
        for chip in self.chips:
            if attribute := _attribute(chip, channel, name, output):
                attribute.value = str(value)

    def set_rate(self, rate_hz: float) -> None:
        """Load the FIR filter and set rate and bandwidth. This may reset the transmit gain."""
        refusal = (
            f"The radio cannot sample at {format_hz(rate_hz)}. Give a --rate from 521k to 30.72M."
        )
        if rate_hz < _LOWEST_RATE_HZ:
            raise DeviceError(refusal)
        with _refused(refusal):
            self.sdr.sample_rate = round(rate_hz)
            low, high = _BANDWIDTHS_HZ
            self.write("voltage0", "rf_bandwidth", round(min(max(rate_hz, low), high)))

    def tune(self, center_hz: float | None, rate_hz: float, gain_db: float) -> Tuning:
        """Set frequency and equal manual gains, after `set_rate`, and read everything back."""
        center_hz = center_hz or self.sdr.rx_lo
        limits = self._limits("altvoltage0", "frequency", "Hz", output=True)
        with _refused(f"The radio cannot tune to {format_hz(center_hz)}. Change --freq{limits}."):
            self.write("altvoltage0", "frequency", round(center_hz), output=True)
        limits = self._limits("voltage0", "hardwaregain", "dB")
        with _refused(f"The radio has no gain of {gain_db:g} dB here. Change --gain{limits}."):
            for channel in ("voltage0", "voltage1"):
                self.write(channel, "gain_control_mode", "manual")
                self.write(channel, "hardwaregain", round(gain_db))
        if len(self.chips) > 1:
            self.write("voltage0", "quadrature_tracking_en", 0)
            self._synchronise_chips()
        return Tuning(
            _nominal(self.sdr.rx_lo, center_hz),
            _nominal(self.sdr.sample_rate, rate_hz),
            float(self.sdr.rx_hardwaregain_chan0),
        )

    def _limits(self, channel: str, name: str, unit: str, output: bool = False) -> str:
        with suppress(OSError, ValueError):
            if available := self.attribute(channel, f"{name}_available", output):
                low, _, high = map(float, available.value.strip("[] \n").split())
                show = format_hz if unit == "Hz" else lambda value: f"{value:g} {unit}"
                return f": it takes {show(low)} to {show(high)}"
        return ""

    def _synchronise_chips(self) -> None:
        """Align the two chips' samples. pyadi-iio skips this silently without libad9361."""
        first, second = self.chips
        with suppress(OSError):  # Registers are out of reach where debugfs is not mounted.
            for register in _DELAY_REGISTERS:
                second.reg_write(register, first.reg_read(register))
        modes = [(mode, mode.value) for chip in self.chips if (mode := chip.attrs.get("ensm_mode"))]
        try:
            self.write(None, "ensm_mode", "alert")
            for step in range(6):
                for chip in (second, first):
                    (chip.debug_attrs | chip.attrs)["multichip_sync"].value = str(step)
                time.sleep(0.001)
        except KeyError as error:
            raise DeviceError("This FMComms5 cannot align its chips. Update its image.") from error
        finally:
            for mode, before in modes:
                mode.value = before


def _open(uri: str) -> Any:
    """The pyadi-iio object for the board, which is recognised by its channels, not its name."""
    if problem := library_problem():
        raise DeviceError(problem)
    import adi
    import iio

    try:
        context = iio.Context(uri)
    except OSError as error:
        usb = uri == "usb:"
        hint = _HINTS.get(error.errno or 0, _USB_HINT if usb else "Check --address and the cable.")
        place = "on USB" if usb else f"at {uri}"
        raise DeviceError(f"Cannot open a Pluto {place}: {error.strerror}. {hint}") from error
    if context.find_device("cf-ad9361-A"):
        try:
            return adi.FMComms5(uri=uri)
        except Exception as error:  # pyadi-iio raises nothing more exact.
            raise DeviceLostError(f"The FMComms5 at {uri} stopped answering.") from error
    names = ("ad9361-phy", "cf-ad9361-lpc", "cf-ad9361-dds-core-lpc")
    if missing := [name for name in names if not context.find_device(name)]:
        raise DeviceError(f"The device at {uri} has no {missing[0]}. Give a Pluto's --address.")
    converter = context.find_device("cf-ad9361-lpc")
    if not (converter.find_channel("voltage2") and converter.find_channel("voltage3")):
        raise DeviceError(_ONE_RECEIVER)
    return adi.ad9361(uri_ctx=context)


def _attribute(chip: Any, channel: str | None, name: str, output: bool) -> Any:
    owner = chip if channel is None else chip.find_channel(channel, output)
    return owner and owner.attrs.get(name)


@contextmanager
def _refused(message: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EINVAL, errno.ERANGE):
            raise DeviceError(message) from error
        raise


def _nominal(actual_hz: float, asked_hz: float) -> float:
    """What was asked for, unless the radio missed it by more than its own rounding."""
    return float(asked_hz if math.isclose(actual_hz, asked_hz, abs_tol=50) else actual_hz)
