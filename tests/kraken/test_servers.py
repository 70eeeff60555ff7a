"""What holds for both servers, and what is particular to krakensdr_suite."""

from itertools import islice

import numpy as np
import pytest

from srcnum_hw.counting.counter import Counter
from srcnum_hw.devices.acquisition import Acquisition
from srcnum_hw.devices.kraken import link
from srcnum_hw.devices.kraken.suite_format import MANUAL_CALIBRATION, STALE, SUITE_BYTES
from srcnum_hw.errors import DeviceError

both = pytest.mark.parametrize("route", ["suite", "heimdall"])


@both
def test_a_periodic_check_is_never_counted(route, start, connect, scene):
    emulator = start(route, scene(0))
    with connect(emulator, frame=16384) as radio:
        frames = [radio.read()]
        emulator.check()
        while emulator.check_due.is_set() or "gap" not in frames[-1].flags:
            frames.append(radio.read())
        frames += islice(radio, 8)
    levels = [frame.iq.std() for frame in frames]
    assert max(levels) < 1.1 * min(levels)


@both
def test_a_slipped_tuner_is_left_out_until_the_server_mends_it(route, start, connect):
    emulator = start(route)
    with connect(emulator) as radio:
        emulator.slip(2, 3000)
        slipped = next(frame for frame in islice(radio, 100) if frame.slipped_channels)
        assert slipped.slipped_channels == [2]
        assert Counter().count(slipped).count == 2
        emulator.check()
        frame = next(frame for frame in islice(radio, 100) if not frame.slipped_channels)
    assert Counter().count(frame).count == 2


@both
def test_discard_stale_skips_what_was_waiting(route, start, connect, scene):
    emulator = start(route, scene(0), loop=1)
    with connect(emulator, frame=4096) as radio:
        radio.read()
        emulator.change(gain_db=0)
        radio.discard_stale()
        frame = radio.read()
    assert (frame.gain_db, "gap" in frame.flags) == (0, True)


@both
def test_the_noise_source_cannot_be_switched(route, start, connect):
    with pytest.raises(DeviceError, match="beacon"):
        connect(start(route)).reference()


def test_suite_bytes_come_through_unchanged(start, connect, scene):
    with connect(start("suite", scene(0, rate_hz=2.4e6), loop=1), rate=None, frame=None) as radio:
        frame = radio.read()
    assert (frame.n_samples, frame.sample_rate_hz) == (262144, 2.4e6)
    assert frame.sample_format == SUITE_BYTES
    assert np.array_equal(SUITE_BYTES.decode(SUITE_BYTES.encode(frame.iq)), frame.iq)


def test_suite_is_not_retuned_by_a_kilohertz_or_less(start, connect):
    emulator = start("suite")
    assert connect(emulator, freq=433.9205e6, gain=25.4).read().center_hz == 433.92e6
    assert emulator.commands == []


def test_suite_is_followed_when_another_program_retunes_it(start, connect):
    emulator = start("suite", loop=1)
    with connect(emulator) as radio:
        radio.read()
        emulator.change(center_hz=1090.1e6)
        frame = next(frame for frame in islice(radio, 500) if frame.center_hz != 433.92e6)
    assert (frame.center_hz, "gap" in frame.flags) == (1090.1e6, True)


def test_suite_refusal_is_passed_on(start, connect):
    with pytest.raises(DeviceError, match="refused the tuning: frequency out of range"):
        connect(start("suite"), freq="5G").read()


def test_suite_rate_is_checked_against_its_status_lines(start, connect):
    with pytest.raises(DeviceError, match="samples at 250 kHz"):
        connect(start("suite"), rate="1M").read()


def test_a_kerberos_suite_is_retuned_and_then_waited_for(start, connect, eventually):
    emulator = start("suite", loop=1)
    emulator.state_flags = MANUAL_CALIBRATION | STALE
    radio = connect(emulator, freq="145M")
    with Acquisition(radio) as frames:
        eventually(lambda: "stale calibration" in (radio.status or "") and emulator.commands)
        emulator.state_flags = MANUAL_CALIBRATION
        assert next(iter(frames)).center_hz == 145e6


def test_suite_is_reconnected_after_this_program_was_held_up(start, connect, monkeypatch):
    radio = connect(start("suite", loop=1))
    radio.read()
    monkeypatch.setattr(link, "_PAUSE_S", -1)
    with pytest.raises(DeviceError, match="held up"):
        [radio.read() for _ in range(500)]
