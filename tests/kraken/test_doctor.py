import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from srcnum_hw.cli.main import cli
from srcnum_hw.devices.kraken import discovery
from srcnum_hw.devices.kraken.tuners import SERIALS
from srcnum_hw.devices.kraken.usb_bus import TUNER_ID
from srcnum_hw.doctor import servers
from srcnum_hw.doctor.usb import PLUTO_ID, PLUTO_RECOVERY_ID
from srcnum_hw.emulators.kraken.board import Board
from srcnum_hw.emulators.kraken.librtlsdr import fake_librtlsdr
from srcnum_hw.files import SHIPPED


@pytest.fixture(autouse=True)
def board(start):
    board = start("usb")
    board.on_bus = []
    return board


def doctor(*arguments):
    """The exit status, and the output on one line."""
    result = CliRunner().invoke(cli, ["doctor", *arguments], catch_exceptions=False)
    return result.exit_code, " ".join(result.stdout.split())


def test_having_no_radio_is_not_a_problem():
    status, text = doctor()
    assert (status, "No KrakenSDR is on USB" in text, "None runs" in text) == (0, True, True)


def test_a_healthy_kraken_and_pluto(plug):
    for serial in SERIALS:
        plug(TUNER_ID, serial)
    plug(PLUTO_ID)
    status, text = doctor()
    assert (status, "ok Kraken serials" in text, "ok USB permissions" in text) == (0, True, True)


@pytest.mark.parametrize(
    ("last", "status", "advice"),
    [
        ({"permitted": False}, 1, "udevadm control --reload"),
        ({"driver": "dvb_usb_rtl28xxu"}, 1, "modprobe -r"),
        ({"driver": "usbfs"}, 0, "Another program holds"),
        ({"serial": "1000"}, 1, "share a serial"),
        ({"serial": "\x1b[2J"}, 0, "1004 is missing"),
    ],
)
def test_what_can_be_wrong_with_a_tuner(last, status, advice, plug):
    for serial in SERIALS[:-1]:
        plug(TUNER_ID, serial)
    plug(TUNER_ID, **{"serial": SERIALS[-1]} | last)
    outcome, text = doctor()
    assert (outcome, advice in text) == (status, True)
    for pattern in map(Path, re.findall(r"sudo cp (\S+)", text)):
        assert list(pattern.parent.glob(pattern.name))


def test_what_can_be_wrong_with_a_pluto(plug):
    plug(PLUTO_ID, permitted=False)
    plug(PLUTO_RECOVERY_ID)
    status, text = doctor()
    assert (status, "plugdev" in text, "DFU" in text) == (1, True, True)


@pytest.mark.parametrize(("limit_mb", "verdict"), [(0, "ok"), (8, "problem"), (16, "ok")])
def test_usbfs_limit(limit_mb, verdict, plug, tmp_path):
    plug(TUNER_ID)
    (folder := tmp_path / "sys/module/usbcore/parameters").mkdir(parents=True)
    (folder / "usbfs_memory_mb").write_text(f"{limit_mb}\n")
    assert f"{verdict} USB memory" in doctor()[1]


def test_without_a_device_list_the_library_is_asked(board):
    board.on_bus, board.open_error = board.chips, -6
    assert "problem Kraken serials The KrakenSDR's tuners are busy" in doctor()[1]


def test_a_library_without_dithering(scene):
    with fake_librtlsdr(Board(scene()), lacking="rtlsdr_set_dithering"):
        status, text = doctor()
    assert (status, "rtlsdr_set_dithering" in text, "kraken-usb" in text) == (1, True, True)


@pytest.mark.parametrize("route", ["suite", "heimdall"])
def test_a_local_server_is_described_and_left_as_it_was(route, start, scene, monkeypatch):
    monkeypatch.setattr(servers, "_LISTEN_S", 60)
    emulator = start(route, scene(0), loop=1)
    monkeypatch.setattr(discovery, f"{route.upper()}_PORT", emulator.port)
    assert "sends 5 calibrated channels at 433.92 MHz" in doctor()[1]
    assert (emulator.commands, emulator.closing.is_set()) == ([], False)


def test_a_server_that_was_named_must_be_usable(start):
    status, text = doctor("--address", start("heimdall", data_port_open=False).address)
    assert (status, "out_data_iface_type = eth" in text) == (1, True)


@pytest.mark.parametrize("usb_id", [TUNER_ID, PLUTO_ID])
def test_the_udev_rules_cover_the_radios(usb_id):
    rules = "".join(path.read_text() for path in (SHIPPED / "udev").glob("*.rules"))
    assert 'ATTRS{{idVendor}}=="{}", ATTRS{{idProduct}}=="{}"'.format(*usb_id.split(":")) in rules
