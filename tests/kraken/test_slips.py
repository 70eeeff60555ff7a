from dataclasses import replace

import numpy as np
import pytest

from srcnum_hw.devices.kraken.slips import LOOK_SAMPLES, Look
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Echo, Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate

WIDE = Emitter("noise", 0, 2.8e6, 10, 70)
NARROW = Emitter("qpsk", 4e5, 1e5, 15, 40)


def loose_antenna(scene):
    return replace(scene, receiver=replace(scene.receiver, antenna_db=np.r_[0, 0, -60, 0, 0]))


@pytest.mark.parametrize(
    "scene",
    [
        make_scene(impairments=Impairments(roll_off_db=15, spurs=4)),
        make_scene(NARROW, Emitter("fm", -7e5, 2e4, 20, 200, start_s=0.014)),
        make_scene(replace(NARROW, stop_s=0.0136), replace(NARROW, bearing_deg=99, start_s=0.0137)),
        make_scene(replace(NARROW, echoes=(Echo(150, 9, -2),))),
        loose_antenna(make_scene(NARROW)),
        loose_antenna(make_scene(WIDE)),
    ],
    ids=["empty", "newcomer", "handover", "echo", "loose antenna", "loose antenna, wide"],
)
def test_sound_scenes_raise_no_suspicion(scene):
    earlier, later = map(Look, np.hsplit(simulate(scene, 2 * LOOK_SAMPLES), 2))
    assert not later.slipped()
    assert not later.jumped_from(earlier)


@pytest.mark.parametrize("emitter", [NARROW, WIDE], ids=["narrow", "wide"])
@pytest.mark.parametrize("n_lost", [1, 20, 200, 9000])
def test_a_slip_shows(emitter, n_lost):
    iq = simulate(make_scene(emitter), 2 * LOOK_SAMPLES + n_lost)
    iq[3, LOOK_SAMPLES:] = np.roll(iq[3, LOOK_SAMPLES:], -n_lost)
    earlier, later = map(Look, np.hsplit(iq[:, :-n_lost], 2))
    assert later.jumped_from(earlier)
    assert later.slipped() == ([3] if n_lost > 1 else [])
