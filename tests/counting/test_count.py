import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw import Counter, Frame, SrcnumError, count, count_batch
from srcnum_hw.counting.health import examine
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Echo, Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.snapshots import draw_snapshots

RATE = 2.4e6
THREE = (
    Emitter("qpsk", -500e3, 150e3, 20, 40),
    Emitter("qpsk", -500e3, 120e3, 14, 170),
    Emitter("noise", 300e3, 50e3, 10, 250),
)


@pytest.fixture(scope="module")
def iq():
    return simulate(make_scene(*THREE), 32768)


def white(n_sources, snr_db=15):
    return [Emitter("noise", 0, 1.2 * RATE, snr_db, 25 + 47 * k) for k in range(n_sources)]


def test_the_report_follows_the_contract(iq):
    report = count(iq, sample_rate=RATE, freq=433.92e6)
    assert report.count == report.estimates["ecnet"] == 3
    assert list(report.estimates) == ["ecnet", "ernet", "aic", "mdl"]
    assert 0.9 < report.confidence <= 1
    pair, single = report.bands
    assert (pair.count, single.count) == (2, 1)
    assert pair.center_hz == pytest.approx(433.42e6, abs=5e3)
    assert single.center_hz == pytest.approx(434.22e6, abs=5e3)
    assert single.width_hz == pytest.approx(50e3, abs=25e3)
    assert single.snr_db == pytest.approx(10, abs=2.5)
    assert pair.eigenvalues_db == sorted(pair.eigenvalues_db, reverse=True)
    assert single.eigenvalues_db[1:] == pytest.approx([0] * 4, abs=1.5)
    assert pair.bearings_deg is None
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["count"] == 3


def test_with_no_rate_the_hz_fields_are_null(iq):
    report = count(iq)
    assert report.count == 3
    assert report.time_s is None
    assert {(band.center_hz, band.width_hz) for band in report.bands} == {(None, None)}


@pytest.mark.parametrize("estimator", ["ecnet", "ernet", "aic", "mdl"])
def test_the_chosen_estimator_gives_the_count_and_the_bands(iq, estimator):
    report = count(iq, estimator=estimator)
    assert report.count == report.estimates[estimator] == sum(b.count for b in report.bands)


@pytest.mark.parametrize("n_samples", [100, 32768])
@pytest.mark.parametrize("scale", [1e-25, 1e-6, 1e6, 1e25])
def test_scale_changes_no_count(iq, scale, n_samples):
    assert count(iq[:, :n_samples] * scale).estimates == count(iq[:, :n_samples]).estimates


@given(st.permutations(range(5)), st.lists(st.floats(-20, 20), min_size=10, max_size=10))
def test_channel_order_gains_phases_and_dc_change_no_count(iq, order, errors):
    gains = 10 ** (np.array(errors[:5]) / 20) * np.exp(1j * np.array(errors[5:]))
    assert count((iq[order, :16384] + 0.3) * gains[:, None]).count == 3


@pytest.mark.parametrize(
    ("n_channels", "n_sources"), [(2, 1), (3, 2), (4, 0), (4, 3), (5, 2), (8, 5), (16, 6)]
)
@pytest.mark.parametrize("n_samples", [150, 5000])
def test_any_array_and_frame_length(n_channels, n_sources, n_samples):
    scene = make_scene(
        *white(n_sources), n_channels=n_channels, impairments=Impairments(noise_dbfs=-38)
    )
    assert count(simulate(scene, n_samples)).count == n_sources


@pytest.mark.parametrize("start", [0, 150_000, 297_000])
def test_a_burst_anywhere_in_a_long_frame_is_counted(start):
    burst = Emitter("qpsk", 2e5, 1e5, 25, 70, start_s=start / RATE, stop_s=(start + 3001) / RATE)
    assert count(simulate(make_scene(burst, n_channels=3), 300_001)).count == 1


@pytest.mark.parametrize("kind", ["tone", "am", "wide-fsk", "ook", "fm-tone", "ofdm", "chirp"])
def test_sidebands_tones_splatter_and_image_are_one_transmitter(kind):
    scene = make_scene(
        Emitter(kind, 400e3, 100e3, 28, 100), impairments=Impairments(image_db=-25, noise_dbfs=-32)
    )
    report = count(simulate(scene, 65536), RATE)
    assert report.count == 1
    assert report.bands[0].center_hz == pytest.approx(400e3, abs=20e3)


