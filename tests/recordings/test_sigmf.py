import json

import numpy as np
import pytest
import sigmf

from srcnum_hw.geometry import Array
from tests.recordings.samples import (
    CENTER_HZ,
    RATE_HZ,
    columns,
    frames_of,
    read_all,
    scene_iq,
    write_collection,
    write_sigmf,
)


def outline(frames):
    return [(round(f.time_s * RATE_HZ), f.n_samples, f.center_hz, f.flags) for f in frames]


def test_frames_never_span_a_retune_a_gap_or_a_calibration(tmp_path):
    captures = [
        {"core:sample_start": 0, "core:frequency": 1e8, "core:global_index": 500},
        {"core:sample_start": 500, "core:frequency": 1e8},
        {"core:sample_start": 2000, "core:frequency": 2e8},
        {"core:sample_start": 4000, "core:global_index": 9500},
        {"core:sample_start": 6000, "spatial:calibration": {"caltype": "xcorr"}},
        {"core:sample_start": 7900},
        {"core:sample_start": 9000, "core:frequency": 3e8},
    ]
    path = write_sigmf(tmp_path / "a", scene_iq(), captures=captures)
    assert outline(frames_of(path, frame=2000)) == [
        (0, 2000, 1e8, ()),
        (2000, 2000, 2e8, ()),
        (9000, 2000, 2e8, ("gap",)),
        (12900, 292, 2e8, ("short",)),
    ]
    np.testing.assert_array_equal(read_all(path, reference=True), scene_iq()[:, 6000:7900])


@pytest.mark.parametrize(("seconds", "starts"), [("00.0021", [0]), ("02.5", [0, 6_000_000])])
def test_a_late_time_of_day_is_a_gap(seconds, starts, tmp_path):
    captures = [
        {"core:sample_start": 0, "core:datetime": "2025-01-01T00:00:00Z"},
        {"core:sample_start": 4096, "core:datetime": f"2025-01-01T00:00:{seconds}Z"},
    ]
    frames = frames_of(write_sigmf(tmp_path / "a", scene_iq(), captures=captures))
    assert [round(frame.time_s * RATE_HZ) for frame in frames] == starts


def test_a_foreign_dataset_with_headers_and_an_offset(tmp_path):
    iq = scene_iq()
    captures = [{"core:sample_start": n, "core:header_bytes": 7} for n in (10000, 13000)]
    top = {"core:dataset": "a.dat", "core:offset": 10000, "core:trailing_bytes": 64}
    path = write_sigmf(tmp_path / "a", iq[:, :1], captures=captures, top=top)
    parts = [b"x" * 7 + columns(part).tobytes() for part in (iq[:, :3000], iq[:, 3000:])]
    (tmp_path / "a.dat").write_bytes(b"".join(parts) + b"x" * 64)
    for name in (path, tmp_path / "a.dat"):
        (frame,) = frames_of(name)
        np.testing.assert_array_equal(frame.iq, iq)
        assert frame.time_s == 0


def test_only_the_datatype_is_needed(tmp_path):
    path = write_sigmf(tmp_path / "a", scene_iq(), captures=[], top={"core:sample_rate": None})
    for file in tmp_path.iterdir():
        file.rename(file.with_name(file.name.upper()))
    (frame,) = frames_of(path.with_name("A"))
    assert (frame.n_samples, frame.time_s, frame.center_hz) == (8192, None, None)


def test_a_collection_gives_order_geometry_and_phases(tmp_path):
    iq, array, order = scene_iq(), Array.circle(4, 0.2), [2, 0, 3, 1]

    def describe(place):
        channel = order[place]
        capture = {
            "spatial:element_geometry": [{"point": [*array.positions_m[channel], 0]}],
            "spatial:phase_offset": 90 * channel,
        }
        return {"captures": [capture], "top": {"spatial:channel_index": channel}}

    rows = [iq[channel] * 1j**channel for channel in order]
    (frame,) = frames_of(write_collection(tmp_path / "a", rows, describe=describe))
    np.testing.assert_allclose(frame.iq, iq, atol=1e-6)
    assert (frame.array, frame.phase_aligned) == (array, True)


def test_one_phase_for_an_interleaved_file_aligns_nothing(tmp_path):
    path = write_sigmf(tmp_path / "a", scene_iq(), captures=[{"spatial:phase_offset": 0}])
    assert not frames_of(path)[0].phase_aligned


def test_samples_that_one_stream_lost_are_left_out_of_all(tmp_path):
    iq = scene_iq()
    kept = np.r_[:3000, 3500:8192]
    lossy = {"captures": [{}, {"core:sample_start": 3000, "core:global_index": 3500}]}
    rows = [iq[0], iq[1, kept], *iq[2:]]
    path = write_collection(tmp_path / "a", rows, describe=lambda n: lossy if n == 1 else {})
    np.testing.assert_array_equal(read_all(path), iq[:, kept])
    assert outline(frames_of(path, frame=4096)) == [
        (0, 3000, CENTER_HZ, ()),
        (3500, 4692, CENTER_HZ, ("gap",)),
    ]


def test_a_folder_of_collections_is_a_series_in_time(tmp_path):
    for second in (9, 10):
        stamp = {"captures": [{"core:datetime": f"2025-11-01T10:00:{second:02}.250Z"}]}
        write_collection(tmp_path / f"s{second}", scene_iq(), describe=lambda _, s=stamp: s)
    assert [frame.time_s for frame in frames_of(tmp_path)] == [0, 1]


def test_streams_may_be_pairs(tmp_path):
    path = write_collection(tmp_path / "a", scene_iq())
    path.write_text(json.dumps({"collection": {"core:streams": [["a-CH03", ""], ["a-CH00", ""]]}}))
    np.testing.assert_array_equal(read_all(path), scene_iq()[[3, 0]])


def test_an_archive_made_by_the_sigmf_package(tmp_path):
    sigmf.fromfile(write_sigmf(tmp_path / "a", scene_iq())).archive(tmp_path / "b.sigmf")
    np.testing.assert_array_equal(read_all(tmp_path / "b.sigmf"), scene_iq())
