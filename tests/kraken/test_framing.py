import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.devices.kraken.framing import Framer
from srcnum_hw.devices.kraken.route import NO_SAMPLES, Block
from srcnum_hw.frame import Frame

steps = st.tuples(st.integers(1, 30), st.sampled_from(["on", "on", "on", "lost", "retuned"]))


def frames_of(steps, frame_samples):
    """Cut a ramp, which jumps wherever the blocks must not be joined."""
    framer, index, position, center_hz = Framer(), 0, 0, 1e8
    for n_samples, event in steps:
        index += 1 + (event == "lost")
        center_hz += event == "retuned"
        position += 1000 * (event != "on")
        ramp = np.tile(np.arange(position, position + n_samples, dtype=np.complex64), (2, 1))
        framer.add(Block(ramp.view(np.float32), Frame(NO_SAMPLES, 1, center_hz), index, position))
        position += n_samples
        while frame := framer.take(frame_samples):
            yield frame


@given(st.lists(steps, max_size=20), st.integers(2, 40))
def test_frames_are_unbroken_and_say_when_they_do_not_follow_on(steps, frame_samples):
    expected = 0
    for frame in frames_of([(1, "on"), *steps], frame_samples):
        start = frame.iq[0, 0].real
        assert np.array_equal(frame.iq[1], start + np.arange(frame_samples))
        assert (frame.time_s, "gap" in frame.flags) == (start, start != expected)
        expected = start + frame_samples


def test_says_when_gaps_keep_frames_from_filling(caplog):
    assert list(frames_of([(10, "lost")] * 9, 25)) == []
    assert caplog.text.count("--frame 10 or less") == 1


def test_a_block_too_short_to_count_is_joined_to_the_next():
    (frame,) = frames_of([(1, "on"), (20, "on")], None)
    assert frame.n_samples == 21
