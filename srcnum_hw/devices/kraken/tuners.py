"""Finds, opens and sets the tuners through pyrtlsdr."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from srcnum_hw.devices.kraken.library import load_pyrtlsdr
from srcnum_hw.devices.kraken.usb_bus import WIDEBAND_ID, usb_devices
from srcnum_hw.errors import DeviceError, DeviceLostError

SERIALS = ("1000", "1001", "1002", "1003", "1004")
POWER_ADVICE = "Check its data cable, and that its own 5 V supply gives at least 2.4 A."

_STEPPING_STONE_HZ = 1500e6
_CAUSES = {
    -3: "There is no permission to use the KrakenSDR's tuners. Install the udev rules: "
    "srcnum-hw doctor shows how.",
    -6: "The KrakenSDR's tuners are busy. Stop the vendor's DAQ or any other SDR program, and "
    "blacklist the DVB module: srcnum-hw doctor shows which it is.",
}


class NoTunersError(DeviceError):
    """No RTL-SDR of any kind is on USB."""


def channel_serials(found: Sequence[str | None]) -> tuple[str, ...]:
    """The serials of channel 0 onward: five for a KrakenSDR, four for a KerberosSDR."""
    counts = Counter(found)
    if not found:
        raise NoTunersError(f"No KrakenSDR is on USB. {POWER_ADVICE}")
    if any(counts[serial] > 1 for serial in SERIALS):
        raise DeviceError("Several tuners on USB share a serial. Plug in one KrakenSDR at a time.")
    if not counts.keys() & SERIALS:
        raise DeviceError(
            "The RTL-SDR tuners on USB do not have a KrakenSDR's serials, 1000 to 1004. "
            "Give a KerberosSDR's tuners the serials 1000 to 1003 with rtl_eeprom."
        )
    if missing := [serial for serial in SERIALS[:4] if serial not in counts]:
        raise DeviceError(f"The KrakenSDR's tuner {missing[0]} is missing. {POWER_ADVICE}")
    return SERIALS if SERIALS[4] in counts else SERIALS[:4]


class Tuners:
    """The tuners in channel order, with PLL dithering off.

    Attributes:
        each: pyrtlsdr's objects.
    """

    def __init__(self) -> None:
        if usb_devices(WIDEBAND_ID):
            raise DeviceError(
                "A KrakenSDR Wideband is on USB, and only krakensdr_suite can drive its converter. "
                "Start that server with --wideband."
            )
        tuner_type = _tuner_type()
        self.each: list[Any] = []
        try:
            with _failures():
                for serial in channel_serials(tuner_type.get_device_serial_addresses()):
                    self.each.append(tuner_type.__new__(tuner_type))
                    self.each[-1].open(serial_number=serial, dithering_enabled=False)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Call it only when no tuner is streaming, or it waits for ever."""
        while self.each:
            self.each.pop().release()

    def tune(self, center_hz: float, rate_hz: float) -> float:
        """Set rate and frequency, which loses every delay and phase. Returns the exact rate."""
        with _failures():
            for tuner in self.each:
                tuner.set_sample_rate(round(rate_hz))
                if center_hz > _STEPPING_STONE_HZ:
                    # The PLL may not lock after one long jump to the top of its range.
                    tuner.set_center_freq(_STEPPING_STONE_HZ)
                tuner.set_center_freq(round(center_hz))
            return float(self.each[0].get_sample_rate())

    def set_gain(self, gain_db: float) -> None:
        with _failures():
            for tuner in self.each:
                tuner.set_gain(gain_db)

    def set_noise(self, on: bool) -> None:
        """Switch the noise source, which hangs on channel 0's bias-tee pin and outlives `close`."""
        with _failures():
            self.each[0].set_bias_tee(on)

    def try_noise_off(self) -> None:
        """Switch the noise source off if the radio is still there."""
        with suppress(DeviceError):
            self.set_noise(False)


def _tuner_type() -> Any:
    class Tuner(load_pyrtlsdr().RtlSdr):  # type: ignore[misc]
        """pyrtlsdr closes a tuner when a call fails, which hangs while it streams."""

        def close(self) -> None:
            """Leave it to `release`."""

        def release(self) -> None:
            # A tuner that failed part of the way through `open` has a handle all the same.
            self.device_opened = bool(getattr(self, "dev_p", None))
            super().close()

    return Tuner


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # For a serial that has just gone, pyrtlsdr gives the same -3 but no message.
        if error.errno in _CAUSES and getattr(error, "msg", None):
            raise DeviceError(_CAUSES[error.errno]) from error
        raise DeviceLostError(f"A KrakenSDR tuner failed: {error}. {POWER_ADVICE}") from error
