import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from srcnum_hw import count, open_device
from srcnum_hw.calibration import store
from srcnum_hw.calibration.model import Calibration, wrap_deg
from srcnum_hw.cli.wizard import bench
from srcnum_hw.devices.base import Device, Settings
from srcnum_hw.errors import DeviceError
from srcnum_hw.frame import Frame
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import Simulator, simulate

SIM = ("--device", "sim", "--frame", 32768)
BEACON = Emitter("fm", 240e3, 25e3, snr_db=30, bearing_deg=18)
KRAKEN = ("--device", "kraken", "--array", "uca:0.194")
CABLES_DEG = np.array([0, 9, -12, 5, -7])


class SelfCalibrating(Device):
    """A radio like a Kraken: a server has removed its tuners' errors, and USB reports them."""

    name = identity = "kraken"

    def __init__(self, *emitters, usb=False, order=range(5), seed=0):
        super().__init__(Settings())
        flaws = Impairments(3 * usb, 180 * usb, 0.2 * usb, ripple_deg=0, noise_coherence=0.1)
        scene = make_scene(*emitters, impairments=flaws, seed=seed)
        errors = [
            getattr(scene.receiver, name) for name in ("delay_samples", "gain_db", "phase_deg")
        ]
        self.tuners = Calibration(*(error - error[0] for error in errors)) if usb else None
        receiver = replace(scene.receiver, phase_deg=scene.receiver.phase_deg + CABLES_DEG)
        array = scene.array.from_points(scene.array.points_m[list(order)])
        self.simulator = Simulator(replace(scene, receiver=receiver, array=array))

    def read(self):
        iq = self.simulator.read(2**16)
        return Frame(iq, 2.4e6, 433.92e6, 0, 20, not self.tuners, self.tuners)

    def connect(self):
        pass

    close = discard_stale = connect


@pytest.fixture
def plug(monkeypatch):
    return lambda radio: monkeypatch.setattr(bench, "open_device", lambda *_, **__: radio)


def stored():
    (path,) = store.folder().iterdir()
    return store.load(path)


def test_unattended_on_the_simulator_and_then_found(calibrate, worst_errors):
    result = calibrate(*SIM, "--yes")
    assert result.exit_code == 0
    assert "before" in result.stdout
    with open_device("sim", frame=1024) as radio:
        found = store.find(radio, radio.read())
    assert (worst_errors(found, radio.scene.receiver) < [0.005, 0.05, 0.6]).all()
    assert found.array == radio.scene.array


def test_a_newcomer_is_led_through_every_step(calibrate, worst_errors):
    tuning, beacon = ["433", "433.92M"], [2, "north", 18, "y", "y", 100, "y"]
    noise_and_defaults = ["y"] + [""] * 12
    result = calibrate(*SIM, answers=[*tuning, *beacon, *noise_and_defaults])
    assert result.exit_code == 0
    for text in ["Add M for MHz", "not a bearing", "of those expected", "own: 0 of"]:
        assert text in result.stderr
    assert stored().noise is not None
    assert worst_errors(stored(), open_device("sim").scene.receiver)[2] < 0.6


def test_without_answers_it_names_the_way_out(calibrate):
    assert "give --yes" in calibrate(*SIM).stderr


def test_a_bare_recording_needs_no_rate_or_array(calibrate, reference_scene, worst_errors):
    scene = reference_scene(skew_samples=5000, phase_noise_deg=0, noise_coherence=0)
    np.save("reference.npy", simulate(scene, 2**17))
    assert calibrate("--from", "reference.npy", "--yes", "--output", "cal.json").exit_code == 0
    document = json.loads(Path("cal.json").read_text())
    errors = worst_errors(Calibration.from_dict(document), scene.receiver)
    assert (errors < [0.002, 0.05, 0.1]).all()
    assert document["sample_rate_hz"] is None

    np.save("noise.npy", simulate(replace(scene, emitters=()), 2**16))
    assert calibrate("--from", "noise.npy", "--noise-only", "-y", "-o", "cal.json").exit_code == 0
    merged = json.loads(Path("cal.json").read_text())
    assert merged["channels"] == document["channels"]
    assert merged["noise"]


def test_one_file_for_each_channel_keeps_its_offset(calibrate, reference_scene):
    scene = reference_scene(n_channels=2, delays=[0, 700.25])
    for channel, row in enumerate(simulate(scene, 2**14)):
        row.tofile(f"ch{channel}.cf32")
    assert calibrate("--from", "ch0.cf32", "ch1.cf32", "--yes").exit_code == 0
    assert store.load("ch0.calibration.json").delay_samples[1] == pytest.approx(700.25, abs=0.01)


def test_a_frame_from_heimdall(calibrate, test_data):
    calibrate("--from", test_data / "heimdall/cal_unaligned.iqf", "--yes", "--output", "cal.json")
    assert store.load("cal.json").whole_delays.tolist() == [0, 37, -113, 250, -8]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"snr_db": 2}, "weak"), ({"snr_db": -40}, "absent"), ({"noise_dbfs": -20}, "clipped")],
)
def test_the_previous_calibration_survives_a_refusal(calibrate, reference_scene, change, cause):
    np.save("poor.npy", simulate(reference_scene(**change), 2**14))
    Path("cal.json").write_text("previous")
    result = calibrate("--from", "poor.npy", "--yes", "--output", "cal.json")
    assert result.exit_code == 1
    assert cause in result.stderr
    assert Path("cal.json").read_text() == "previous"


