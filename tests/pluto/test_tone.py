import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from srcnum_hw import Counter
from srcnum_hw.calibration import store
from srcnum_hw.calibration.model import wrap_deg
from srcnum_hw.cli.main import cli
from srcnum_hw.cli.wizard import bench
from srcnum_hw.devices.pluto import driver
from srcnum_hw.errors import DeviceError
from srcnum_hw.simulation.scene import Emitter


@pytest.fixture(autouse=True)
def short_tones(monkeypatch):
    monkeypatch.setattr(driver, "_TONE_SAMPLES", 2**14)
    monkeypatch.setattr(bench, "_MOST_SAMPLES", 2**17)


def calibrate(emulator, *arguments, typed=None):
    radio = ["--device", "pluto", "--address", emulator.address, "--frame", "16384"]
    return CliRunner().invoke(cli, ["calibrate", *radio, *arguments], typed, catch_exceptions=False)


def test_the_cabled_tone_gives_delay_gain_and_phase(start, connect):
    emulator = start()
    assert calibrate(emulator, "--yes", "--transmit").exit_code == 0
    assert emulator.board.is_silent
    radio = connect(emulator)
    found, truth = store.find(radio, radio.read()), emulator.board.heard().receiver
    assert found.delay_samples[1] == pytest.approx(np.diff(truth.delay_samples)[0], abs=0.002)
    assert found.gain_db[1] == pytest.approx(np.diff(truth.gain_db)[0], abs=0.05)
    assert abs(wrap_deg(found.phase_deg[1] - np.diff(truth.phase_deg)[0])) < 0.3
    radio.close()
    radio = connect(emulator, gain=52)
    assert store.find(radio, radio.read()) is None


@pytest.mark.parametrize(("arguments", "typed"), [(["--yes"], None), ([], "\n" * 9)])
def test_it_never_transmits_by_default(start, arguments, typed):
    result = calibrate(emulator := start(), *arguments, typed=typed)
    assert result.exit_code == 1
    assert "30 dB attenuator" in result.stderr
    assert "--transmit" in result.stderr
    assert emulator.board.emissions == 0


def test_swapping_the_splitter_cancels_its_mismatch(start, monkeypatch):
    emulator = start()
    phases_deg = emulator.board.scene.receiver.phase_deg
    phases_deg[:] = [0, 6]  # All of it is the splitter's, and the chip adds 180 and 4 degrees.

    def swap(*_):
        phases_deg[:] = [6, 0]

    monkeypatch.setattr("srcnum_hw.cli.wizard.dialogue.Dialogue.wait", swap)
    assert calibrate(emulator, typed="\n\n1\ny\ny\nn\ny\n").exit_code == 0
    (path,) = store.folder().iterdir()
    assert store.load(path).phase_deg[1] == pytest.approx(-176, abs=0.3)


def test_a_noise_calibration_shows_two_transmitters_in_one_band(start, connect):
    emulator = start()
    assert calibrate(emulator, "--yes", "--noise-only").exit_code == 0
    assert emulator.board.emissions == 0
    pair = tuple(Emitter("qpsk", 200e3, bearing_deg=bearing_deg) for bearing_deg in (30, 320))
    emulator.board.scene = replace(emulator.board.scene, emitters=pair)
    frame = (radio := connect(emulator, frame=2**17)).read()
    assert Counter(calibration=store.find(radio, frame)).count(frame).count == 2


def test_an_fmcomms5_calibration_is_never_reused(start, connect, tmp_path):
    emulator = start(n_channels=4)
    result = calibrate(emulator, "--yes", "--transmit", "--output", str(tmp_path / "cal.json"))
    assert "only a check" in result.stderr
    assert "phases change" in store.load(tmp_path / "cal.json").mismatch(connect(emulator).read())


@pytest.mark.parametrize(("gain_db", "crossed"), [(20, False), (68, False), (40, True)])
def test_the_tone_is_found_and_levelled(start, connect, gain_db, crossed):
    (emulator := start()).board.crossed_ports = crossed
    radio = connect(emulator, gain=gain_db)
    with radio.reference():
        assert -18 < 10 * np.log10(radio.read().iq.var(axis=1).max()) < -8
    assert emulator.board.is_silent


def test_a_tone_that_never_arrives_is_refused_despite_a_signal_in_its_place(start, connect):
    (emulator := start(Emitter("qpsk", 62.5e3, 20e3, 25))).board.cabled = False
    with pytest.raises(DeviceError, match="absent"), connect(emulator).reference():
        pass
    assert emulator.board.is_silent


def test_a_dropped_link_is_reopened_to_silence_the_tone(start, connect):
    with connect(emulator := start()).reference():
        for connection in list(emulator._sockets):
            with suppress(OSError):  # The listener has no peer, and a buffer's link may be closing.
                connection.getpeername()
                connection.shutdown(socket.SHUT_RDWR)
    assert emulator.board.is_silent


def test_a_radio_lost_while_transmitting_is_reported(start, connect):
    radio = connect(emulator := start())
    with pytest.raises(DeviceError, match="still be transmitting"), radio.reference():
        emulator.close()


def test_sigterm_silences_the_tone(start):
    emulator = start()
    arguments = ["--device", "pluto", "--address", emulator.address, "--yes", "--transmit"]
    with subprocess.Popen([sys.executable, "-m", "srcnum_hw", "calibrate", *arguments]) as process:
        while not emulator.board.emissions and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert emulator.board.is_silent
