import json
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.calibration import store
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.files import SHIPPED
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array

FRAME = Frame(np.zeros((2, 64), np.complex64), 1e6, 915e6, gain_db=40)
RADIO = SimpleNamespace(identity="pluto-1044", keeps_phase=True)
FREQUENCIES = np.linspace(-0.5, 0.5, 16, endpoint=False)
PLAIN = {
    "format_version": 1,
    "channels": [
        {"delay_samples": 0, "gain_db": 0, "phase_deg": 0},
        {"delay_samples": 3.25, "gain_db": 20, "phase_deg": 90},
    ],
}
FULL = replace(
    Calibration.from_dict(PLAIN).holding_for(FRAME),
    ripple_db=np.array([[0, 0, 0], [0.5, 0, -0.5]]),
    ripple_deg=np.array([[0, 0, 0], [3.0, 0, 3.0]]),
    noise=np.tile([[1, 0.2j], [-0.2j, 2]], (16, 1, 1)),
    array=Array.line(2, 0.1),
    device=RADIO.identity,
    created=datetime.now(UTC).replace(microsecond=0) - timedelta(hours=13),
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


def test_the_three_documented_keys_are_enough():
    calibration = Calibration.from_dict(PLAIN)
    assert calibration.has_phase
    assert calibration.mismatch(FRAME) is None
    assert calibration.noise_covariance(FREQUENCIES) is None
    assert calibration.response(np.array([0, 0.5]))[:, 1] == pytest.approx([10j, 10 * 1j**0.5])
    assert calibration.align(np.array([range(6), range(-3, 3)])).tolist() == [[0, 1, 2]] * 2


def test_aligning_copies_nothing_needlessly_and_needs_enough_samples():
    assert Calibration.blank(2).align(FRAME.iq) is FRAME.iq
    with pytest.raises(InputError, match="longer --frame"):
        FULL.align(FRAME.iq[:, :4])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_comes_back_exactly(tmp_path, encoding):
    path = store.save(FULL, tmp_path / "cal.json")
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    loaded = store.load(path)
    assert loaded.created == FULL.created
    assert replace(loaded, created=FULL.created).to_dict() == FULL.to_dict()


def test_the_example_loads():
    example = store.load(SHIPPED / "calibration" / "example.json")
    assert example.n_channels == example.array.n_sensors == 5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "newer"),
        ({"format_version": None}, "needs a format_version"),
        ({"channels": PLAIN["channels"][:1]}, "2 to 16"),
        ({"channels": [{"delay_samples": 0, "gain_db": 0}] * 2}, "phase_deg of channel 0"),
        ({"channels": [PLAIN["channels"][0] | {"gain_db": "1,5"}] * 2}, "without quotes"),
        ({"channels": [PLAIN["channels"][0] | {"gain_db": np.nan}] * 2}, "gain_db"),
        ({"channels": [PLAIN["channels"][0] | {"delay_samples": 1e18}] * 2}, "delay_samples"),
        ({"noise": [[[[1, 0], [5, 0]], [[5, 0], [1, 0]]]]}, "positive definite"),
        ({"positions_m": [[0, 0]]}, "2 x 2"),
        ({"created": "yesterday"}, "created"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, change, cause):
    (path := tmp_path / "cal.json").write_text(json.dumps(PLAIN | change))
    with pytest.raises(InputError, match=f"cal.json: .*{cause}"):
        store.load(path)


@given(st.sampled_from([*FULL.to_dict(), *FULL.to_dict()["channels"][0]]), JSON)
def test_any_json_is_refused_or_usable(key, value):
    document = FULL.to_dict()
    (document if key in document else document["channels"][1])[key] = value
    try:
        calibration = Calibration.from_dict(document)
    except InputError:
        return
    assert np.isfinite(calibration.response(FREQUENCIES)).all()


def test_a_failed_save_leaves_the_old_file(monkeypatch):
    before = (path := store.save(FULL)).read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        store.save(FULL.times(2))
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_the_matching_calibration_is_found_and_its_age_shown(caplog):
    caplog.set_level("INFO", "srcnum_hw")
    store.save(FULL)
    store.save(replace(FULL.times(2), receiver_gain_db=50, created=datetime.now(UTC)))
    (store.folder() / "pluto-1044_broken.json").write_text("{")
    rounded = replace(FRAME, center_hz=915e6 - 2, sample_rate_hz=999_999)
    assert store.find(RADIO, rounded).phase_deg[1] == 90
    assert "13 hours ago" in caplog.text
    assert store.find(SimpleNamespace(identity="pluto-1", keeps_phase=True), FRAME) is None


@pytest.mark.parametrize(
    ("change", "keeps_phase", "reason"),
    [
        ({"center_hz": 915.1e6}, True, "915 MHz, not 915.1 MHz"),
        ({"sample_rate_hz": 2e6}, True, "sample rate"),
        ({"gain_db": 41}, True, "gain of 40 dB"),
        ({"iq": np.zeros((4, 8))}, True, "2 channels"),
        ({"phase_aligned": True}, True, "own calibration"),
        ({}, False, "phases change"),
    ],
)
def test_an_invalid_one_is_passed_over_aloud(caplog, change, keeps_phase, reason):
    store.save(FULL)
    radio = SimpleNamespace(identity=RADIO.identity, keeps_phase=keeps_phase)
    assert store.find(radio, replace(FRAME, **change)) is None
    assert reason in caplog.text


def test_a_device_cannot_name_a_file_outside_the_store():
    assert store.save(replace(FULL, device="../../x")).parent == store.folder()


def test_cables_are_added_to_whatever_the_tuners_measure_today():
    cables = replace(FULL, delay_samples=np.array([0, 0.3]), relative=True)
    tuners = Calibration(np.array([0, 0.4]), np.array([0, -2.0]), np.array([0, 130.0]))
    store.save(cables)
    radio = SimpleNamespace(identity=RADIO.identity, keeps_phase=False)
    total = store.find(radio, replace(FRAME, calibration=tuners))

    def whole(calibration):
        shifts = np.exp(-2j * np.pi * np.outer(FREQUENCIES, calibration.whole_delays))
        return calibration.response(FREQUENCIES) * shifts

    def corrected_noise(calibration):
        response = calibration.response(FREQUENCIES)
        return calibration.noise[:, 0, 1] / response[:, 0] / response[:, 1].conj()

    assert total.whole_delays.tolist() == [0, 1]
    assert whole(total) == pytest.approx(whole(cables) * whole(tuners))
    assert corrected_noise(total) == pytest.approx(corrected_noise(cables))
