import ctypes
import sys
import time
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from srcnum_hw.counting.counter import Counter
from srcnum_hw.devices.kraken import alignment, library, streams, usb
from srcnum_hw.emulators.kraken.board import Board
from srcnum_hw.emulators.kraken.librtlsdr import fake_librtlsdr
from srcnum_hw.errors import DeviceError, InputError
from srcnum_hw.sample_format import RTL_BYTES

CALIBRATION_SAMPLES = alignment._SAMPLES


def is_left_clean(board):
    return not board.tuning.noise_on and not any(chip.is_open for chip in board.chips)


def test_frames_carry_raw_bytes_and_the_true_errors(start, connect, scene, monkeypatch):
    monkeypatch.setattr(alignment, "_SAMPLES", CALIBRATION_SAMPLES)
    monkeypatch.setattr(alignment, "SETTLE_S", 0.03)
    monkeypatch.setattr(streams, "_BACKLOG_TRANSFERS", 24)
    board = start("usb", scene(1, rate_hz=2.4e6))
    board.chips[3].offset = board.chips[0].offset + 65536
    with connect(board, rate=None, frame=None) as radio:
        frame = radio.read()
        assert not board.tuning.noise_on
        assert not any(chip.drifts or chip.automatic_gain for chip in board.chips)
    truth, measured = board.tuning.receiver, frame.calibration
    assert (frame.n_samples, frame.sample_format) == (262144, RTL_BYTES)
    assert np.array_equal(RTL_BYTES.decode(RTL_BYTES.encode(frame.iq)), frame.iq)
    assert not measured.whole_delays.any()
    delay_error = measured.delay_samples - truth.delay_samples + truth.delay_samples[0]
    assert np.abs(delay_error - np.rint(delay_error)).max() < 0.005
    assert np.abs(measured.gain_db - truth.gain_db + truth.gain_db[0]).max() < 0.1
    turn = np.exp(1j * np.radians(measured.phase_deg - truth.phase_deg + truth.phase_deg[0]))
    assert np.abs(np.angle(turn, deg=True)).max() < 0.5
    assert is_left_clean(board)


@pytest.mark.parametrize(("channel", "n_samples"), [(0, 1), (4, 16384)])
def test_notices_and_repairs_a_slip(channel, n_samples, start, connect, caplog):
    board = start("usb")
    with connect(board) as radio:
        frames = [radio.read()]
        board.slip(channel, n_samples)
        while f"slipped by {n_samples} samples" not in caplog.text:
            frames.append(radio.read())
            assert len(frames) < 30
        frames += islice(radio, 2)
    assert {Counter().count(frame).count for frame in frames} == {2}
    assert any("gap" in frame.flags for frame in frames)


def test_the_periodic_check_finds_a_slip_in_an_empty_span(
    start, connect, scene, monkeypatch, caplog
):
    monkeypatch.setattr(usb, "_CHECK_EVERY_S", 1.0)
    board = start("usb", scene(0))
    with connect(board) as radio:
        radio.read()
        board.slip(1, 500)
        assert any("slipped by 500" in caplog.text for _ in islice(radio, 30))


def test_checks_the_tuners_after_they_ran_out_of_transfers(start, connect, scene, monkeypatch):
    monkeypatch.setattr(streams, "_N_TRANSFERS", 3)
    board = start("usb", scene(0), loop=4)
    with connect(board) as radio:
        radio.read()
        with board._moved:
            time.sleep(0.25)
        assert any(board.noise_switchings > 1 for _ in islice(radio, 30))


def test_false_alarms_grow_rarer(start, connect, monkeypatch):
    monkeypatch.setattr(usb.Look, "slipped", lambda self: [1])
    board = start("usb", loop=4)
    with connect(board) as radio:
        frames = list(islice(radio, 12))
    assert sum("gap" in frame.flags for frame in frames) < 5


@pytest.mark.parametrize("gain_db", [49.6, 0.0])
def test_calibrates_at_another_gain_if_the_source_clips_or_is_faint(
    gain_db, start, connect, scene, caplog
):
    board = start("usb", scene(0), loop=4)
    with connect(board, gain=gain_db) as radio:
        frame = radio.read()
        assert frame.calibration is not None
        assert frame.gain_db == board.tuning.gain_db == gain_db
    assert "does not suit this gain" in caplog.text


def test_a_weak_source_still_aligns_for_counting(start, connect, caplog):
    board = start("usb")
    board.change(noise_db=3)
    with connect(board) as radio:
        frame = radio.read()
    assert (frame.calibration, Counter().count(frame).count) == (None, 2)
    assert "no bearings" in caplog.text


