from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.geometry import SPEED_OF_LIGHT_M_S, Array
from srcnum_hw.sample_format import RTL_BYTES
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import Simulator, simulate, simulate_with_signals
from srcnum_hw.simulation.waveforms import WAVEFORMS

RATE = 2.4e6
IDEAL = replace(Impairments.none(), noise_dbfs=0)


def spectrum(samples):
    return np.fft.fftfreq(samples.size, 1 / RATE), np.abs(
        np.fft.fft(samples * np.hanning(samples.size))
    ) ** 2


@pytest.mark.parametrize("kind", WAVEFORMS)
def test_each_waveform_has_its_power_frequency_and_bandwidth(kind):
    scene = make_scene(Emitter(kind, 3e5, 120e3, 20), n_channels=2, impairments=IDEAL)
    iq, (sent,) = simulate_with_signals(scene, 100_000)
    assert np.mean(np.abs(sent) ** 2) == pytest.approx(100 * 120e3 / RATE, rel=0.06)
    assert np.mean(np.abs(iq[0] - sent) ** 2) == pytest.approx(1, rel=0.02)
    frequencies_hz, powers = spectrum(sent)
    assert powers[np.abs(frequencies_hz - 3e5) < 65e3].sum() > 0.88 * powers.sum()


def test_a_tone_is_continuous_across_blocks():
    _, (sent,) = simulate_with_signals(
        make_scene(Emitter("tone", 123_456.7), n_channels=2), 200_000
    )
    steps = np.angle(sent[1:] * sent[:-1].conj())
    assert np.abs(steps - 2 * np.pi * 123_456.7 / RATE).max() < 1e-3


@given(st.lists(st.integers(1, 900), min_size=1, max_size=5))
def test_how_a_stream_is_read_changes_nothing(lengths):
    scene = make_scene(
        Emitter(bandwidth_hz=5e5), n_channels=2, impairments=Impairments(skew_samples=30)
    )
    simulator, whole = (Simulator(scene, block_samples=500) for _ in range(2))
    assert np.array_equal(np.hstack([simulator.read(n) for n in lengths]), whole.read(sum(lengths)))


def test_a_wave_reaches_the_antenna_that_faces_it_first():
    quarter_wave = Array.circle(4, SPEED_OF_LIGHT_M_S / 433.92e6 / 4)
    iq = simulate(
        make_scene(Emitter(snr_db=50, bearing_deg=90), array=quarter_wave, impairments=IDEAL), 4096
    )
    assert np.degrees(np.angle(iq @ iq[0].conj())) == pytest.approx([0, 90, 0, -90], abs=0.5)


def test_a_positive_delay_makes_a_channel_late():
    scene = make_scene(Emitter("noise", 0, 2 * RATE, 30, None), n_channels=2, impairments=IDEAL)
    iq = simulate(
        replace(scene, receiver=replace(scene.receiver, delay_samples=np.array([0, 70.0]))), 4096
    )
    assert np.abs(np.correlate(iq[1], iq[0], "full")).argmax() - 4095 == 70


def test_noise_has_the_stated_coherence():
    iq = simulate(
        make_scene(n_channels=2, impairments=replace(IDEAL, noise_coherence=0.3), seed=1), 65536
    )
    assert abs(np.corrcoef(iq)[0, 1]) == pytest.approx(0.3, abs=0.02)


def test_eight_bit_samples_are_a_dongles_bytes_and_clip():
    iq = simulate(make_scene(impairments=Impairments(noise_dbfs=-3)), 4096)
    stored = RTL_BYTES.encode(iq)
    assert np.abs(RTL_BYTES.decode(stored) - iq).max() < 1e-6
    assert np.isin(stored, [0, 255]).mean() > 0.02


def test_a_burst_is_on_when_the_truth_says_so():
    scene = make_scene(Emitter(start_s=0.001, stop_s=0.002, period_s=0.004), n_channels=2)
    _, (sent,) = simulate_with_signals(scene, 8 * 2400)
    on = np.mean(np.abs(sent.reshape(8, -1)) ** 2, axis=1) > 0.1
    assert on.tolist() == [False, True, False, False] * 2
    assert [scene.true_count(k / 1000, (k + 1) / 1000) for k in range(8)] == on.tolist()
