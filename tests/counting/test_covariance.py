import numpy as np
import pytest
from scipy import signal

from srcnum_hw.counting.covariance import bin_covariances, choose_n_bins, eigenvalues
from srcnum_hw.counting.islands import find_islands, heights_db
from srcnum_hw.counting.levelling import level
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.waveforms import complex_noise


@pytest.mark.parametrize(("n_samples", "overlap"), [(2**14, 128), (2**18, 0)])
def test_covariances_match_scipys_cross_spectra(n_samples, overlap):
    iq = complex_noise(np.random.default_rng(0), 3, n_samples)
    window = np.sin(np.pi * (np.arange(256) + 0.5) / 256) ** 2
    _, expected = signal.csd(
        iq[None], iq[:, None], window=window, noverlap=overlap, detrend=False, return_onesided=False
    )
    expected = np.fft.fftshift(expected.transpose(2, 0, 1), axes=0)
    beside_dc = np.r_[:127, 130:256]
    found = bin_covariances(iq, 256).covariances
    assert np.abs(found - expected)[beside_dc].max() < 1e-5


@pytest.mark.parametrize("place", [0, 1000, 131071, 131072, 200_002])
def test_every_sample_is_used(place):
    iq = np.zeros((2, 200_003), np.complex64)
    iq[0, place] = 1
    assert bin_covariances(iq, 256).covariances[10, 0, 0].real > 0


def test_bins_follow_the_frame_length():
    lengths = [20, 239, 240, 1000, 65536, 2**20]
    assert [choose_n_bins(5, n) for n in lengths] == [1, 1, 16, 64, 256, 256]


def test_levelling_whitens_unequal_coherent_noise_beside_a_signal():
    flaws = Impairments(noise_db=8, noise_coherence=0.35, roll_off_db=0)
    scene = make_scene(Emitter("noise", 6e5, 9e5, 15), impairments=flaws)
    levelled = level(bin_covariances(simulate(scene, 65536), 256))
    assert eigenvalues(levelled.white[20:110].mean(axis=0)) == pytest.approx(np.ones(5), abs=0.08)
    assert eigenvalues(levelled.plain[20:110].mean(axis=0))[0] > 1.4


def test_every_step_up_is_an_island():
    ranks = np.array([0, 1, 1, 2, 1, 1, 2, 3, 2, 0, 0, 1])
    occupied = (ranks > np.arange(4)[:, None])[None]
    fine_db = 3.0 * occupied[0].T
    islands = find_islands(occupied, fine_db, heights_db(fine_db))
    found = zip(islands.level.tolist(), islands.low.tolist(), islands.high.tolist(), strict=True)
    assert sorted(found) == [(0, 1, 9), (0, 11, 12), (1, 3, 4), (1, 6, 9), (2, 7, 8)]


@pytest.mark.filterwarnings("error")
def test_noise_that_was_measured_as_nothing_still_levels():
    bins = bin_covariances(simulate(make_scene(Emitter("noise", 6e5, 9e5, 15)), 4096), 64)
    white = level(bins, noise=np.zeros_like(bins.covariances)).white
    assert 0 < eigenvalues(white).min() < eigenvalues(white).max() < 1e12
