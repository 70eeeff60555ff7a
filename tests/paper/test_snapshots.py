import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.counting.smoothing import smooth
from srcnum_hw.errors import InputError
from srcnum_hw.simulation.snapshots import draw_snapshots


def draw(*args, **options):
    return draw_snapshots(np.random.default_rng(0), *args, **options)


def powers(scenes):
    return np.mean(np.abs(scenes.iq) ** 2, axis=(1, 2))


def test_sources_have_unit_power_and_the_snr_sets_the_noise():
    snr_db = np.linspace(-3, 20, 60)
    scenes = draw(60, 2000, snr_db)
    assert scenes.iq.shape == (60, 10, 2000)
    assert set(scenes.counts) == set(range(6))
    assert powers(scenes) == pytest.approx(scenes.counts + 10 ** (-snr_db / 10), rel=0.1)


def test_unequal_powers_fill_their_range():
    scenes = draw(200, 1000, 40, max_sources=1, n_sensors=2, power_spread_db=10)
    levels_db = 10 * np.log10(powers(scenes)[scenes.counts == 1])
    assert (levels_db.min(), levels_db.max()) == pytest.approx((0, 10), abs=0.7)


def test_smoothing_restores_the_rank_that_coherent_sources_lose():
    scenes = draw(600, 20, 200, max_sources=3, coherent=True)
    covariances = scenes.covariances()[scenes.counts == 3]
    ranks = np.linalg.matrix_rank(covariances, tol=1e-11)
    assert np.bincount(ranks)[1:] / ranks.size == pytest.approx([1 / 3] * 3, abs=0.12)
    assert np.mean(np.linalg.matrix_rank(smooth(covariances, 5), tol=1e-11) == 3) > 0.97


@given(st.integers(1, 10))
def test_smoothing_is_the_covariance_of_all_forward_and_backward_sub_arrays(size):
    scenes = draw(2, 7, 0)
    forward = np.concatenate([scenes.iq[:, t : t + size] for t in range(11 - size)], axis=-1)
    both = np.concatenate([forward, forward[:, ::-1].conj()], axis=-1)
    expected = both @ both.conj().mT / both.shape[-1]
    np.testing.assert_allclose(smooth(scenes.covariances(), size), expected, atol=1e-5)


@pytest.mark.parametrize("size", [0, 5])
def test_a_sub_array_must_fit(size):
    with pytest.raises(InputError, match="does not fit"):
        smooth(np.eye(4), size)
