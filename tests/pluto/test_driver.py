import errno
import gc
import time
from dataclasses import replace

import numpy as np
import pytest

from srcnum_hw import Counter, open_device
from srcnum_hw.devices.pluto import board, diagnosis
from srcnum_hw.emulators.pluto.context import PHYS, Key
from srcnum_hw.errors import DeviceError, InputError
from srcnum_hw.simulation.scene import Emitter

EMITTERS = [
    Emitter("qpsk", offset_hz, 60e3, 18, bearing_deg)
    for offset_hz, bearing_deg in [(-300e3, 20), (120e3, 310), (330e3, 60)]
]


def switch_on(emulator, emitters):
    with emulator.changing() as emulated:
        emulated.scene = replace(emulated.scene, emitters=tuple(emitters))


def test_counts_0_to_3_emitters_in_separate_bands(start, connect):
    radio = connect(emulator := start(), frame=2**17)
    for n_emitters in range(4):
        switch_on(emulator, EMITTERS[:n_emitters])
        radio.discard_stale()
        assert Counter().count(radio.read()).count == n_emitters


def test_the_radio_is_set_up_as_asked(start, connect):
    emulator = start()
    frame = connect(emulator, freq="2437M", rate="2.4M", gain=35.2, address=emulator.address).read()
    assert (frame.center_hz, frame.sample_rate_hz, frame.gain_db) == (2437e6, 2.4e6, 35)
    assert emulator.board.number("INPUT voltage0", "rf_bandwidth") == 2.4e6
    assert emulator.board.number("INPUT voltage1", "hardwaregain") == 35
    assert emulator.board.number("INPUT voltage0", "quadrature_tracking_en") == 1
    stored = frame.sample_format.encode(frame.iq)
    assert stored.dtype == np.int16
    assert np.array_equal(stored.astype(np.float32).view(np.complex64) / 2048, frame.iq)


@pytest.mark.parametrize("frame_samples", [20, 600_000])
def test_frames_of_any_size_follow_on(start, connect, frame_samples):
    radio = connect(start(), frame=frame_samples)
    frames = [radio.read() for _ in range(2 if frame_samples < 1000 else 1)]
    assert frames[-1].iq.shape == (2, frame_samples)
    assert frames[-1].time_s == pytest.approx(20e-6 * (len(frames) - 1), abs=1e-7)


@pytest.mark.parametrize("n_channels", [2, 4])
def test_nothing_is_ever_transmitted(start, connect, n_channels):
    emulator = start(n_channels=n_channels)
    assert not emulator.board.is_silent
    radio = connect(emulator, freq="2450.2M")
    assert emulator.board.is_silent
    assert radio.read().n_channels == n_channels
    radio.close()
    assert emulator.board.is_silent
    assert emulator.board.emissions == 0
    assert emulator.board.values[Key(PHYS[0], "", "calib_mode")] == "auto"


def test_an_fmcomms5_has_both_chips_set_and_aligned(start, connect):
    radio = connect(emulator := start(n_channels=4), freq="2.4G", gain=30)
    assert not radio.keeps_phase
    assert np.abs(emulator.board.heard().receiver.delay_samples).max() < 0.5
    for phy in PHYS:
        assert emulator.board.number("OUTPUT altvoltage0", "frequency", phy) == 2.4e9 - 1
        assert emulator.board.number("INPUT voltage1", "hardwaregain", phy) == 30
        assert emulator.board.number("INPUT voltage0", "quadrature_tracking_en", phy) == 0
        assert emulator.board.values[Key(phy, "", "ensm_mode")] == "fdd"


def test_one_channel_firmware_gets_the_steps(start, connect):
    with pytest.raises(DeviceError, match=r"(?s)attr_val ad9361.*fw_setenv mode 2r2t.*ad9364"):
        connect(start(one_receiver=True))


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"freq": "10M"}, "70 MHz to 6 GHz"),
        ({"rate": "250k"}, "521k"),
        ({"rate": "50M"}, "30.72M"),
        ({"gain": 79}, "-3 dB to 71 dB"),
    ],
)
def test_refused_values_are_explained(start, connect, options, text):
    with pytest.raises(DeviceError, match=text):
        connect(emulator := start(), **options)
    assert emulator.board.is_silent


def test_stale_buffers_are_discarded_and_their_overflow_is_a_gap(start, connect):
    radio = connect(emulator := start())
    quiet = radio.read().iq.var()
    time.sleep(0.2)
    switch_on(emulator, EMITTERS)
    stale = radio.read()
    assert stale.iq.var() < 2 * quiet
    assert "gap" in stale.flags
    radio.discard_stale()
    assert radio.read().iq.var() > 5 * quiet


