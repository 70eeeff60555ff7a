from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srcnum_hw.calibration.measure import examine, measure
from srcnum_hw.calibration.reference import UnusableReferenceError
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.waveforms import complex_noise

TARGETS = [0.002, 0.05, 0.1]


def test_meets_the_targets_with_offsets_of_65536(reference_scene, worst_errors):
    scene = reference_scene(delays=[0, 65535.6, -65535.7, 4818.5, -0.5])
    assert (worst_errors(measure(simulate(scene, 2**20)), scene.receiver) < TARGETS).all()


@pytest.mark.parametrize(
    "flaws",
    [
        {"noise_db": 8},
        {"ripple_deg": 12},
        {"image_db": -18, "dc_db": 20},
        {"spurs": 12},
        {"n_channels": 2},
    ],
    ids=str,
)
def test_flaws_of_real_receivers_cause_no_bias(reference_scene, worst_errors, flaws):
    steady = {"phase_noise_deg": 0, "noise_coherence": 0, "skew_samples": 40, "n_channels": 4}
    scene = reference_scene(**steady | flaws)
    assert (worst_errors(measure(simulate(scene, 2**17)), scene.receiver) < TARGETS).all()


def test_a_carrier_that_leaks_in_is_left_out(reference_scene, worst_errors):
    carrier = Emitter("fm", 300e3, 25e3, snr_db=40, bearing_deg=70)
    scene = reference_scene(carrier, phase_noise_deg=0, noise_coherence=0, noise_dbfs=-42)
    assert (worst_errors(measure(simulate(scene, 2**17)), scene.receiver) < TARGETS).all()


def test_the_response_follows_the_ripple_across_the_band(reference_scene):
    scene = reference_scene(ripple_deg=10, skew_samples=0.2)
    frequencies = np.linspace(-0.48, 0.48, 25)
    truth = scene.receiver.response(frequencies).T
    ratio = measure(simulate(scene, 2**17)).response(frequencies) / (truth / truth[:, :1])
    assert np.abs(np.angle(ratio, deg=True)).max() < 0.4


def test_correcting_leaves_no_errors(reference_scene):
    iq = simulate(reference_scene(skew_samples=300), 2**15)
    left = measure(measure(iq).correct(iq))
    assert np.abs([left.delay_samples, left.gain_db, left.phase_deg / 10]).max() < 0.01


def test_a_tone_gives_gain_and_phase_despite_unequal_coherent_noise(worst_errors):
    tone = Emitter("tone", 150e3, 24e3, snr_db=25, bearing_deg=None)
    flaws = Impairments(noise_db=6, noise_coherence=0.4, skew_samples=0, phase_noise_deg=0)
    scene = make_scene(tone, n_channels=2, impairments=flaws)
    iq = simulate(scene, 2**18)
    found = examine(iq, band=(0.05, 0.08), allow_narrow=True)
    assert not found.is_broad
    assert (worst_errors(found.calibration, scene.receiver) < [1e-9, 0.05, 0.3]).all()
    with pytest.raises(UnusableReferenceError):
        measure(iq)


@settings(max_examples=15)
@given(st.floats(-1500, 1500), st.floats(-20, 20), st.floats(-179, 179), st.floats(-60, 60))
def test_any_delay_gain_phase_and_scale_comes_back(delay, gain_db, phase_deg, scale_db):
    rng = np.random.default_rng(0)
    spectrum, frequencies = complex_noise(rng, 2**14), np.fft.fftfreq(2**14)
    error = 10 ** (gain_db / 20) * np.exp(1j * np.radians(phase_deg - 360 * frequencies * delay))
    iq = np.fft.ifft([spectrum, error * spectrum], norm="ortho")[:, 2000:10000]
    found = measure((iq + 1e-3 * complex_noise(rng, *iq.shape)) * 10 ** (scale_db / 20))
    assert found.delay_samples[1] == pytest.approx(delay, abs=0.002)
    assert found.gain_db[1] == pytest.approx(gain_db, abs=0.05)
    assert found.phase_deg[1] == pytest.approx(phase_deg, abs=0.1)


def test_lags_in_a_frame_from_heimdall(test_data):
    iq = np.fromfile(test_data / "heimdall/cal_unaligned.iqf", np.complex64, offset=1024)
    delays = measure(iq.reshape(5, -1)).delay_samples
    assert delays == pytest.approx([0, 37.3, -112.6, 250.2, -8.4], abs=0.01)


def test_an_idle_receiver_is_no_reference(test_data):
    with pytest.raises(UnusableReferenceError, match=r"weak|absent"):
        examine(np.load(test_data / "real/usrp_idle_2ch.npy"), allow_narrow=True)


@pytest.mark.parametrize("allow_narrow", [False, True])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"snr_db": 2}, "too weak: [0-3] dB"),
        ({"snr_db": -40}, "absent"),
        ({"snr_db": -40, "noise_coherence": 0.35, "spurs": 5}, "absent"),
        ({"noise_dbfs": -22}, "is clipped"),
        ({"snr_db": -40, "noise_dbfs": -55}, "different values"),
    ],
)
def test_poor_references_are_refused(reference_scene, change, cause, allow_narrow):
    with pytest.raises(UnusableReferenceError, match=cause):
        examine(simulate(reference_scene(**change), 2**14), allow_narrow=allow_narrow)


def test_a_loose_cable_is_named(reference_scene):
    iq = simulate(reference_scene(), 2**14)
    iq[3] = simulate(reference_scene(snr_db=-40, seed=1), 2**14)[3]
    with pytest.raises(UnusableReferenceError, match="absent on channel 3,"):
        measure(iq)


def test_two_transmitters_are_no_reference():
    one = Emitter("qpsk", -500e3, 300e3, 25, bearing_deg=40)
    scene = make_scene(one, replace(one, offset_hz=500e3, bearing_deg=200))
    with pytest.raises(UnusableReferenceError, match="several signals"):
        examine(simulate(scene, 2**16), allow_narrow=True)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (0, "never change")])
def test_broken_channels_are_refused(reference_scene, value, cause):
    iq = simulate(reference_scene(), 2048)
    iq[1] = value
    with pytest.raises(UnusableReferenceError, match=cause):
        measure(iq)


def test_too_few_samples_are_refused(reference_scene):
    with pytest.raises(UnusableReferenceError, match="at least 1024"):
        measure(simulate(reference_scene(), 100))
