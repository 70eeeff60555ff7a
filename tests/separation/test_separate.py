from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io

import srcnum_hw
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.evaluation.separation_scenes import (
    co_channel_scene,
    five_signals,
    least_squares,
    sinr_db,
    standardized,
)
from srcnum_hw.separation.sound_file import read_clip
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate, transmitted

RATE_HZ = 2.4e6
TWINS = Emitter("noise", 3e5, 200e3, 18, 30), Emitter("noise", 3e5, 200e3, 15, 150)


def pair(first="qpsk", second="fm", offset_hz=300e3, **changes):
    return Emitter(first, offset_hz, 200e3, 18, 30), replace(
        Emitter(second, offset_hz + 3e3, 200e3, 15, 150), **changes
    )


def run(scene, n_samples=2**16, **options):
    """The separation, and each emitter's SINR in it."""
    result = srcnum_hw.separate(simulate(scene, n_samples), RATE_HZ, **options)
    return result, sinr_db(result.signals, transmitted(scene, n_samples))


def separated(result):
    return [transmitter.separated for transmitter in result.transmitters]


@pytest.mark.parametrize("method", ["batch", "sala"])
def test_co_channel_emitters_come_near_the_least_squares_beamformer(method):
    gaps_db = []
    for scene in map(co_channel_scene, range(8)):
        iq, sent = simulate(scene, 2**16), transmitted(scene, 2**16)
        signals = srcnum_hw.separate(iq, RATE_HZ, method=method, sources=len(sent)).signals
        assert signals.shape == sent.shape
        gaps_db += [*(sinr_db(least_squares(iq, sent, scene), sent) - sinr_db(signals, sent))]
    assert np.median(gaps_db) < 0.5
    assert np.percentile(gaps_db, 90) < 2


def test_it_counts_and_describes_each_transmitter():
    scene = make_scene(*pair(), Emitter("qpsk", -700e3, 50e3, 15, 270))
    result, true_db = run(scene, freq="433.92M")
    assert separated(result) == [True] * 3
    assert result.signals.dtype == np.complex64
    assert true_db.min() > 18
    centers_hz = sorted(transmitter.center_hz for transmitter in result.transmitters)
    assert centers_hz == pytest.approx([433.22e6, 434.22e6, 434.223e6], abs=15e3)
    estimates_db = sorted(transmitter.quality_db for transmitter in result.transmitters)
    assert estimates_db == pytest.approx(sorted(true_db), abs=2)


@pytest.mark.parametrize(
    "emitters",
    [
        pair("bpsk", "bpsk")[:1] + pair("bpsk", "bpsk", 297e3)[1:],
        pair("am", "am"),
        pair("fm-tone", "fm-tone"),
        pair("qpsk", "ofdm"),
        pair("ofdm", "ofdm", bandwidth_hz=80e3),
        pair("ofdm", "ofdm", stop_s=0.004, period_s=0.01),
        pair("qpsk", "qpsk", stop_s=0.005, period_s=0.01),
        pair("am", "qpsk", 0.0),
    ],
    ids=["bpsk", "am", "tones", "one-ofdm", "widths", "ofdm-burst", "half-on", "carrier-at-dc"],
)
def test_awkward_pairs(emitters):
    result, true_db = run(make_scene(*emitters), sources=2)
    assert all(separated(result))
    assert true_db.min() > 16


def test_two_channels_split_two_transmitters():
    result, true_db = run(make_scene(*pair(bearing_deg=290), n_channels=2), sources=2)
    assert all(separated(result))
    assert true_db.min() > 14


def test_noise_like_twins_are_called_a_mixture():
    result, true_db = run(make_scene(*TWINS))
    assert separated(result) == [False, False]
    assert "calibrated" in result.transmitters[0].problem
    assert true_db.min() < 15


def test_a_mixture_that_starts_later_is_kept():
    late = [replace(twin, start_s=0.03, stop_s=1) for twin in TWINS]
    result, _ = run(make_scene(Emitter("qpsk", -7e5, 1e5, 15, 270), *late), 2**17, frame=2**15)
    assert separated(result) == [True, False, False]


def test_bearings_split_noise_like_twins_on_a_calibrated_array():
    scene = make_scene(*TWINS, impairments=Impairments(skew_samples=0))
    receiver = replace(scene.receiver, delay_samples=np.array([0.0, -3, -1, 0, -40]))
    calibration = Calibration(receiver.delay_samples, receiver.gain_db, receiver.phase_deg)
    scene = replace(scene, receiver=receiver)
    iq, sent = simulate(scene, 2**16), transmitted(scene, 2**16)
    options = {"freq": scene.center_hz, "array": scene.array, "calibration": calibration}
    result = srcnum_hw.separate(iq, RATE_HZ, **options)
    assert separated(result) == [True, True]
    assert sinr_db(result.signals, sent).min() > 18


def test_too_few_sources_give_a_mixture_and_too_many_give_noise():
    scene = make_scene(*pair())
    assert separated(run(scene, sources=1)[0]) == [False]
    result, true_db = run(scene, sources=3)
    assert separated(result) == [True, True, False]
    assert true_db.min() > 18


