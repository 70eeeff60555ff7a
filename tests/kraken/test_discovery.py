import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from srcnum_hw import open_device
from srcnum_hw.cli.main import cli
from srcnum_hw.devices.kraken import discovery, usb_bus
from srcnum_hw.emulators.server import Emulator
from srcnum_hw.errors import DeviceError, InputError


@pytest.mark.parametrize(
    ("running", "found"),
    [(["suite", "heimdall"], "krakensdr_suite"), (["heimdall"], "Heimdall"), ([], "USB")],
)
def test_routes_are_tried_in_order(running, found, start, monkeypatch):
    start("usb")
    for route in running:
        monkeypatch.setattr(discovery, f"{route.upper()}_PORT", start(route).port)
    with open_device("kraken") as radio:
        assert found in radio.name


def test_with_nothing_there_each_route_is_accounted_for(start):
    start("usb").on_bus.clear()
    with pytest.raises(DeviceError, match=r"(?s)Nothing answers.*Nothing answers.*USB.*doctor"):
        open_device("kraken")


def test_an_address_never_falls_back_on_usb(start):
    start("usb")
    with pytest.raises(DeviceError, match="check --address"):
        open_device("kraken", address="127.0.0.1")


def test_a_lost_server_is_waited_for_and_its_tuners_are_left_alone(start, monkeypatch):
    board, first = start("usb"), start("heimdall")
    monkeypatch.setattr(discovery, "HEIMDALL_PORT", first.port)
    with open_device("kraken") as radio:
        first.close()
        threading.Timer(0.5, start, ["heimdall"], {"port": first.port}).start()
        assert next(frame for frame in radio if "gap" in frame.flags).phase_aligned
    assert board.noise_switchings == 0


def test_heimdall_in_shmem_mode_is_told_apart(start):
    emulator = start("heimdall", data_port_open=False)
    with pytest.raises(DeviceError, match="out_data_iface_type = eth"):
        open_device("kraken", address=emulator.address)
    assert not emulator.jammed


def test_another_kind_of_server_is_named_as_such(scene):
    class WebServer(Emulator):
        def handlers(self):
            return [lambda connection: connection.sendall(b"HTTP/1.0 400 Bad request\r\n\r\n")]

    with WebServer(scene()) as other, pytest.raises(DeviceError, match="the data port"):
        open_device("kraken", address=other.address)


def test_a_wideband_kraken_is_not_driven_on_usb(start, plug):
    start("usb")
    plug(usb_bus.WIDEBAND_ID)
    with pytest.raises(DeviceError, match="--wideband"):
        open_device("kraken", address="usb")


@pytest.mark.parametrize(
    ("address", "parts"),
    [("pi.local", ("pi.local", None)), (" pi:5000 ", ("pi", 5000)), ("[::1]:81", ("::1", 81))],
)
def test_addresses(address, parts):
    assert discovery.parse_address(address) == parts


@pytest.mark.parametrize("address", ["", ":5000", "pi:port", "pi:70000", "http://pi:8070/", "[::1"])
def test_what_is_not_an_address(address):
    with pytest.raises(InputError, match="HOST:DATA_PORT"):
        discovery.parse_address(address)


def test_emulate_serves_a_scene_at_the_address_that_it_prints(tmp_path):
    (tmp_path / "scene.toml").write_text('channels = 3\ncenter_hz = "145M"\n')
    command = [sys.executable, "-m", "srcnum_hw", "emulate", "kraken", "--port", "0"]
    command += ["--scene", tmp_path / "scene.toml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            assert address.startswith("127.0.0.1:")
            with open_device("kraken", address=address, frame=4096) as radio:
                frame = radio.read()
        finally:
            process.terminate()
    assert (frame.n_channels, frame.center_hz, process.returncode) == (3, 145e6, 130)


@pytest.mark.parametrize("kind", ["suite", "heimdall", "pluto"])
def test_emulate_names_a_port_that_is_taken(kind, start):
    result = CliRunner().invoke(cli, ["emulate", kind, "--port", str(start("suite").port)])
    assert (result.exit_code, "Choose another --port" in result.stderr) == (1, True)
