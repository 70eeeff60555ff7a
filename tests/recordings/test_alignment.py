"""Per-channel files that started at different times."""

import numpy as np
import pytest

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import InputError
from srcnum_hw.simulation.scene import Echo, Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.waveforms import complex_noise
from tests.recordings.samples import read_all, reports, scene_iq, write_channels

N = 2**15


def started_early(iq, leads):
    """Rows of one length, each of which starts `lead` samples before the others' common part."""
    return [
        row[max(leads) - lead :][: iq.shape[1] - max(leads)]
        for row, lead in zip(iq, leads, strict=True)
    ]


def received(signal, n_channels=4):
    rng = np.random.default_rng(1)
    phases = np.exp(2j * np.pi * rng.random((n_channels, 1)))
    return (phases * signal + 0.1 * complex_noise(rng, n_channels, len(signal))).astype("c8")


@pytest.mark.parametrize("leads", [(0, 37, 4818, 250), (9000, 0, 0, 0), (0, 0, 12, 0)])
def test_offsets_are_removed_and_not_counted(leads, tmp_path):
    iq = scene_iq(N)
    paths = write_channels(tmp_path, started_early(iq, leads))
    np.testing.assert_array_equal(read_all(paths), iq[:, max(leads) : N - max(leads)])
    assert [report["count"] for report in reports("replay", *paths)] == [2]


def test_transmitters_on_one_frequency_are_aligned_too(tmp_path):
    emitters = [Emitter("qpsk", 2e5, width, 20, 100 * n) for n, width in enumerate((3e5, 1e5, 2e5))]
    iq = simulate(make_scene(*emitters), N)
    paths = write_channels(tmp_path, started_early(iq, (0, 700, 31, 5000, 2)))
    np.testing.assert_array_equal(read_all(paths), iq[:, 5000:-5000])


def test_a_late_burst_and_a_long_offset(tmp_path):
    signal = complex_noise(np.random.default_rng(2), 400_000)
    signal[:300_000] = signal[320_000:] = 0
    iq = received(signal, 2)
    paths = write_channels(tmp_path, started_early(iq, (0, 70_000)))
    np.testing.assert_array_equal(read_all(paths), iq[:, 70_000:-70_000])


def test_files_that_stopped_together_align_by_their_lengths(tmp_path):
    iq = scene_iq(N)
    paths = write_channels(tmp_path, [iq[0, 28000:], iq[1], iq[2, 9:], iq[3, 27000:]])
    np.testing.assert_array_equal(read_all(paths), iq[:, 28000:])


def test_a_strong_tone_and_a_dead_first_antenna_hide_nothing(tmp_path):
    iq = received(
        10 * np.exp(0.3j * np.arange(N)) + 0.3 * complex_noise(np.random.default_rng(2), N)
    )
    iq[0] = received(np.zeros(N))[0]
    read = read_all(write_channels(tmp_path, started_early(iq, (0, 0, 900, 40))))
    np.testing.assert_array_equal(read[1:], iq[1:, 900:-900])


def test_a_repeated_waveform_is_lined_up(tmp_path):
    iq = received(np.tile(complex_noise(np.random.default_rng(2), 1024), N // 1024))
    np.testing.assert_array_equal(read_all(write_channels(tmp_path, iq)), iq)
    read = read_all(write_channels(tmp_path, started_early(iq, (0, 300, 5000, 77))))
    assert np.abs(np.corrcoef(read)).min() > 0.95


@pytest.mark.parametrize("n_channels", [2, 5])
@pytest.mark.parametrize(
    "emitters",
    [
        [],
        [("tone", 1e5, 5e4)],
        [("tone", 1e5, 1e4), ("tone", 1.02e5, 1e4)],
        [("fm-tone", 1e5, 5e4)],
        [("am", -3e5, 1e4), ("fm", 3e5, 1e4)],
        [("noise", 1e5, 2e3), ("noise", 1.04e5, 2e3)],
        [("qpsk", 0, 4e5), ("qpsk", 2e5, 4e5)],
        [("ofdm", 0, 2e6)],
    ],
    ids=str,
)
def test_files_that_started_together_are_left_alone(emitters, n_channels, tmp_path):
    on_air = [Emitter(*emitter, 25, 70 + 190 * n) for n, emitter in enumerate(emitters)]
    iq = simulate(make_scene(*on_air, n_channels=n_channels), N // 2)
    np.testing.assert_array_equal(read_all(write_channels(tmp_path, iq)), iq)


def test_an_echo_does_not_move_calibrated_files(tmp_path):
    emitter = Emitter("qpsk", 0, 2e4, 30, echoes=(Echo(120, 25, -2, 90),))
    iq = simulate(make_scene(emitter), N)
    assert read_all(write_channels(tmp_path, iq), calibration="applied").shape == iq.shape


def test_files_with_no_time_in_common_are_refused(tmp_path):
    paths = write_channels(tmp_path, [scene_iq(N)[n, n * 8192 :][:8192] for n in range(4)])
    with pytest.raises(InputError, match=r"started too far apart.*--no-align"):
        read_all(paths)
    assert len(reports("replay", *paths, "--no-align")) == 1


def test_a_calibrations_delays_are_left_for_the_counter(tmp_path):
    iq = scene_iq(N)
    calibration = Calibration(np.array([0.0, 100, 0, 0]), np.zeros(4), np.zeros(4))
    paths = write_channels(tmp_path, started_early(iq, (0, 100, 500, 0)))
    aligned = calibration.align(read_all(paths, calibration=calibration))
    np.testing.assert_array_equal(aligned, iq[:, 500:][:, : aligned.shape[1]])
