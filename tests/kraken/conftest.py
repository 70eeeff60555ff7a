import logging
import time
from contextlib import ExitStack
from itertools import count

import pytest

from srcnum_hw.devices.kraken import alignment, discovery, streams, usb, usb_bus
from srcnum_hw.devices.registry import open_device
from srcnum_hw.emulators.kraken.board import Board
from srcnum_hw.emulators.kraken.heimdall import HeimdallEmulator
from srcnum_hw.emulators.kraken.librtlsdr import fake_librtlsdr
from srcnum_hw.emulators.kraken.suite import SuiteEmulator
from srcnum_hw.simulation.scene import Emitter, make_scene

# The servers' waits are measured in samples, so a low rate makes them quick to simulate.
RATE_HZ = 250e3


@pytest.fixture(autouse=True)
def sealed_host(monkeypatch, tmp_path):
    """Replace the usual ports by ones that are held closed, and the USB bus by an empty one."""
    monkeypatch.setattr(usb_bus, "ROOT", tmp_path)
    monkeypatch.setattr(discovery, "_REOPEN_S", 0)
    monkeypatch.setattr(discovery, "_LISTEN_S", 0.02)
    monkeypatch.setattr(logging.getLogger("srcnum_hw"), "propagate", True)
    with ExitStack() as stack:
        for name in ("SUITE_PORT", "HEIMDALL_PORT"):
            ports = [stack.enter_context(held) for held in HeimdallEmulator(_scene())._bind(2)]
            monkeypatch.setattr(discovery, name, ports[0].getsockname()[1])
        yield


@pytest.fixture(autouse=True)
def few_samples(monkeypatch):
    """Shorten what the USB route reads, as every sample of it has to be simulated."""
    monkeypatch.setattr(alignment, "_SAMPLES", 65536)
    monkeypatch.setattr(usb, "_BLOCK_SAMPLES", 65536)
    monkeypatch.setattr(streams, "_TRANSFER_SAMPLES", 16384)
    monkeypatch.setattr(streams, "_BACKLOG_TRANSFERS", 6)


def _scene(n_emitters=2, n_channels=5, rate_hz=RATE_HZ):
    emitters = [
        Emitter("qpsk", 0.2 * rate_hz, rate_hz / 12, 18, bearing_deg)
        for bearing_deg in (40, 200, 290, 120)[:n_emitters]
    ]
    return make_scene(*emitters, n_channels=n_channels, sample_rate_hz=rate_hz, seed=3)


@pytest.fixture
def scene():
    """Makes a scene of emitters that share one band."""
    return _scene


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack):
    """Starts the emulator of a route. It keeps step with its client, not with the clock."""

    def start(route, scene=None, **options):
        scene, options = scene or _scene(), {"real_time": False} | options
        if route == "usb":
            board = Board(scene, **options)
            stack.enter_context(fake_librtlsdr(board))
            return board
        if route == "suite":
            return stack.enter_context(SuiteEmulator(scene, **options))
        return stack.enter_context(HeimdallEmulator(scene, **{"frame_samples": 65536} | options))

    return start


@pytest.fixture
def connect(stack):
    """Opens the driver on an emulator."""

    def connect(emulator, **options):
        address = getattr(emulator, "address", "usb")
        defaults = {"address": address, "rate": emulator.tuning.sample_rate_hz, "frame": 65536}
        return stack.enter_context(open_device("kraken", **defaults | options))

    return connect


@pytest.fixture
def eventually():
    """Waits for something that another thread brings about."""

    def eventually(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return eventually


@pytest.fixture
def plug(tmp_path):
    """Puts a device on the pretend USB bus."""
    numbers = count(2)

    def plug(usb_id, serial="x", driver=None, permitted=True):
        number = next(numbers)
        folder = tmp_path / "sys/bus/usb/devices" / f"1-{number}"
        (interface := folder / f"1-{number}:1.0").mkdir(parents=True)
        attributes = dict(zip(["idVendor", "idProduct"], usb_id.split(":"), strict=True))
        for name, value in (attributes | {"serial": serial, "busnum": 1, "devnum": number}).items():
            (folder / name).write_text(f"{value}\n")
        if driver:
            (tmp_path / driver).touch()
            (interface / "driver").symlink_to(tmp_path / driver)
        # Root may open any file that exists, so a forbidden one is left out.
        if permitted:
            (tmp_path / "dev/bus/usb/001").mkdir(parents=True, exist_ok=True)
            (tmp_path / f"dev/bus/usb/001/{number:03}").touch()

    return plug