def test_drifting_phases_fail_verification(calibrate, reference_scene):
    iq = simulate(reference_scene(), 2**15)
    iq[2] *= np.exp(1j * np.linspace(0, 0.4, 2**15))
    np.save("drift.npy", iq)
    assert "channel 2 moved" in calibrate("--from", "drift.npy", "--yes").stderr
    assert not list(Path().glob("*.json"))


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("--from a.npy -o a.npy", "would destroy"),
        ("--from a.npy -o nowhere/cal.json", "no folder"),
        ("--from a.npy --bearing 10", "Give --array"),
        ("--from a.npy --bearing 10 --array uca:0.2", "Give --freq"),
        ("--from a.npy --band 1M:10k", "Give --rate"),
        ("--from a.npy --device sim", "not both"),
        ("a.npy", "--from a.npy"),
        ("--from a.npy --array uca:0.5 --freq 868M", "ambiguous"),
        ("--from a.npy --array uca:0.05 --freq 100M", "will merge"),
    ],
)
def test_mistakes_are_explained(calibrate, reference_scene, arguments, text):
    np.save("a.npy", simulate(reference_scene(), 4096))
    assert text in calibrate(*arguments.split(), "--yes").stderr


def test_a_recorded_beacon_has_its_geometry_taken_out(calibrate, worst_errors):
    scene = make_scene(BEACON, impairments=Impairments(skew_samples=0))
    np.save("beacon.npy", simulate(scene, 2**17))
    options = ["--bearing", 18, "--array", "uca:0.194", "--freq", "433.92M", "--rate", "2.4M"]
    result = calibrate("--from", "beacon.npy", *options, "--yes", "--output", "cal.json")
    assert "cannot reveal swapped" in result.stderr
    assert worst_errors(store.load("cal.json"), scene.receiver)[2] < 0.7


@pytest.mark.parametrize("usb", [False, True])
def test_a_beacon_gives_only_what_lies_outside_the_radios_own_loop(calibrate, plug, usb):
    plug(SelfCalibrating(BEACON, usb=usb))
    assert calibrate(*KRAKEN, "--bearing", 18, "--noise", "--yes").exit_code == 0
    assert stored().phase_deg == pytest.approx(CABLES_DEG, abs=0.5)
    restarted = SelfCalibrating(usb=usb, seed=1)
    total = store.find(restarted, restarted.read())
    tuners_deg = restarted.tuners.phase_deg if usb else 0
    assert wrap_deg(total.phase_deg - tuners_deg) == pytest.approx(CABLES_DEG, abs=0.5)


def test_noise_is_stored_apart_from_the_tuners_errors(calibrate, plug):
    plug(radio := SelfCalibrating(usb=True))
    assert calibrate(*KRAKEN, "--noise-only", "--yes").exit_code == 0
    frame = radio.read()
    noise = store.find(radio, frame).noise.mean(axis=0)
    assert noise == pytest.approx(np.cov(frame.iq), abs=0.03 * float(frame.iq.var()))


def test_swapped_cables_are_refused(calibrate, plug):
    plug(SelfCalibrating(BEACON, order=[0, 3, 2, 1, 4]))
    result = calibrate(*KRAKEN, "--bearing", 18, "--yes")
    assert "channels 1 and 3 seem to be swapped" in result.stderr
    assert not store.folder().exists()


def test_a_server_is_offered_the_steps_that_it_can_use(calibrate, plug):
    plug(SelfCalibrating())
    assert "--bearing" in calibrate(*KRAKEN, "--yes").stderr


@pytest.mark.parametrize(("flags", "absorbed"), [((), False), (("--own-noise",), True)])
def test_yes_alone_hides_no_transmitter(calibrate, plug, flags, absorbed):
    plug(SelfCalibrating(BEACON))
    assert "434.1" in calibrate(*KRAKEN, "--noise-only", "--yes", *flags).stderr
    levels = stored().noise[:, 0, 0].real
    assert (levels.max() > 3 * np.median(levels)) == absorbed


def test_a_real_receivers_own_line_is_counted_until_it_is_vouched_for(calibrate, test_data):
    reference, later = np.split(np.load(test_data / "real/usrp_idle_2ch.npy"), 2, axis=1)
    np.save("idle.npy", reference)
    calibrate("--from", "idle.npy", "--noise-only", "--yes", "--output", "cal.json")
    assert count(later, calibration="cal.json").count > 0
    calibrate("--from", "idle.npy", "--noise-only", "--own-noise", "--yes", "--output", "cal.json")
    assert count(later, calibration="cal.json").count == 0


def test_a_radio_is_looked_for_when_none_is_named(calibrate, monkeypatch):
    tried = []

    def absent(kind, address, **_):
        tried.append((kind, address))
        raise DeviceError("Nothing there.")

    monkeypatch.setattr(bench, "open_device", absent)
    assert "srcnum-hw doctor" in calibrate("--yes").stderr
    assert tried == [("kraken", None), ("pluto", None)]