@pytest.mark.parametrize(("on", "message"), [(False, "does not reach"), (True, "not switch off")])
def test_a_failed_gpio_write_is_seen_in_the_samples(on, message, start, connect, monkeypatch):
    monkeypatch.setattr(alignment, "_ATTEMPTS", 2)
    board = start("usb", loop=4)
    board.switch_noise(on)
    board.gpio_stuck = True
    with pytest.raises(DeviceError, match=message):
        connect(board).read()


def test_closing_in_mid_calibration_switches_the_noise_off(start, connect, eventually):
    board = start("usb", real_time=True)
    with connect(board):
        eventually(lambda: board.tuning.noise_on)
    assert is_left_clean(board)


def test_a_setter_that_fails_while_streaming_does_not_hang(start, connect, eventually):
    board = start("usb", loop=4)
    board.change(noise_db=30)
    switch = board.switch_noise
    board.switch_noise = lambda on: (setattr(board, "gain_fails", True), switch(on))
    with pytest.raises(DeviceError, match="tuner failed"), connect(board) as radio:
        radio.read()
    assert is_left_clean(board)


def test_reference_gives_the_noise_source_and_ends_on_any_exit(start, connect, scene):
    board = start("usb", scene(0), loop=4)
    radio = connect(board)
    quiet = radio.read().iq.std()

    def interrupted():
        with radio.reference():
            assert radio.read().iq.std() > 3 * quiet
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert not board.tuning.noise_on
    assert radio.read().iq.std() < 1.1 * quiet


@pytest.mark.parametrize(("n_emitters", "has_phase"), [(0, True), (2, False)])
def test_kerberos_trusts_phases_only_with_quiet_antennas(
    n_emitters, has_phase, start, connect, scene, monkeypatch
):
    monkeypatch.setattr(usb, "_CHECK_EVERY_S", 0.1)
    board = start("usb", scene(n_emitters, n_channels=4))
    with connect(board) as radio:
        *_, frame = islice(radio, 3)
    assert (radio.name, frame.n_channels) == ("KerberosSDR (USB)", 4)
    assert (frame.calibration is not None) == has_phase
    assert (Counter().count(frame).count, board.noise_switchings) == (n_emitters, 1)


def test_reaches_the_top_of_the_range_in_two_steps(start, connect):
    assert connect(start("usb", loop=4), freq="1700M").read().center_hz == 1700e6


@pytest.mark.parametrize("options", [{"freq": "2.4G"}, {"rate": "500k"}, {"rate": "3.2M"}])
def test_refuses_what_the_tuners_cannot_do(options, start, connect):
    board = start("usb")
    with pytest.raises(InputError, match="Give --"), connect(board, **options) as radio:
        radio.read()
    assert is_left_clean(board)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda board: board.on_bus.clear(), "No KrakenSDR is on USB"),
        (lambda board: board.on_bus.remove(board.chips[2]), "tuner 1002 is missing"),
        (lambda board: setattr(board.chips[1], "serial", "1000"), "share a serial"),
        (lambda board: [setattr(chip, "serial", "00000001") for chip in board.chips], "rtl_eeprom"),
        (lambda board: setattr(board, "open_error", -3), "udev rules"),
        (lambda board: setattr(board.chips[3], "is_open", True), "busy"),
    ],
)
def test_names_why_the_tuners_cannot_be_opened(spoil, message, start, connect):
    board = start("usb")
    spoil(board)
    with pytest.raises(DeviceError, match=message):
        connect(board)
    assert not any(chip.is_open for chip in board.chips[:3])


def test_names_a_library_that_cannot_turn_dithering_off(scene, connect):
    board = Board(scene())
    with (
        fake_librtlsdr(board, lacking="rtlsdr_set_dithering"),
        pytest.raises(DeviceError, match=r"rtlsdr_set_dithering.*kraken-usb"),
    ):
        connect(board)


def test_prefers_the_vendors_fork_to_pyrtlsdrlib(start, monkeypatch):
    start("usb")
    fork = SimpleNamespace(**vars(sys.modules["rtlsdr"].librtlsdr))
    fork.rtlsdr_set_sample_freq_correction_f = print
    for name in [name for name in sys.modules if "rtlsdr" in name.split(".")[0]]:
        del sys.modules[name]
    monkeypatch.setattr(ctypes, "CDLL", lambda name: fork if name == "librtlsdr.so" else object())
    assert library.load_pyrtlsdr().librtlsdr is fork
