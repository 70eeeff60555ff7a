import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.estimators.criteria import aic_and_mdl, criterion_values

WAX_KAILATH = np.array([21.2359, 2.1717, 1.4279, 1.0979, 1.0544, 0.9432, 0.7324])
WAX_KAILATH_MDL = np.array([590.4, 67.2, 66.9, 80.7, 95.5, 105.2, 110.5])


def test_mdl_reproduces_wax_and_kailath():
    assert criterion_values(WAX_KAILATH, 100)[1] == pytest.approx(WAX_KAILATH_MDL, abs=0.06)
    assert aic_and_mdl(WAX_KAILATH, 100)[1] == 2


def test_aic_has_the_same_likelihood_and_its_own_penalty():
    parameters = np.array([0, 13, 24, 33, 40, 45, 48])
    expected = 2 * WAX_KAILATH_MDL + parameters * (2 - np.log(100))
    assert criterion_values(WAX_KAILATH, 100)[0] == pytest.approx(expected, abs=0.12)
    assert aic_and_mdl(WAX_KAILATH, 100)[0] == 2


def test_forward_backward_averaging_has_fewer_parameters():
    aic, _ = criterion_values(np.ones(4), 50, forward_backward=True)
    assert aic == pytest.approx([0, 8, 14, 18])


def test_each_row_of_a_batch_may_have_its_own_snapshots():
    batch = np.broadcast_to(WAX_KAILATH, (2, 3, 7))
    assert aic_and_mdl(batch, [10, 100, 10**6])[1].tolist() == [[1, 2, 6]] * 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("eigenvalues", "count"),
    [
        ([0, 0, 0], 0),
        ([5, 2, 0, 0], 2),
        ([5, 1e-16, 0, -1e-16], 1),
        (np.float32([5, 1e-7, 1e-9, -1e-7]), 1),
    ],
)
def test_noiseless_eigenvalues_give_their_rank(eigenvalues, count):
    assert aic_and_mdl(eigenvalues, 1000) == (count, count)


@given(st.lists(st.floats(1e-3, 1e3), min_size=2, max_size=16), st.floats(1e-30, 1e30))
def test_scale_changes_nothing(values, scale):
    values = np.sort(values)[::-1]
    expected = np.array(criterion_values(values, 64))
    assert np.array(criterion_values(values * scale, 64)) == pytest.approx(expected, abs=2e-6)
