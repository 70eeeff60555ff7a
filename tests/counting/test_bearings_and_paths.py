from dataclasses import replace

import numpy as np
import pytest

from srcnum_hw import Array, Counter, Frame, SrcnumError, count
from srcnum_hw.calibration.measure import measure
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Echo, Emitter, make_scene, standard_array, with_noise_source
from srcnum_hw.simulation.simulator import simulate

TUNING = {"sample_rate": 2.4e6, "freq": 433.92e6}
ALIGNED = Impairments(gain_db=0, phase_deg=0, skew_samples=0, ripple_deg=0, noise_dbfs=-32)
PAIR = Emitter("qpsk", 3e5, 2e5, 18, 40), Emitter("fm", 3e5, 1.5e5, 14, 320)
ECHOING = Emitter("qpsk", 3e5, 2e5, 20, 10, echoes=(Echo(50, 0, -3, 70), Echo(320, 0, -5, 200)))


def aligned(*emitters, array, **options):
    iq = simulate(make_scene(*emitters, array=array, impairments=ALIGNED), 32768)
    return count(iq, **TUNING, array=array, calibration="applied", **options)


@pytest.fixture(scope="module")
def uncalibrated():
    scene = make_scene(*PAIR, impairments=Impairments(skew_samples=40))
    return simulate(scene, 32768), measure(simulate(with_noise_source(scene), 65536))


@pytest.mark.parametrize(
    "array",
    [
        standard_array(5),
        Array.line(4, 0.3),
        Array.from_points([(0, 0), (0.25, 0.05), (0.1, -0.3), (-0.2, 0.2), (-0.25, -0.15)]),
    ],
    ids=["circle", "line", "scatter"],
)
def test_bearings_on_any_array(array):
    (band,) = aligned(*PAIR, array=array).bands
    assert band.bearings_deg == pytest.approx([40, 320], abs=0.5)


def test_a_calibration_gives_bearings(uncalibrated):
    iq, calibration = uncalibrated
    (band,) = count(iq, **TUNING, array=standard_array(5), calibration=calibration).bands
    assert band.bearings_deg == pytest.approx([40, 320], abs=0.7)


@pytest.mark.parametrize("calibration", [None, "applied"])
def test_unaligned_phases_give_no_bearings(calibration):
    iq = simulate(make_scene(*PAIR), 32768)
    (band,) = count(iq, **TUNING, array=standard_array(5), calibration=calibration).bands
    assert (band.count, band.bearings_deg) == (2, None)


def test_a_calibration_for_another_frequency_is_not_applied(uncalibrated):
    iq, calibration = uncalibrated
    counter = Counter(array=standard_array(5), calibration=replace(calibration, center_hz=868e6))
    report = counter.count(Frame(iq, 2.4e6, 433.92e6))
    assert report.flags == ["calibration-mismatch"]
    assert not any(band.bearings_deg for band in report.bands)


def test_an_array_too_sparse_for_the_frequency_gives_no_bearings():
    (band,) = aligned(PAIR[0], array=Array.line(4, 0.9)).bands
    assert band.bearings_deg is None


@pytest.mark.parametrize(
    "array", [Array.line(8, 0.33), Array.circle(12, 0.35)], ids=["line", "circle"]
)
def test_coherent_counts_and_locates_each_path(array):
    assert aligned(ECHOING, array=array).count == 1
    report = aligned(ECHOING, array=array, coherent=True)
    assert report.count == 3
    assert report.bands[0].bearings_deg == pytest.approx([10, 50, 320], abs=1.5)


def test_coherent_finds_one_path_where_there_is_no_echo():
    assert aligned(PAIR[0], array=Array.line(5, 0.3), coherent=True).count == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibration": "applied"}, "--array"),
        ({"array": "ula:0.3"}, "--calibration"),
        ({"array": "kraken-200", "calibration": "applied"}, "phase modes"),
        (
            {"array": Array.from_points(np.c_[[0, 1, 3, 4, 9], [0] * 5]), "calibration": "applied"},
            "evenly spaced",
        ),
    ],
)
def test_coherent_refuses_and_says_why(uncalibrated, options, message):
    with pytest.raises(SrcnumError, match=message):
        count(uncalibrated[0], **TUNING, coherent=True, **options)
