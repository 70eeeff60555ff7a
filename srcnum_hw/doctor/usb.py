"""Checks of what is plugged in, and of whether Linux lets this user have it."""

import os
import shlex

from srcnum_hw.devices.kraken import usb_bus
from srcnum_hw.devices.kraken.library import load_pyrtlsdr
from srcnum_hw.devices.kraken.streams import USBFS_MB
from srcnum_hw.devices.kraken.tuners import SERIALS, NoTunersError, Tuners, channel_serials
from srcnum_hw.devices.kraken.usb_bus import TUNER_ID, WIDEBAND_ID, usb_devices
from srcnum_hw.doctor.finding import Finding
from srcnum_hw.errors import DeviceError, SrcnumError
from srcnum_hw.files import SHIPPED

PLUTO_ID, PLUTO_RECOVERY_ID = "0456:b673", "0456:b674"

_DVB_MODULE = "dvb_usb_rtl28xxu"
_USBFS_LIMIT = "sys/module/usbcore/parameters/usbfs_memory_mb"


def tuners() -> Finding:
    if usb_devices(WIDEBAND_ID):
        return Finding("note", "A KrakenSDR Wideband is on USB. Use it through krakensdr_suite.")
    devices = usb_devices(TUNER_ID)
    try:
        n_tuners = len(channel_serials([d.serial for d in devices])) if devices else _open_tuners()
    except DeviceError as error:
        return Finding("note" if isinstance(error, NoTunersError) else "problem", str(error))
    if any(device.driver == "usbfs" for device in devices):
        return Finding(
            "note",
            "Another program holds the tuners. If it is the vendor's server, srcnum-hw reads from "
            "that. Otherwise stop it.",
        )
    if n_tuners < len(SERIALS):
        return Finding(
            "note",
            "Tuners 1000 to 1003 are on USB, as on a KerberosSDR. If this is a KrakenSDR, tuner "
            "1004 is missing: check that its own 5 V supply gives at least 2.4 A.",
        )
    return Finding("ok", "Tuners 1000 to 1004 are on USB.")


def pluto() -> Finding:
    if usb_devices(PLUTO_RECOVERY_ID):
        return Finding("problem", "A Pluto is in DFU recovery mode. Replug it, or flash firmware.")
    if usb_devices(PLUTO_ID):
        return Finding("ok", "A Pluto is on USB.")
    return Finding("note", "No Pluto is on USB. Its data cable goes in the middle socket.")


def permissions() -> Finding | None:
    devices = usb_devices(TUNER_ID) + usb_devices(PLUTO_ID)
    denied = [device for device in devices if not os.access(device.node, os.R_OK | os.W_OK)]
    if not denied:
        return Finding("ok", "This user may open the radios on USB.") if devices else None
    commands = [
        f"sudo cp {_shipped('')}/*.rules /etc/udev/rules.d/",
        "sudo udevadm control --reload && sudo udevadm trigger",
    ]
    if any(device.usb_id == PLUTO_ID for device in denied):
        commands.append('sudo usermod -aG plugdev "$USER"  # then log in again')
    text = f"This user may not open {denied[0].node}. Install the udev rules:"
    return Finding("problem", text, tuple(commands))


def dvb_module() -> Finding:
    holds = any(device.driver == _DVB_MODULE for device in usb_devices(TUNER_ID))
    if not holds and not (usb_bus.ROOT / "sys/module" / _DVB_MODULE).exists():
        return Finding("ok", f"{_DVB_MODULE} is not loaded.")
    return Finding(
        "problem" if holds else "note",
        f"The television driver {_DVB_MODULE} {'holds' if holds else 'would take'} the tuners. "
        "Blacklist and unload it:",
        (
            f"sudo cp {_shipped('blacklist-srcnum-dvb.conf')} /etc/modprobe.d/",
            f"sudo modprobe -r rtl2832_sdr {_DVB_MODULE}",
        ),
    )


def usbfs_memory() -> Finding | None:
    path = usb_bus.ROOT / _USBFS_LIMIT
    if not path.exists() or not usb_devices(TUNER_ID):
        return None
    if not 0 < (limit_mb := int(path.read_text())) <= USBFS_MB:
        return Finding("ok", "usbfs has room for the tuners' transfers.")
    return Finding(
        "problem",
        f"usbfs allows {limit_mb} MB of transfers, and five tuners need over {USBFS_MB}. Lift it:",
        (f"echo 0 | sudo tee /{_USBFS_LIMIT}",),
    )


def _open_tuners() -> int:
    """Count the tuners through librtlsdr, for systems that do not list their USB devices."""
    try:
        load_pyrtlsdr()
    except SrcnumError:
        return len(channel_serials([]))
    opened = Tuners()
    n_tuners = len(opened.each)
    opened.close()
    return n_tuners


def _shipped(name: str) -> str:
    return shlex.quote(str(SHIPPED / "udev" / name))