def test_stations_on_one_mast_are_each_counted():
    stations = [Emitter("fm", offset_hz, 100e3, 20, 80) for offset_hz in (-7e5, -1e5, 5e5)]
    assert [b.count for b in count(simulate(make_scene(*stations), 65536)).bands] == [1, 1, 1]


def test_a_full_band_says_at_least():
    scenes = (
        make_scene(*white(n), n_channels=4, impairments=Impairments(noise_dbfs=-36)) for n in (2, 3)
    )
    assert [count(simulate(scene, 8192)).at_least for scene in scenes] == [False, True]


@pytest.mark.parametrize(
    ("band", "expected"),
    [
        ("433.42M:200k", 2),
        ("434.22M:25k", 1),
        ("434.6M:100k", 0),
        ("434.3M:50k", 0),
        ("433.92M:2.4M", 3),
    ],
)
def test_band_limits_the_count(iq, band, expected):
    report = count(iq, RATE, freq="433.92M", band=band)
    assert report.count == expected == sum(band.count for band in report.bands)


def test_band_picks_one_of_three_adjacent_narrow_channels():
    channels = [Emitter("fm", 2e5 + 12.5e3 * k, 10e3, 20, 90 * k) for k in (-1, 0, 1)]
    assert count(simulate(make_scene(*channels), 2**18), RATE, band=(2e5, 12.5e3)).count == 1


def test_real_samples_are_not_counted_twice(iq):
    assert count(simulate(make_scene(THREE[2]), 32768).real).count == 1


def test_dead_and_duplicate_channels_are_flagged_and_left_out(iq):
    report = count(np.vstack([iq, iq[:1], 0 * iq[:1]]))
    assert report.count == 3
    assert report.flags == ["dead-channel", "duplicate-channel"]


def test_clipping_is_flagged_at_any_scale(iq):
    loud = simulate(make_scene(*THREE, impairments=Impairments(noise_dbfs=-14)), 32768)
    assert count(loud * 2048).flags == ["clipping"]
    assert count(iq).flags == []


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("place", [0, 20001])
@pytest.mark.filterwarnings("error")
def test_a_frame_that_is_not_finite_has_no_count(iq, value, place):
    broken = iq.copy()
    broken[3, place] = value
    report = Counter().count(Frame(broken))
    assert (report.count, report.confidence, report.flags) == (None, None, ["invalid"])
    with pytest.raises(SrcnumError, match="NaN"):
        count(broken)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.ones((1000, 4)), {}, "transpose"),
        (np.ones(1000), {}, "array of antennas"),
        (np.ones((3, 4, 100)), {}, "count_batch"),
        (np.ones((4, 2)), {}, "too short"),
        (np.zeros((4, 1000)), {}, "fewer than two channels"),
        ("text", {}, "not an array of numbers"),
        (None, {"estimator": "music"}, "not an estimator"),
        (None, {"band": "1M:25k"}, "--rate"),
        (None, {"band": "433.92M:25k", "sample_rate": RATE}, "outside the span"),
        (None, {"sample_rate": 0}, "above zero"),
        (None, {"model": "nowhere"}, "not a folder"),
    ],
)
def test_bad_input_names_its_cause(iq, samples, options, message):
    with pytest.raises(SrcnumError, match=message):
        count(iq if samples is None else samples, **options)


@given(st.integers(2, 16), st.integers(4, 3000), st.sampled_from([1, 2, 50]), st.integers(0, 99))
def test_any_numbers_give_a_consistent_report(n_channels, n_samples, levels, seed):
    rng = np.random.default_rng(seed)
    parts = rng.integers(-levels, levels + 1, (n_channels, 2 * n_samples)).astype(np.float32)
    parts *= rng.random(2 * n_samples) < rng.choice([0.01, 1])
    report = Counter().count(Frame(parts.view(np.complex64), RATE))
    json.dumps(report.to_dict(), allow_nan=False)
    assert (report.count or 0) == sum(band.count for band in report.bands)


def test_memory_layout_changes_nothing(iq):
    assert count(np.asfortranarray(iq)) == count(iq)


