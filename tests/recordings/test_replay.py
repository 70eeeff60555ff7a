import csv
import socket
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from srcnum_hw.display.summary import Summary
from srcnum_hw.report import Band, Report
from tests.recordings.samples import invoke, reports, scene_iq, write_sigmf


@pytest.fixture
def recording(tmp_path):
    return write_sigmf(tmp_path / "a", scene_iq(2**15))


def test_one_bad_frame_is_flagged_and_the_rest_is_counted(tmp_path):
    iq = scene_iq(2**15).copy()
    iq[2, 100] = np.nan
    iq[:, 16384:24576] = 0
    lines = reports("replay", write_sigmf(tmp_path / "a", iq), "--frame", 8192)
    assert [line["count"] for line in lines] == [None, 2, None, 2]
    assert ["invalid" in line["flags"] for line in lines] == [True, False, True, False]


def test_the_summary_goes_to_stderr(recording):
    result = invoke("replay", recording, "--frame", 8192)
    assert len(result.stdout.splitlines()) == 4
    assert "a.sigmf-meta: 2 transmitters in 4 frames" in result.stderr


def test_the_table_holds_the_reports(recording, tmp_path):
    for _ in range(2):
        lines = reports("replay", recording, "--frame", 8192, "--csv", tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [(float(row["time_s"]), int(row["count"])) for row in rows] == [
        (line["time_s"], line["count"]) for line in lines
    ]
    centers_hz = [band["center_hz"] for band in lines[0]["bands"]]
    assert [*map(float, rows[0]["band_center_hz"].split(";"))] == centers_hz


def test_the_table_never_replaces_samples(recording, tmp_path):
    (path := tmp_path / "ch0.csv").write_text("1,2\n")
    assert invoke("replay", recording, "--csv", path).exit_code == 1
    assert path.read_text() == "1,2\n"


def test_the_plot_shows_signals_and_takes_any_file_name(tmp_path):
    np.save(path := tmp_path / "$\\nosuch{$.npy", scene_iq(2**15))
    reports("replay", path, "--frame", 4096, "--plot", tmp_path / "a.PNG")
    green, blue = imread(tmp_path / "a.PNG")[100:700, 500, 1:3].T
    is_signal = (green > 0.6) & (blue < 0.55)
    assert 0.08 < is_signal.mean() < 0.25


def test_a_missing_extra_is_named(recording, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    result = invoke("replay", recording, "--plot", tmp_path / "a.png")
    assert (result.stdout, "pip install '.[plot]'" in result.stderr) == ("", True)


def test_realtime_waits_for_each_frame(recording, monkeypatch):
    waits_s = []
    monkeypatch.setattr("time.sleep", waits_s.append)
    monkeypatch.setattr("time.monotonic", lambda: sum(waits_s))
    reports("replay", recording, "--frame", 8192, "--rate", 4096, "--realtime")
    assert waits_s == pytest.approx([2, 2, 2, 2])


def test_jobs_give_the_same_output(recording, run):
    options = ["replay", recording, "--frame", 128, "--json"]
    assert run(*options, "--jobs", 2).stdout == invoke(*options).stdout != ""


def test_a_cluster_gives_the_same_output(recording):
    from distributed import LocalCluster

    options = ["replay", recording, "--frame", 256]
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "scheduler_port": 0}
    hidden = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, **loopback, **hidden
    ) as c:
        assert reports(*options, "--scheduler", c.scheduler_address) == reports(*options)


def test_an_absent_scheduler_is_named(recording, monkeypatch):
    monkeypatch.setattr("srcnum_hw.recordings.jobs._CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = invoke("replay", recording, "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}")
    assert (result.exit_code, "No Dask scheduler answers" in result.stderr) == (1, True)


def report_of(*bands):
    made = [Band(hz, 25e3, len(b), 20, [], b, False, (0, 0.01)) for hz, *b in bands]
    return Report(0, len(made), None, {}, made, [])


def test_the_summary_follows_transmitters_by_band_and_bearing():
    summary = Summary("a\x1b[2J", in_seconds=True)
    frames = [[(1e8, 358)], [(1e8 + 2e3, 2, 170)], [(1e8, 172), (2e8, 90)], [], [(1e8, 0)]]
    for second, bands in enumerate(frames):
        summary.add(second, second + 1, report_of(*bands))
    headline, _, *rows = summary.text().splitlines()
    assert headline == "a\\x1b[2J: 3 transmitters in 5 frames (5.0 s)."
    assert [row.split("dB")[1].strip() for row in rows] == [
        "0 deg  0.0-2.0, 4.0-5.0",
        "171 deg  1.0-3.0",
        "90 deg  2.0-3.0",
    ]


def test_the_summary_of_a_hopper_stays_short():
    summary = Summary("a", in_seconds=True)
    for second in range(500):
        summary.add(second, second + 1, report_of((1e8, 10), (2e8 + 1e5 * second, 50)))
    assert len(summary.text().splitlines()) == 33
    assert summary.transmitters[0].periods == [[0, 500]]
