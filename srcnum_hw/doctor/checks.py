"""The table of checks."""

from collections.abc import Callable, Iterator

from srcnum_hw.doctor import libraries, servers, usb
from srcnum_hw.doctor.finding import Finding


def run_checks(address: str | None = None) -> Iterator[tuple[str, Finding]]:
    """Each check's name and result. One that does not apply to this computer is left out."""
    checks: dict[str, Callable[[], Finding | None]] = {
        "Kraken server": lambda: servers.kraken_server(address),
        "Kraken library": libraries.librtlsdr,
        "Kraken serials": usb.tuners,
        "DVB module": usb.dvb_module,
        "USB memory": usb.usbfs_memory,
        "USB permissions": usb.permissions,
        "Pluto library": libraries.libiio,
        "Pluto on USB": usb.pluto,
    }
    for name, check in checks.items():
        if (finding := check()) is not None:
            yield name, finding
