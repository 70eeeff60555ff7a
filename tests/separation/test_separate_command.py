import json

import numpy as np
import pytest
import sigmf
import soundfile
from click.testing import CliRunner

from srcnum_hw.cli.main import cli
from srcnum_hw.evaluation.separation_scenes import five_signals, sinr_db
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate, transmitted

RATE_HZ, CENTER_HZ = 2.4e6, 433.92e6
PAIR = Emitter("qpsk", 300e3, 100e3, 18, 30), Emitter("fm", 303e3, 100e3, 15, 150)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*args):
    return CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)


def separate(iq, *args):
    np.save("input.npy", iq)
    return invoke(
        "separate", "input.npy", "--rate", "2.4M", "--freq", "433.92M", "-o", "out", *args
    )


def rows(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("method", ["batch", "sala"])
def test_each_transmitter_becomes_a_valid_decimated_recording(method):
    scene, n_samples = make_scene(*PAIR), 150_001
    result = separate(simulate(scene, n_samples), "--frame", 2**15, "--method", method, "--json")
    sent, found = transmitted(scene, n_samples), []
    for row in rows(result):
        recording = sigmf.fromfile(row["files"][0])
        recording.validate()
        rate_hz = recording.get_global_field("core:sample_rate")
        offset_hz = recording.get_captures()[0]["core:frequency"] - CENTER_HZ
        assert 100e3 < rate_hz <= 300e3
        shifted = sent * np.exp(-2j * np.pi * offset_hz / RATE_HZ * np.arange(n_samples))
        true_db = sinr_db(recording.read_samples()[None], shifted[:, :: round(RATE_HZ / rate_hz)])
        assert recording.get_global_field("srcnum:quality_db") == pytest.approx(
            true_db.max(), abs=2
        )
        assert true_db.max() > 18
        found.append(true_db.argmax())
    assert sorted(found) == [0, 1]


@pytest.mark.parametrize("mode", ["fm", "am"])
def test_audio_holds_each_transmitter_s_own_tone(mode):
    rng, times_s = np.random.default_rng(0), np.arange(2**18) / RATE_HZ
    tones = np.sin(2 * np.pi * np.array([[700], [1900]]) * times_s)
    sent = np.exp(3j * tones) if mode == "fm" else 1 + 0.7 * tones
    sent = sent * np.exp(2j * np.pi * np.array([[200e3], [200.3e3]]) * times_s)
    iq = rng.standard_normal((4, 4)).view(complex) @ sent
    iq += 0.3 * rng.standard_normal((4, 2**19)).view(complex)
    result = separate(iq, "--audio", mode, "--sources", 2, "--frame", 2**17, "--json")
    peaks_hz = []
    for row in rows(result):
        sound, rate_hz = soundfile.read(row["files"][1])
        assert sound.size / rate_hz == pytest.approx(times_s[-1], rel=0.01)
        assert 0.05 < sound.std() < 0.3
        peaks_hz.append(np.abs(np.fft.rfft(sound)).argmax() * rate_hz / sound.size)
    assert sorted(peaks_hz) == pytest.approx([700, 1900], abs=15)


def test_time_off_the_air_is_left_out_and_dated():
    keyed = Emitter("qpsk", -500e3, 100e3, 18, 30, stop_s=0.02, period_s=0.08)
    (row,) = rows(separate(simulate(make_scene(keyed), 2**18), "--frame", 2**15, "--json"))
    recording = sigmf.fromfile(row["files"][0])
    rate_hz, last = recording.get_global_field("core:sample_rate"), recording.get_captures()[-1]
    skipped_s = (last["core:global_index"] - last["core:sample_start"]) / rate_hz
    assert 0.03 < skipped_s < 0.06


def test_a_transmitter_that_outgrows_its_recording_gets_a_second_part():
    narrow = Emitter("qpsk", 0.5e6, 30e3, 20, 30, stop_s=0.027)
    wide = Emitter("qpsk", 0.5e6, 400e3, 20, 30, start_s=0.027, stop_s=1)
    (row,) = rows(separate(simulate(make_scene(narrow, wide), 2**17), "--frame", 2**15, "--json"))
    assert row["files"][-1].endswith("_part2.sigmf-meta")
    assert sigmf.fromfile(row["files"][-1]).get_global_field("core:sample_rate") > 400e3


def test_a_mixture_is_named_and_annotated_as_one():
    twins = [Emitter("noise", 3e5, 200e3, 18, bearing_deg) for bearing_deg in (30, 150)]
    result = separate(simulate(make_scene(*twins), 2**16))
    assert "Could not separate 1, 2" in result.stderr
    assert "transmitter-" not in result.stdout
    recording = sigmf.fromfile("out/mixture-1.sigmf-meta")
    assert recording.get_global_field("srcnum:separated") is False
    assert recording.get_annotations()[0]["core:label"] == "mixture"


def test_earlier_files_are_replaced_only_when_asked(tmp_path):
    iq, earlier = simulate(make_scene(*PAIR), 2**15), tmp_path / "out/transmitter-1.sigmf-data"
    earlier.parent.mkdir()
    earlier.write_text("mine")
    (tmp_path / "out/transmitter-9.wav").write_text("mine too")
    refused = separate(iq)
    assert (refused.exit_code, earlier.read_text()) == (1, "mine")
    assert "--overwrite" in refused.stderr
    assert "Left from before: transmitter-9.wav" in separate(iq, "--overwrite").stderr
    assert earlier.stat().st_size > 1000


def test_the_input_is_never_replaced():
    soundfile.write("mixture-1.wav", np.eye(1000, 2), 8000)
    result = invoke("separate", "mixture-1.wav", "-o", ".", "--overwrite")
    assert "could be replaced" in result.stderr


@pytest.mark.parametrize("n_channels", [2, 4, 5])
def test_a_sound_file_is_split_into_sound_files(n_channels):
    rng = np.random.default_rng(n_channels)
    sent = five_signals(30_000, rng)[:n_channels]
    mixed = rng.standard_normal((n_channels, n_channels)) @ sent
    soundfile.write("mix.wav", mixed.T / np.abs(mixed).max(), 10_000, "PCM_24")
    result = invoke("separate", "mix.wav", "-o", "out", "--frame", 10_000, "--json")
    parts = np.array([soundfile.read(row["files"][0])[0] for row in rows(result)])
    assert parts.shape == sent.shape
    assert sinr_db(parts, sent).min() > 30


def test_a_wav_of_i_and_q_is_taken_as_radio():
    iq = simulate(make_scene(*PAIR), 2**15)
    soundfile.write("iq.wav", np.ascontiguousarray(iq.T).view(np.float32), 48_000, "FLOAT")
    assert invoke("separate", "iq.wav", "-o", "out").stdout.count(".sigmf-meta") == 2


def test_a_radio_is_separated_for_a_time():
    result = invoke("separate", "--device", "sim", "--rate", "600k", "--seconds", 0.4, "-o", "out")
    assert result.stdout.count("transmitter-") == 2


def test_an_empty_span_writes_nothing(tmp_path):
    assert "Found no transmitter" in separate(simulate(make_scene(), 2**15)).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "either a recording or --device"),
        (["mono.wav"], "has 1 channel"),
        (["text.wav"], "not a sound file"),
        (["nan.npy"], "NaN"),
        (["input.npy", "--audio", "fm"], "needs the sample rate"),
    ],
)
def test_bad_input_is_explained(args, message, tmp_path):
    soundfile.write("mono.wav", np.zeros(1000), 8000)
    (tmp_path / "text.wav").write_text("hello")
    np.save("input.npy", simulate(make_scene(*PAIR), 2**15))
    np.save("nan.npy", np.full((3, 1000), np.nan + 0j))
    result = invoke("separate", *args, "-o", "out")
    assert result.exit_code
    assert message in result.stderr


def test_evaluate_runs_both_cases_and_draws_them(tmp_path):
    for name, clip in zip("ab", np.random.default_rng(0).laplace(0, 0.05, (2, 9000)), strict=True):
        soundfile.write(f"{name}.wav", clip, 8000)
    args = "evaluate", "separation", "a.wav", "b.wav", "--trials", 1, "--samples", 8000
    (document,) = rows(invoke(*args, "--json", "--plot", "rules.png"))
    for case in document["cases"].values():
        assert len(case) == 6
        assert case["SALA"]["steady_error_db"] < -15
    assert (tmp_path / "rules.png").read_bytes().startswith(b"\x89PNG")
    assert invoke(*args).stdout.count("SALA") == 2
