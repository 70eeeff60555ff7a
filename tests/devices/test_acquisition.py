import threading

import numpy as np
import pytest

from srcnum_hw.devices.acquisition import Acquisition
from srcnum_hw.devices.base import Device, Settings
from srcnum_hw.errors import DeviceError
from srcnum_hw.frame import Frame


class Burst(Device):
    """Delivers numbered frames of 0.25 s at once, then fails or waits to be stopped."""

    name = identity = "burst"

    def __init__(self, n_frames, failure=None, shape=(2, 25)):
        super().__init__(Settings())
        self.numbers, self.failure = iter(range(n_frames)), failure
        self.iq = np.broadcast_to(np.complex64(0), shape)
        self.sent_all, self.closed_by = threading.Event(), None

    def read(self):
        number = next(self.numbers, None)
        if number is None:
            self.sent_all.set()
            if self.failure:
                raise self.failure
            self.stopping.wait()
        return Frame(self.iq, 4 * self.iq.shape[1], time_s=number)

    def close(self):
        self.closed_by = threading.current_thread()

    def connect(self):
        pass

    def discard_stale(self):
        pass


def left_for_a_late_reader(radio, **options):
    with Acquisition(radio, **options) as acquisition:
        assert radio.sent_all.wait(30)
    return [(frame.time_s, frame.flags) for frame in acquisition], acquisition.dropped


def test_frames_within_the_backlog_all_arrive_in_order():
    assert left_for_a_late_reader(Burst(4)) == ([(0, ()), (1, ()), (2, ()), (3, ())], 0)


def test_a_slow_reader_loses_the_oldest_frames_and_is_told():
    assert left_for_a_late_reader(Burst(10)) == ([(6, ("gap",)), (7, ()), (8, ()), (9, ())], 6)


def test_large_frames_are_bounded_by_memory():
    frames, dropped = left_for_a_late_reader(Burst(10, shape=(2, 2**22)), backlog_s=60)
    assert (len(frames), dropped) == (4, 6)


def test_a_failure_reaches_the_reader_after_the_good_frames():
    radio, seen = Burst(2, DeviceError("broken")), []
    with pytest.raises(DeviceError, match="broken"), Acquisition(radio) as acquisition:
        seen.extend(frame.time_s for frame in acquisition)
    assert seen == [0, 1]
    assert radio.closed_by is not None


def test_the_device_is_closed_on_its_own_thread_even_through_ctrl_c():
    radio = Burst(1)
    interrupts = [KeyboardInterrupt, KeyboardInterrupt]

    def stop():
        if interrupts:
            raise interrupts.pop()
        radio.stopping.set()

    radio.stop = stop
    with Acquisition(radio):
        pass
    assert radio.closed_by not in (None, threading.current_thread())