@pytest.mark.parametrize("method", ["batch", "sala", "ala", "cla"])
def test_outputs_keep_their_transmitter_and_phase_between_segments(method):
    result, true_db = run(make_scene(*pair()), 2**17, method=method, frame=2**15)
    assert result.count == 2
    assert true_db.min() > 19


def test_sala_follows_a_moving_transmitter():
    scene = make_scene(*pair(turn_deg_s=400))
    iq, sent = simulate(scene, 2**19), transmitted(scene, 2**19)
    tracked, fixed = (
        srcnum_hw.separate(iq, RATE_HZ, method=method, sources=2, frame=frame).signals
        for method, frame in [("sala", 2**16), ("batch", None)]
    )
    for part in np.split(np.arange(2**19), 4):
        assert sinr_db(tracked[:, part], sent[:, part]).min() > 17
    assert (
        sinr_db(fixed[:, part], sent[:, part]).min()
        < sinr_db(tracked[:, part], sent[:, part]).min() - 1
    )


def test_a_stream_notices_a_weak_newcomer_at_once():
    scene = make_scene(*pair(snr_db=8, start_s=0.041, stop_s=1))
    result, true_db = run(scene, 2**18, method="sala", frame=2**15)
    assert result.count == 2
    assert not result.signals[1, : 2**16].any()
    assert true_db.min() > 11


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_scale_and_a_dead_channel_change_nothing(scale):
    scene = make_scene(*pair())
    iq = simulate(scene, 2**15) * scale
    iq[0] = 0
    assert sinr_db(srcnum_hw.separate(iq).signals, transmitted(scene, 2**15)).min() > 17


def test_a_noiseless_square_complex_mixture():
    rng = np.random.default_rng(0)
    sent = 1j ** rng.integers(4, size=(3, 20_000))
    mixing = rng.standard_normal((3, 6)).view(complex)
    assert sinr_db(srcnum_hw.separate(mixing @ sent, sources=3).signals, sent).min() > 35


def test_an_empty_span_gives_no_signals():
    assert srcnum_hw.separate(simulate(make_scene(), 2**15)).signals.shape == (0, 2**15)


@pytest.mark.parametrize(("method", "least_db"), [("batch", 38), ("sala", 25)])
@pytest.mark.parametrize("n_channels", [5, 7])
def test_five_real_signals(method, least_db, n_channels):
    rng = np.random.default_rng(3)
    sent = five_signals(30_000, rng)
    result = srcnum_hw.separate(rng.standard_normal((n_channels, 5)) @ sent + 3, method=method)
    assert separated(result) == [True] * 5
    assert result.signals.dtype == float
    assert sinr_db(result.signals, sent).min() > least_db


def test_music(test_data):
    clips = sorted(test_data.glob("audio/*.ogg"))
    sent = standardized(np.array([read_clip(clip, 150_000) for clip in clips]))
    mixed = np.random.default_rng(0).standard_normal((3, 3)) @ sent
    assert sinr_db(srcnum_hw.separate(mixed).signals, sent).min() > 45


@pytest.mark.parametrize("attempt", [2, 3])
def test_two_real_ofdm_transmitters_are_not_passed_off_as_separated(test_data, attempt):
    iq = io.loadmat(test_data / f"real/mimo_60_145_try_{attempt}.mat")["rx_vec_iris"]
    assert separated(srcnum_hw.separate(iq, 5e6, sources=2)) == [False, False]


@given(
    n_channels=st.integers(2, 6),
    n_samples=st.integers(256, 3000),
    is_complex=st.booleans(),
    method=st.sampled_from(["batch", "sala"]),
    sources=st.integers(1, 2),
    frame=st.sampled_from([None, 512, 777]),
)
def test_any_size_gives_finite_signals(n_channels, n_samples, is_complex, method, sources, frame):
    samples = np.random.default_rng(n_samples).laplace(size=(n_channels, 2 * n_samples))
    samples = samples.view(complex) if is_complex else samples[:, :n_samples]
    signals = srcnum_hw.separate(samples, method=method, sources=sources, frame=frame).signals
    assert signals.shape == (sources, n_samples)
    assert np.isfinite(signals).all()


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.ones((1000, 3)), {}, "transpose"),
        (np.ones((3, 100)), {}, "too few"),
        (np.full((3, 1000), np.nan), {}, "NaN"),
        (np.full((3, 1000), "a"), {}, "not numbers"),
        (np.eye(3, 1000), {"method": "ica"}, "not a method"),
        (np.eye(3, 1000), {"sources": 0}, "whole number"),
        (np.eye(3, 1000), {"sources": 4}, "cannot split"),
        (np.eye(3, 1000) * 1j, {"sources": 4}, "cannot split"),
    ],
)
def test_bad_input_is_explained(samples, options, message):
    with pytest.raises(InputError, match=message):
        srcnum_hw.separate(samples, **options)
