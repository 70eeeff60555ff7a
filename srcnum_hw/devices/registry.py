"""The table of drivers."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from srcnum_hw.errors import InputError
from srcnum_hw.units import parse_positive_hz

if TYPE_CHECKING:
    from srcnum_hw.devices.base import Device

# Each module has `create(settings) -> Device`, which returns a radio that is not yet connected.
DRIVERS = {
    "sim": "srcnum_hw.devices.sim",
    "kraken": "srcnum_hw.devices.kraken.discovery",
    "pluto": "srcnum_hw.devices.pluto.driver",
}


def open_device(
    device: str,
    *,
    address: str | None = None,
    freq: float | str | None = None,
    rate: float | str | None = None,
    gain: float | None = None,
    frame: int | None = None,
    scene: str | Path | None = None,
    array: str | None = None,
    seed: int | None = None,
) -> "Device":
    """Connect to a radio. Use the result in a `with` block and iterate over its frames.

    Args:
        device: "sim", "kraken" or "pluto".
        address: HOST[:PORT] of a Kraken server, "usb", or a Pluto's URI. Without it, only USB and
            this host are searched.
        freq, rate: Centre frequency and sample rate in Hz, or as text like "433.92M".
        gain: Receiver gain in dB.
        frame: Samples per channel in each frame.
        scene, array, seed: The simulated device's TOML file, antennas and random seed.
    """
    from srcnum_hw.devices.base import Settings

    if device not in DRIVERS:
        raise InputError(f"{device!r} is not a device. Use one of: {', '.join(DRIVERS)}.")
    settings = Settings(
        address=address,
        center_hz=None if freq is None else parse_positive_hz(freq),
        sample_rate_hz=None if rate is None else parse_positive_hz(rate),
        gain_db=gain,
        frame_samples=frame,
        scene=None if scene is None else str(scene),
        array=array,
        seed=seed,
    )
    radio: Device = import_module(DRIVERS[device]).create(settings)
    try:
        radio.connect()
    except BaseException:
        radio.close()
        raise
    return radio
