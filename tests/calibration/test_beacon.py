import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.calibration.beacon import blind_pairs, strongest_band, wiring_fault
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.simulation.scene import DEFAULT_CENTER_HZ, Emitter, make_scene, standard_array
from srcnum_hw.simulation.simulator import simulate

ARRAY = standard_array(5)


def steering(bearing_deg):
    return ARRAY.steering(bearing_deg, DEFAULT_CENTER_HZ)


def fault(ratio, bearing_deg, earlier_deg=None):
    errors = Calibration(np.zeros(5), np.zeros(5), np.angle(ratio / ratio[0], deg=True))
    return wiring_fault(errors, ARRAY, bearing_deg, DEFAULT_CENTER_HZ, earlier_deg)


@given(st.floats(0, 360), st.lists(st.floats(-15, 15), min_size=5, max_size=5))
def test_unequal_cables_are_no_fault(bearing_deg, cables_deg):
    assert fault(np.exp(1j * np.radians(cables_deg)), bearing_deg) is None


@pytest.mark.parametrize(
    ("order", "text"),
    [
        ([0, 2, 1, 3, 4], "1 and 2"),
        ([3, 1, 2, 0, 4], "0 and 3"),
        ([0, 1, 3, 2, 4], "2 and 3"),
        ([0, 4, 3, 2, 1], "clockwise"),
        ([1, 2, 3, 4, 0], "at 306 degrees"),
    ],
)
def test_wrong_wiring_is_named(order, text):
    assert text in fault(steering(18)[order] / steering(18), 18)


def test_two_bearings_reveal_a_swap_with_no_other_reference():
    change = steering(110) / steering(18)
    assert "1 and 3" in fault(change[[0, 3, 2, 1, 4]] / change, 110, earlier_deg=18)


def test_a_beacon_on_an_axis_of_symmetry_is_blind_to_some_swaps():
    assert blind_pairs(ARRAY, 0, DEFAULT_CENTER_HZ) == [(1, 4), (2, 3)]
    assert blind_pairs(ARRAY, 18, DEFAULT_CENTER_HZ) == []


def test_the_strongest_signal_is_found():
    scene = make_scene(Emitter("fm", -240e3, 25e3, 30), Emitter("qpsk", 600e3, 50e3, 15))
    assert np.mean(strongest_band(simulate(scene, 2**16))) == pytest.approx(-0.1, abs=0.005)
    assert strongest_band(simulate(make_scene(), 2**16)) is None
