import logging
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from srcnum_hw.calibration.model import wrap_deg
from srcnum_hw.cli.main import cli
from srcnum_hw.cli.wizard import bench
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Emitter, make_scene


@pytest.fixture(autouse=True)
def captured_log(monkeypatch):
    monkeypatch.setattr(logging.getLogger("srcnum_hw"), "propagate", True)


@pytest.fixture
def reference_scene():
    """Makes a scene with a noise source on every input. Keywords are impairments."""

    def make(*others, snr_db=20, n_channels=5, delays=None, seed=0, **flaws):
        source = Emitter("noise", bandwidth_hz=2.9e6, snr_db=snr_db, bearing_deg=None)
        impairments = Impairments(**{"noise_dbfs": -36} | flaws)
        scene = make_scene(
            source, *others, n_channels=n_channels, impairments=impairments, seed=seed
        )
        if delays is None:
            return scene
        return replace(scene, receiver=replace(scene.receiver, delay_samples=np.array(delays)))

    return make


@pytest.fixture
def worst_errors():
    """How far a calibration is from a receiver's truth, in samples, dB and degrees."""

    def worst(calibration, receiver):
        def miss(name):
            truth = getattr(receiver, name)
            return getattr(calibration, name) - (truth - truth[0])

        misses = [miss("delay_samples"), miss("gain_db"), wrap_deg(miss("phase_deg"))]
        return np.abs(misses).max(axis=1)

    return worst


@pytest.fixture
def calibrate(monkeypatch, tmp_path):
    """Runs the wizard in an empty folder, on shorter measurements, typing `answers`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bench, "_MOST_SAMPLES", 2**17)

    def run(*arguments, answers=()):
        typed = "".join(f"{answer}\n" for answer in answers)
        words = ["calibrate", *map(str, arguments)]
        return CliRunner().invoke(cli, words, input=typed, catch_exceptions=False)

    return run
