"""Files that each release wrote must open in every later one. Never regenerate them."""

from pathlib import Path

import pytest

from srcnum_hw import Counter, open_recording
from srcnum_hw.calibration import store

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/take.sigmf-meta"))
each_release = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)


@each_release
def test_a_recording_keeps_its_frames_tuning_array_and_calibration(folder):
    frames = list(open_recording(folder / "take"))
    assert [frame.iq.shape for frame in frames] == [(3, 2048)] * 2
    for frame in frames:
        (band,) = Counter().count(frame).bands
        assert band.center_hz == pytest.approx(434.22e6, abs=2e4)
        assert band.bearings_deg == pytest.approx([75], abs=1)


@each_release
def test_a_calibration_is_the_one_in_the_recording(folder):
    calibration = store.load(folder / "calibration.json")
    assert (calibration.center_hz, calibration.receiver_gain_db) == (433.92e6, 20)
    frame = next(iter(open_recording(folder / "take")))
    assert calibration.to_dict() == frame.calibration.to_dict()
