import os
from contextlib import ExitStack

import pytest

from srcnum_hw import open_device
from srcnum_hw.devices.pluto.diagnosis import library_problem
from srcnum_hw.emulators.pluto.server import PlutoEmulator
from srcnum_hw.simulation.scene import make_scene


@pytest.fixture
def stack():
    if problem := library_problem():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack):
    """Starts an emulator on a free loopback port."""

    def start(*emitters, n_channels=2, **options):
        scene = make_scene(*emitters, n_channels=n_channels, center_hz=915e6, sample_rate_hz=1e6)
        return stack.enter_context(PlutoEmulator(scene, **options))

    return start


@pytest.fixture
def connect(stack):
    """Opens the driver, through the real pyadi-iio and libiio, on an emulator."""

    def connect(emulator, **options):
        defaults = {"address": f"ip:{emulator.address}", "frame": 32768}
        return stack.enter_context(open_device("pluto", **defaults | options))

    return connect
