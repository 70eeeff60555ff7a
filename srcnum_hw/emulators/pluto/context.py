"""The devices, channels and attributes of an AD936x board, with their values at boot."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

PHYS = ("ad9361-phy", "ad9361-phy-B")
GENERATORS = ("cf-ad9361-dds-core-lpc", "cf-ad9361-dds-core-B")

_DOCTYPE = """<?xml version="1.0" encoding="utf-8"?><!DOCTYPE context [
<!ELEMENT context (device | context-attribute)*>
<!ELEMENT context-attribute EMPTY>
<!ELEMENT device (channel | attribute | debug-attribute)*>
<!ELEMENT channel (scan-element?, attribute*)>
<!ELEMENT attribute EMPTY>
<!ELEMENT debug-attribute EMPTY>
<!ELEMENT scan-element EMPTY>
<!ATTLIST context name CDATA #REQUIRED description CDATA #IMPLIED>
<!ATTLIST context-attribute name CDATA #REQUIRED value CDATA #REQUIRED>
<!ATTLIST device id CDATA #REQUIRED name CDATA #IMPLIED>
<!ATTLIST channel id CDATA #REQUIRED type (input|output) #REQUIRED name CDATA #IMPLIED>
<!ATTLIST scan-element index CDATA #REQUIRED format CDATA #REQUIRED>
<!ATTLIST attribute name CDATA #REQUIRED>
<!ATTLIST debug-attribute name CDATA #REQUIRED>
]>"""
_CHIP = {
    "calib_mode": "auto",
    "ensm_mode": "fdd",
    "filter_fir_config": "FIR Rx: 0,0 Tx: 0,0",
    "multichip_sync": "0",
    "tx_path_rates": "BBPLL:983040002 DAC:122880000 T2:122880000 T1:61440000 TF:30720000 "
    "TXSAMP:30720000",
}
_RECEIVER = {
    "gain_control_mode": "slow_attack",
    "hardwaregain": "71.000000 dB",
    "hardwaregain_available": "[-3 1 71]",
}
_BOTH_RECEIVERS = {
    "rf_bandwidth": "18000000",
    "sampling_frequency": "30720000",
    "sampling_frequency_available": "[520833 1 30720000]",
    "quadrature_tracking_en": "1",
}
_OSCILLATOR = {"frequency_available": "[70000000 1 6000000000]", "powerdown": "0"}
_TONE = {"raw": "1", "scale": "0.000000", "frequency": "9279985", "phase": "0"}


class Key(NamedTuple):
    """Where an attribute is. `place` is "", "DEBUG", "INPUT id" or "OUTPUT id", as iiod has it."""

    device: str
    place: str
    name: str


def boot_values(n_receivers: int, center_hz: float) -> dict[Key, str]:
    """Every attribute of a board with 1, 2 or 4 receivers: AGC on, and the transmitter too."""
    return {
        Key(device, place, name): value
        for device, place, attributes in _places(n_receivers, center_hz)
        for name, value in attributes.items()
    }


def converter_name(n_receivers: int) -> str:
    """The device that streams samples."""
    return "cf-ad9361-A" if n_receivers == 4 else "cf-ad9361-lpc"


def describe(values: dict[Key, str], serial: str) -> tuple[bytes, dict[str, str]]:
    """The XML that libiio asks for first, and the name behind each device id in it."""
    root = Element("context", name="network", description="srcnum-hw emulator")
    SubElement(root, "context-attribute", name="hw_model", value="Analog Devices PlutoSDR Rev.C")
    SubElement(root, "context-attribute", name="hw_serial", value=serial)
    names = dict.fromkeys(key.device for key in values)
    ids = {f"iio:device{index}": name for index, name in enumerate(names)}
    owners = {
        (name, ""): SubElement(root, "device", id=id_, name=name) for id_, name in ids.items()
    }
    for device, place, name in values:
        if place == "DEBUG":
            SubElement(owners[device, ""], "debug-attribute", name=name)
            continue
        if (device, place) not in owners:
            owners[device, place] = _channel(owners[device, ""], device, place)
        SubElement(owners[device, place], "attribute", name=name)
    return _DOCTYPE.encode() + tostring(root), ids


def _channel(parent: Element, device: str, place: str) -> Element:
    direction, id_ = place.lower().split()
    channel = SubElement(parent, "channel", id=id_, type=direction)
    if id_.startswith("altvoltage"):
        tones = [f"TX{port}_{part}_F{n}" for port, part, n in product("12", "IQ", "12")]
        channel.set("name", (["RX_LO", "TX_LO"] if device in PHYS else tones)[int(id_[-1])])
    elif device not in PHYS:
        bits = 12 if direction == "input" else 16
        SubElement(channel, "scan-element", index=id_[-1], format=f"le:S{bits}/16>>0")
    return channel


def _places(n_receivers: int, center_hz: float) -> Iterator[tuple[str, str, dict[str, str]]]:
    per_chip = min(n_receivers, 2)
    for phy, generator in list(zip(PHYS, GENERATORS, strict=True))[: n_receivers // per_chip]:
        yield phy, "", _CHIP
        yield phy, "DEBUG", {"direct_reg_access": "0x0", "adi,rx1-rx2-phase-inversion-enable": "0"}
        yield phy, "INPUT out", {"voltage_filter_fir_en": "0"}
        yield phy, "INPUT voltage0", _BOTH_RECEIVERS
        yield phy, "OUTPUT altvoltage0", _OSCILLATOR | {"frequency": f"{center_hz:.0f}"}
        yield phy, "OUTPUT altvoltage1", _OSCILLATOR | {"frequency": "2450000000"}
        for port in range(per_chip):
            yield phy, f"INPUT voltage{port}", _RECEIVER
            yield phy, f"OUTPUT voltage{port}", {"hardwaregain": "-10.000000 dB"}
        for index in range(2 * per_chip):
            yield generator, f"OUTPUT voltage{index}", {"calibscale": "1.000000"}
        for index in range(4 * per_chip):
            yield generator, f"OUTPUT altvoltage{index}", _TONE
    yield converter_name(n_receivers), "DEBUG", {"direct_reg_access": "0x0"}
    for index in range(2 * n_receivers):
        yield converter_name(n_receivers), f"INPUT voltage{index}", {"calibscale": "1.000000"}
