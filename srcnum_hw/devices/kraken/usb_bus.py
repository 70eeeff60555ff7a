"""What Linux says is plugged in. It needs no library and no permission, and opens no device."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

TUNER_ID = "0bda:2838"
WIDEBAND_ID = "10c4:eac9"
ROOT = Path("/")


@dataclass(frozen=True)
class UsbDevice:
    """One USB device.

    Attributes:
        usb_id: VENDOR:PRODUCT in hexadecimal.
        node: The file that a program must be allowed to read and write.
        driver: What holds its first interface: a kernel module, "usbfs" for a program, or None.
    """

    usb_id: str
    serial: str | None
    node: Path
    driver: str | None


def usb_devices(usb_id: str) -> list[UsbDevice]:
    """The devices with that id, in order of serial. Other systems than Linux show none."""
    devices = []
    for path in ROOT.glob("sys/bus/usb/devices/*/idVendor"):
        # A device may be unplugged while it is being read.
        with suppress(OSError):
            devices.append(_read(path.parent))
    matches = [device for device in devices if device.usb_id == usb_id]
    return sorted(matches, key=lambda device: device.serial or "")


def _read(folder: Path) -> UsbDevice:
    def attribute(name: str) -> str:
        return (folder / name).read_text(errors="replace").strip()

    driver = folder / f"{folder.name}:1.0" / "driver"
    return UsbDevice(
        f"{attribute('idVendor')}:{attribute('idProduct')}",
        attribute("serial") if (folder / "serial").exists() else None,
        ROOT / "dev/bus/usb" / attribute("busnum").zfill(3) / attribute("devnum").zfill(3),
        driver.resolve().name if driver.exists() else None,
    )
