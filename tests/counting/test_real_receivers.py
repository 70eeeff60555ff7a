"""Default settings on other people's recordings, whose counts come from their publishers."""

import numpy as np
import pytest

from srcnum_hw import Counter, count, open_recording
from srcnum_hw.counting.cell import sample_covariances
from srcnum_hw.counting.covariance import eigenvalues
from srcnum_hw.estimators.criteria import aic_and_mdl
from srcnum_hw.simulation.waveforms import complex_noise


@pytest.mark.parametrize(
    ("name", "expected", "textbook_mdl"),
    [
        ("real/mimo_60_145_try_2.mat", 2, 7),
        ("real/mimo_60_145_try_3.mat", 2, 7),
        ("real/simo_103_180_145.mat", 1, 1),
        ("real/usrp_wifi_4ch.npy", 1, 3),
        ("heimdall/data_locked_0.iqf", 2, None),
        ("heimdall/data_locked_1.iqf", 2, None),
    ],
)
def test_recordings(test_data, name, expected, textbook_mdl):
    with open_recording(test_data / name) as recording:
        frames = list(recording)
    assert {Counter().count(frame).count for frame in frames} == {expected}
    whole_span = eigenvalues(sample_covariances(frames[0].iq))
    assert textbook_mdl in (None, aic_and_mdl(whole_span, frames[0].n_samples)[1])


@pytest.mark.parametrize("row", range(12))
def test_noise_with_the_kerberos_covariances(test_data, row):
    line = (test_data / "real/kerberos_covariances.csv").read_text().splitlines()[row]
    matrix = np.array(line.split(",")[11:43], float).view(complex).reshape(4, 4)
    iq = np.linalg.cholesky(matrix) @ complex_noise(np.random.default_rng(row), 4, 19000)
    assert count(iq).count == (3 <= row <= 7)


@pytest.mark.parametrize("name", ["data_locked_0.iqf", "data_locked_1.iqf"])
def test_bearings_of_the_heimdall_frames(test_data, name):
    with open_recording(test_data / "heimdall" / name) as recording:
        (band,) = Counter(array="uca:0.194").count(next(iter(recording))).bands
    assert band.bearings_deg == pytest.approx([40, 170], abs=0.5)
