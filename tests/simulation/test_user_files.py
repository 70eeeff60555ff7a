"""Scene files, array files and quantities, as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw import Array, Counter, SrcnumError, open_device
from srcnum_hw.geometry import load_array
from srcnum_hw.simulation.scene_file import load_scene
from srcnum_hw.units import format_hz, parse_band, parse_hz

SCENE = """
channels = 4
center_hz = "868 MHz"
[receiver]
gain_db = 1
[[emitter]]
kind = "FM"
frequency_hz = "868.3M"
bandwidth_hz = 25e3
bearing_deg = 75
[[emitter.echo]]
bearing_deg = 200
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_simulated_device_plays_a_scene_file(tmp_path, encoding, newline):
    path = tmp_path / "scène 1.toml"
    path.write_text(SCENE, encoding, newline=newline)
    with open_device("sim", scene=path, frame=32768) as radio:
        frame = next(iter(radio))
    (band,) = Counter().count(frame).bands
    assert (frame.n_channels, radio.true_count(frame), band.count) == (4, 1, 1)
    assert band.center_hz == pytest.approx(868.3e6, abs=5e3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("channels = ", "not valid TOML"),
        ("channels = 1", "from 2 to 16"),
        ("chanels = 4", "'chanels' is not a setting"),
        ("[emitter]\nkind = 'fm'", "double brackets"),
        ("[[emitter]]\nkind = 'morse'", "not a kind"),
        ("[[emitter]]\nsnr_db = nan", "snr_db"),
        ("[[emitter]]\nsnr_db = '10'", "snr_db"),
        ("[[emitter]]\nbandwidth_hz = 1e11", "twice the sample rate"),
        ("[[emitter]]\nfrequency_hz = '433,92M'", "not a frequency"),
        ("[[emitter]]\nfrequency_hz = 433.92", "outside the span"),
        ("[[emitter]]\nstart_s = 2\nstop_s = 1", "not after"),
        ("[[emitter]]\n" * 65, "64 at most"),
        ("#" * 2**24 + "\n", "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_scene_names_its_cause(tmp_path, text, message):
    (tmp_path / "scene.toml").write_text(text)
    with pytest.raises(SrcnumError, match=message):
        load_scene(tmp_path / "scene.toml")


def test_arrays_by_shape_preset_and_file(tmp_path):
    (tmp_path / "mine.toml").write_text("positions_m = [[0, 0], [0, -0.5]]")
    assert load_array(tmp_path / "mine.toml", 2) == load_array("ULA:0.5", 2) == Array.line(2, 0.5)
    assert load_array("kraken-200", 5) == load_array("uca:0.2", 5)
    assert load_array("uca:0.2", 5).spacing_m == pytest.approx(1.1756 * 0.2, rel=1e-4)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("uca:-1", "not a length"),
        ("uca:0,2", "not a length"),
        ("kraken-200", "5 elements"),
        ("ring", "not an array"),
    ],
)
def test_a_bad_array_names_its_cause(spec, message):
    with pytest.raises(SrcnumError, match=message):
        load_array(spec, 4)


@pytest.mark.parametrize("text", ["433.92M", "433.92 MHz", "433920k", "4.3392e8", " 0.43392g "])
def test_frequencies_as_people_type_them(text):
    assert parse_hz(text) == 433_920_000
    assert parse_band(f"{text}:12.5k") == (433_920_000, 12_500)


@given(st.integers(-(10**11), 10**11))
def test_a_written_frequency_reads_back(value_hz):
    assert parse_hz(format_hz(value_hz, 12)) == value_hz
