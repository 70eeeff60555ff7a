import resource
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import sigmf

from srcnum_hw.calibration import store
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.errors import SrcnumError
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array
from srcnum_hw.recordings.writer import SigmfWriter
from srcnum_hw.sample_format import FLOAT32, RTL_BYTES, SampleFormat
from tests.recordings.samples import frames_of, invoke, reports, scene_iq

SIMULATOR = ["--device", "sim", "--frame", 16384, "--rate", "240k", "--seed", 4]


def calibration_of(n_channels, **where):
    return Calibration(
        np.zeros(n_channels), np.zeros(n_channels), 20.0 * np.arange(n_channels), **where
    )


@pytest.mark.parametrize(
    ("sample_format", "datatype"),
    [
        (FLOAT32, "cf32_le"),
        (RTL_BYTES, "cu8"),
        (SampleFormat("u1", 128, 127), "cu8"),
        (SampleFormat("<i2", 0, 2048), "ci16_le"),
    ],
)
def test_frames_come_back_as_they_were(sample_format, datatype, tmp_path):
    iq = sample_format.decode(sample_format.encode(scene_iq()[:, :1000]))
    first = Frame(iq, 1e6, 1e8, 0.25, 19.7, array=Array.line(4, 0.1), sample_format=sample_format)
    frames = [
        first,
        replace(first, time_s=0.251),
        replace(first, time_s=0.30000037, flags=("gap", "slipped-ch1")),
        replace(first, time_s=0.30100037, flags=("clipping",)),
        replace(first, time_s=0.30200037, iq=iq[:, :600], center_hz=2e8, phase_aligned=True),
        replace(first, time_s=0.4, calibration=calibration_of(4), array=None, gain_db=None),
    ]
    with SigmfWriter(tmp_path / "a.b") as writer:
        for frame in frames:
            writer.write(frame)

    def described(frame):
        exact = {"iq": frame.iq.tobytes(), "time_s": round(frame.time_s, 12)}
        return (
            vars(frame) | exact | {"calibration": frame.calibration and frame.calibration.to_dict()}
        )

    assert [*map(described, frames_of(tmp_path / "a.b"))] == [*map(described, frames)]
    written = sigmf.fromfile(writer.meta_path)
    written.validate()
    assert (len(written), written.get_global_field("core:datatype")) == (5600, datatype)
    indices = [capture["core:global_index"] for capture in written.get_captures()]
    assert indices == [250000, 300000, 301000, 302000, 302600]


def test_a_change_of_channels_ends_the_recording_and_keeps_it(tmp_path):
    with SigmfWriter(tmp_path / "a") as writer:
        writer.write(Frame(scene_iq()))
        with pytest.raises(SrcnumError, match="start another recording"):
            writer.write(Frame(scene_iq()[:2]))
    assert [frame.iq.shape for frame in frames_of(tmp_path / "a")] == [(4, 8192)]


@pytest.mark.parametrize("source", ["none", "stored", "file", "applied"])
def test_replaying_gives_the_reports_that_live_gave(source, tmp_path):
    options = [*SIMULATOR, "--frames", 3]
    calibration = calibration_of(5, device="sim-5ch-seed4")
    if source == "stored":
        store.save(calibration)
    elif source != "none":
        path = store.save(calibration, tmp_path / "c.json")
        options += ["--calibration", path if source == "file" else source]
    live = reports("live", *options)
    assert invoke("record", tmp_path / "a", *options).exit_code == 0

    assert reports("replay", tmp_path / "a") == [
        {key: value for key, value in line.items() if key != "true_count"} for line in live
    ]
    assert (frames_of(tmp_path / "a")[0].calibration is not None) == (source in ("stored", "file"))


def test_it_overwrites_only_when_asked_and_once_the_radio_works(tmp_path):
    command = ["record", tmp_path / "a.sigmf-data", *SIMULATOR, "--seconds", 0.1]
    (data := tmp_path / "a.sigmf-data").write_bytes(b"precious")
    assert "--overwrite" in invoke(*command).stderr
    assert invoke(*command, "--overwrite", "--array", "nonsense").exit_code == 1
    assert data.read_bytes() == b"precious"
    assert invoke(*command, "--overwrite").exit_code == 0
    assert data.stat().st_size == 2 * 16384 * 5 * 2


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_recording_opens(number, tmp_path):
    command = [sys.executable, "-m", "srcnum_hw", "record", tmp_path / "a", *SIMULATOR]
    data = tmp_path / "a.sigmf-data"
    with subprocess.Popen(list(map(str, command))) as process:
        while process.poll() is None and not (data.exists() and data.stat().st_size > 200_000):
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == (0 if number == signal.SIGTERM else -number)
    assert frames_of(data)[0].n_channels == 5


def test_a_full_disk_leaves_a_recording_that_opens(run, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_003, 400_003))

    result = run("record", tmp_path / "a", *SIMULATOR, preexec_fn=limit_files)
    assert (result.returncode, "Free some space" in result.stderr) == (1, True)
    assert len(frames_of(tmp_path / "a")) == 2
    assert len(sigmf.fromfile(tmp_path / "a")) == 2 * 16384
