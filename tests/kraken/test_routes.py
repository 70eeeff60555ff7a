"""What must hold through every route."""

import threading
from itertools import islice, pairwise

import numpy as np
import pytest

from srcnum_hw.counting.counter import Counter
from srcnum_hw.devices.kraken import heimdall, streams
from srcnum_hw.errors import InputError

pytestmark = pytest.mark.parametrize("route", ["suite", "heimdall", "usb"])


def count(frame):
    return Counter().count(frame).count


def until_gap(frames):
    """The frames up to and including the first after a gap."""
    seen = []
    for frame in islice(frames, 500):
        seen.append(frame)
        if "gap" in frame.flags:
            return seen
    pytest.fail("no gap was flagged")


@pytest.mark.parametrize("n_emitters", range(5))
def test_counts_emitters_on_one_frequency(route, n_emitters, start, connect, scene):
    with connect(start(route, scene(n_emitters))) as radio:
        frames = list(islice(radio, 2))
    assert [count(frame) for frame in frames] == [n_emitters] * 2
    assert all(frame.phase_aligned == (route != "usb") for frame in frames)
    assert not any(frame.slipped_channels for frame in frames)


@pytest.mark.parametrize("fault", ["disconnect", "stall", "garbage"])
def test_recovers_from_a_fault_in_mid_frame(route, fault, start, connect, monkeypatch, caplog):
    monkeypatch.setattr(heimdall, "STALL_S", 0.1)
    emulator = start(route)
    with connect(emulator) as radio:
        frames = iter(radio)
        next(frames)
        caplog.set_level("WARNING", "srcnum_hw")
        caplog.clear()
        if fault == "stall":
            monkeypatch.setattr(streams, "_STALL_TICKS", 5)
            if route == "suite":
                radio._feed.route.link.stall_s = 0.5
        emulator.inject(fault)
        seen = until_gap(frames)
        while not caplog.records:
            seen += until_gap(frames)
        seen += islice(frames, 1)
    assert {count(frame) for frame in seen[-4:]} == {2}
    assert not getattr(emulator, "killed", False)


@pytest.mark.parametrize("n_samples", [1000, 100_000])
def test_frames_have_the_length_asked_for_and_follow_on(route, n_samples, start, connect):
    with connect(start(route), frame=n_samples) as radio:
        frames = list(islice(radio, 3))
    assert {(frame.iq.shape, frame.iq.dtype) for frame in frames} == {
        ((5, n_samples), np.dtype(np.complex64))
    }
    for earlier, later in pairwise(frames):
        step_s = later.time_s - earlier.time_s
        assert "gap" in later.flags or step_s == pytest.approx(n_samples / later.sample_rate_hz)


def test_is_tuned_as_asked_and_calibrated_after_it(route, start, connect):
    with connect(start(route), freq="433.95M", gain=20) as radio:
        frame = radio.read()
    assert (frame.center_hz, frame.gain_db) == (433.95e6, 19.7)
    (band,) = Counter().count(frame).bands
    assert (band.count, band.center_hz) == (2, pytest.approx(433.97e6, abs=4e3))


def test_phases_point_at_the_emitter(route, start, connect, scene):
    world = scene(1)
    with connect(start(route, world), freq="433.93M") as radio:
        frame = radio.read()
    iq = frame.calibration.correct(frame.iq) if frame.calibration else frame.iq
    signature = np.linalg.eigh(np.cov(iq))[1][:, -1]
    steering = world.array.steering(40, world.center_hz)
    assert abs(np.vdot(steering, signature)) / 5**0.5 > 0.99


def test_refuses_a_gain_that_the_tuners_lack(route, start, connect):
    with pytest.raises(InputError, match=r"0 to 49\.6"):
        connect(start(route), gain=-1)


def test_stop_ends_the_iteration_and_close_ends_the_threads(route, start, connect, eventually):
    with connect(start(route), frame=2**24) as radio:
        threading.Timer(0.05, radio.stop).start()
        assert list(radio) == []
    eventually(lambda: all(thread.name != "kraken" for thread in threading.enumerate()))
