"""How recordings are cut into frames."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw import open_recording
from srcnum_hw.recordings.recording import Recording
from srcnum_hw.recordings.samples import EndToEnd, Stored
from srcnum_hw.recordings.segment import Segment
from srcnum_hw.sample_format import FLOAT32
from tests.recordings.samples import RATE_HZ, frames_of, scene_iq, write_sigmf


@given(st.lists(st.integers(2, 200), min_size=2, max_size=6), st.integers(8, 300))
def test_every_sample_is_in_one_frame_and_no_frame_is_tiny(lengths, size):
    iq = scene_iq()[:, : sum(lengths)]
    parts = [Stored.of(part, "mn", FLOAT32) for part in np.split(iq, np.cumsum(lengths[:-1]), 1)]
    frames = list(Recording("x", [Segment(EndToEnd(parts))], size))

    np.testing.assert_array_equal(np.hstack([frame.iq for frame in frames]), iq)
    assert all(frame.n_samples == size for frame in frames[:-1])
    assert min(size / 2, sum(lengths)) <= frames[-1].n_samples <= 1.5 * size


@pytest.mark.parametrize(
    ("channels", "rate", "size"),
    [(5, 2.4e6, 2**20), (2, None, 2**20), (16, 2.4e6, 2**18), (4, 250e3, 2**17), (2, 8e3, 2**16)],
)
def test_the_default_frame(channels, rate, size, tmp_path):
    with (path := tmp_path / "a.cu8").open("wb") as file:
        file.truncate(2**28)
    assert next(open_recording(path, channels=channels, rate=rate).pieces()).n_samples == size


def test_start_and_duration_cut_to_the_sample(tmp_path):
    path = write_sigmf(tmp_path / "a", scene_iq())
    (frame,) = frames_of(path, start=0.001, duration=0.002)
    np.testing.assert_array_equal(frame.iq, scene_iq()[:, 2400:7200])
    assert frame.time_s == 0.001


def test_start_and_duration_keep_stored_frames_whole(tmp_path):
    np.save(path := tmp_path / "a.npy", scene_iq().reshape(8, 4, 1024))
    frames = frames_of(path, rate=1024, start=2.5, duration=2)
    assert [(frame.time_s, frame.n_samples) for frame in frames] == [(t, 1024) for t in (2, 3, 4)]


def test_options_overrule_the_file(tmp_path):
    frames = frames_of(write_sigmf(tmp_path / "a", scene_iq()), rate="1.2M", freq="1G", frame=4096)
    assert (frames[1].time_s, frames[1].center_hz) == (2 * 4096 / RATE_HZ, 1e9)


def test_a_piece_of_a_loaded_file_pickles_without_the_rest(tmp_path):
    np.savez_compressed(path := tmp_path / "a.npz", scene_iq())
    piece = list(open_recording(path, frame=256).pieces())[3]
    assert len(pickle.dumps(piece)) < 2 * 4 * 256 * 8
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(piece)).read().iq, piece.read().iq)