def test_a_batch_gives_what_single_counts_give():
    scenes = draw_snapshots(np.random.default_rng(0), 300, 20, 5).iq
    scenes[7, 2] = 0
    assert count_batch(scenes).tolist() == [count(scene).count for scene in scenes]


def test_a_counter_survives_pickling(iq):
    counter, frame = Counter(estimator="ernet"), replace(Frame(iq), time_s=1.5)
    assert pickle.loads(pickle.dumps(counter)).count(frame) == counter.count(frame)


def test_counting_imports_neither_torch_nor_scipy():
    program = (
        "import sys, numpy, srcnum_hw;"
        "srcnum_hw.count(numpy.random.default_rng(0).normal(size=(4, 9000)));"
        "print({'torch', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(("n_channels", "n_samples"), [(2, 20000), (16, 2000), (16, 2**20)])
@pytest.mark.parametrize("cycles", [40 / 256, 0.2137])
def test_a_carrier_with_no_noise_is_one_transmitter(n_channels, n_samples, cycles):
    phases = np.random.default_rng(n_channels).random((n_channels, 1))
    carrier = np.exp(2j * np.pi * cycles * np.arange(n_samples)).astype(np.complex64)
    assert count(np.exp(2j * np.pi * phases).astype(np.complex64) * carrier).count == 1


@pytest.mark.parametrize("n_inside", [0, 1, 2])
def test_the_skirts_of_strong_neighbours_are_not_in_the_band(n_inside):
    neighbours = [Emitter("fm", 2e5 + 25e3 * k, 22e3, 25, 90 + 60 * k) for k in (-1, 1)]
    inside = [Emitter("qpsk", 2e5, 18e3, 12, bearing_deg) for bearing_deg in (220, 310)]
    iq = simulate(make_scene(*neighbours, *inside[:n_inside]), 2**17)
    assert count(iq, RATE, band=(2e5, 25e3)).count == n_inside


@given(st.floats(-1.19e6, 1.19e6), st.floats(2, 6.5), st.sampled_from([300, 5000]))
def test_every_band_reported_lies_within_the_chosen_one(iq, center_hz, decades, n_samples):
    width_hz = 10**decades
    report = count(iq[:, :n_samples], RATE, band=(center_hz, width_hz))
    assert report.count == sum(band.count for band in report.bands)
    for band in report.bands:
        assert band.width_hz >= 0
        assert abs(band.center_hz - center_hz) + band.width_hz / 2 <= width_hz / 2 + 1


@pytest.mark.parametrize("doppler_hz", [30, 120])
def test_a_moving_echo_is_not_another_transmitter(doppler_hz):
    echo = Echo(200, 1, -4, doppler_hz=doppler_hz)
    scene = make_scene(Emitter("qpsk", 3e5, 1e5, 20, 40, echoes=(echo,)))
    report = count(simulate(scene, 65536))
    assert report.count == 1
    assert report.bands[0].eigenvalues_db[1] > 10


@pytest.mark.parametrize("kind", ["tone", "fm", "qpsk"])
def test_a_steady_envelope_under_full_scale_is_not_flagged_as_clipping(kind):
    flaws = Impairments(noise_dbfs=-38)
    iq = simulate(make_scene(Emitter(kind, 3e5, 1e5, 40), impairments=flaws), 40 * 4096)
    assert np.abs(iq.view(np.float32)).max() < 1
    assert not any(examine(frame).flags for frame in np.hsplit(iq, 40))


@pytest.mark.parametrize(
    "emitter", [Emitter("tone", 3.9e5, 1e4, 25), Emitter("wide-fsk", 3e5, 2e5, 20)]
)
def test_a_peak_just_inside_the_band_is_counted(emitter):
    assert count(simulate(make_scene(emitter), 65536), RATE, band=(3e5, 2.1e5)).count == 1


def test_either_tone_of_wide_fsk_is_counted_in_a_band_of_its_own_and_its_image_is_not():
    scene = make_scene(Emitter("wide-fsk", 5e5, 4e5, 25), impairments=Impairments(noise_dbfs=-32))
    iq = simulate(scene, 65536)
    bands = [(center_hz, 1e5) for center_hz in (3.3e5, 6.7e5, -3.3e5, -6.7e5)]
    assert [count(iq, RATE, band=band).count for band in bands] == [1, 1, 0, 0]