def test_loss_shows_by_the_clock_when_the_flag_cannot_be_read(start, connect):
    emulator = start()
    del emulator.board.values[Key("cf-ad9361-lpc", "DEBUG", "direct_reg_access")]
    radio = connect(emulator, frame=16384)
    radio.read()
    time.sleep(0.7)
    late = radio.read()
    assert "gap" in late.flags
    assert late.time_s > 0.5


def test_a_huge_dc_offset_is_calibrated_away(start, connect):
    (emulator := start()).board.stuck_dc = True
    assert np.abs(connect(emulator).read().iq.mean(axis=1)).max() < 0.01


def test_a_phase_inversion_left_by_another_program_changes_the_identity(start, connect):
    plain = connect(emulator := start()).identity
    emulator.board.write(Key(PHYS[0], "DEBUG", "adi,rx1-rx2-phase-inversion-enable"), "1")
    assert connect(emulator).identity != plain == "pluto-emulated0"


def test_a_radio_in_use_says_so(start, connect):
    connect(emulator := start()).read()
    with pytest.raises(DeviceError, match="other program"):
        connect(emulator).read()


@pytest.mark.parametrize("fault", ["disconnect", "garbage", "stall"])
def test_recovers_without_passing_on_a_bad_frame(start, connect, monkeypatch, fault):
    if fault == "stall":
        monkeypatch.setattr(board, "_TIMEOUT_MS", 700)
    frames = iter(radio := connect(emulator := start(EMITTERS[0])))
    power = next(frames).iq.var()
    emulator.inject(fault)
    frame = next(frames)
    gc.collect()  # Crashes the process if a buffer has outlived its context.
    assert "gap" in frame.flags
    assert frame.iq.var() == pytest.approx(power, rel=0.2)
    assert radio.status is None


def test_a_missing_radio_is_one_message(start, connect):
    (emulator := start()).close()
    with pytest.raises(DeviceError, match=r"Cannot open a Pluto at ip:127\.0\.0\.1.*--address"):
        connect(emulator)


@pytest.mark.parametrize(("code", "text"), [(errno.ENXIO, "middle socket"), (errno.EACCES, "udev")])
def test_without_an_address_only_usb_is_tried(stack, monkeypatch, code, text):
    asked = []

    def refuse(uri):
        asked.append(uri)
        raise OSError(code, "refused")

    monkeypatch.setattr("iio.Context", refuse)
    monkeypatch.setattr("iio.scan_contexts", lambda: asked.append("scan"))
    with pytest.raises(DeviceError, match=text):
        open_device("pluto")
    assert asked == ["usb:"]


def test_addresses_become_uris_that_search_nothing():
    uris = [board.to_uri(text) for text in [" radio.test:4000 ", "ip:radio.test", "usb:1.4.5"]]
    assert uris == ["ip:radio.test:4000", "ip:radio.test", "usb:1.4.5"]
    for text in ["", "ip:", "plütö"]:
        with pytest.raises(InputError):
            board.to_uri(text)


@pytest.mark.parametrize(
    ("error", "binding", "library", "remedy"),
    [
        (ModuleNotFoundError(name="adi"), "0.25", None, ".[pluto]"),
        (AttributeError("undefined symbol"), "0.25", None, "is not installed. Run: sudo apt"),
        (AttributeError("undefined symbol"), "0.25", "libiio.so.1", "cannot use libiio.so.1"),
        (FileNotFoundError("1.x required"), "1.0", "libiio.so.0", "pylibiio>=0.25,<1"),
    ],
)
def test_each_library_trap_has_its_remedy(monkeypatch, error, binding, library, remedy):
    def fail(_):
        raise error

    monkeypatch.setattr(diagnosis, "import_module", fail)
    monkeypatch.setattr(diagnosis, "_binding_version", lambda: binding)
    monkeypatch.setattr(diagnosis, "find_library", lambda _: library)
    assert remedy in diagnosis.library_problem()


def test_pyadi_iio_alone_can_stream_from_the_emulator(start):
    import adi

    sdr = adi.ad9361(uri=f"ip:{start().address}")
    try:
        first, second = sdr.rx()
    finally:
        sdr.rx_destroy_buffer()
    assert first.shape == second.shape == (1024,)
    assert first.std() > 1
