"""Each gets one message that names its cause, and nothing on stdout."""

import gzip
import io
import json
import os
import resource
import tarfile
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.io import savemat, wavfile

from srcnum_hw.errors import InputError
from tests.recordings.samples import (
    columns,
    frames_of,
    invoke,
    scene_iq,
    stored,
    write_channels,
    write_collection,
    write_iqf,
    write_sigmf,
)

IQ = scene_iq()[:, :256]


def npy_header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<c8", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def raw(content):
    return lambda path: path.write_bytes(content)


def sigmf(**options):
    return lambda path: write_sigmf(path.with_suffix(""), IQ, **options)


def tar_of(name):
    def save(path):
        with tarfile.open(path, "w") as archive:
            archive.addfile(tarfile.TarInfo(name))

    return save


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", npy_header((4, 2**26)))
        archive.infolist()[0].file_size = 2**31


def tar_bomb(path):
    member = tarfile.TarInfo("a.sigmf-data")
    member.size = 2**32
    path.write_bytes(gzip.compress(member.tobuf() + bytes(4096)))


def unwritten_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (2**40, 4), "c8", chunks=(256, 4))[:256] = IQ.T


def sparse(n_bytes):
    def save(path):
        path.touch()
        os.truncate(path, n_bytes)

    return save


def huge_mat(path):
    savemat(path, {"x": IQ})
    path.write_bytes(
        path.read_bytes().replace(np.int32([4, 256]).tobytes(), np.int32([4, 2**28]).tobytes())
    )


CASES = [
    ("none.npy", lambda path: None, "There is no file"),
    ("empty.cu8", raw(b""), "is empty"),
    ("a.bin", raw(bytes(64)), "Give --format"),
    ("a.cf32", raw(bytes(64)), "Give --channels"),
    ("a.cf32 --channels 1", raw(bytes(64)), "one channel"),
    ("a.cf32 --channels 4", raw(bytes(6)), "no samples"),
    ("a.cf32 --channels 2", raw(bytes(6400)), "all zeros"),
    ("a.cf32 --channels 2", raw(b"\x09\x07\x02\x00\x07rx_rate" + bytes(640)), "File Meta Sink"),
    ("a.bin --format ru8", raw(bytes(64)), "is not a format"),
    ("a.npy", lambda path: np.save(path, IQ * np.nan), "NaN"),
    ("a.npy", lambda path: np.save(path, IQ[0]), "one channel"),
    ("a.npy", lambda path: np.save(path, IQ[:1]), "one channel"),
    ("a.npy", lambda path: np.save(path, IQ[:, :5]), "--channels"),
    ("a.npy", lambda path: np.save(path, IQ.reshape(32, 32)), "2 to 16 channels"),
    ("a.npy", lambda path: np.save(path, IQ.real), "real numbers"),
    ("a.npy", lambda path: np.save(path, np.array([IQ[0], None], object)), "pickled"),
    ("a.npy", raw(npy_header((4, 2**40)) + bytes(64)), "claims the shape"),
    ("a.npy", raw(b"not an array"), "cannot be read as a NumPy array"),
    ("a.npy --channels 3", lambda path: np.save(path, IQ), "--channels"),
    ("a.npy --start 1", lambda path: np.save(path, IQ), "--rate"),
    ("a.npy --realtime", lambda path: np.save(path, IQ), "--rate"),
    ("a.npz", lambda path: np.savez(path, x={"iq": IQ}, fs=1e6), "pickled"),
    ("a.npz", lambda path: np.savez(path, rx=IQ, tx=IQ), "--variable"),
    ("a.npz", zip_bomb, "over the limit of 1 GiB"),
    ("a.mat", raw(b"MATLAB 5.0" + bytes(300)), "cannot be read as a MATLAB file"),
    ("a.mat", huge_mat, "-v7.3"),
    ("a.mat", unwritten_hdf5, "never written"),
    ("a.wav", lambda path: wavfile.write(path, 48000, columns(IQ[0])), "one channel"),
    ("a.wav", lambda path: wavfile.write(path, 48000, IQ.real[:3].T), "do not pair up"),
    ("a.wav", raw(bytes(100)), "no WAV header"),
    ("a.csv", raw(b"name,role\nx,y\n"), "no rows of samples"),
    ("a.csv", raw(b"#N/A,2,3,4\n" + b"5,2,3,4\n" * 9), "line 1 "),
    ("a.csv", raw(b"5,2,3,4\n(5),2,3,4\n" + b"5,2,3,4\n" * 9), "line 2 "),
    ("a.csv", raw(b"5,2,3,4\n1,,3,4\n5,2,3,4\n5,2,3,4\n"), "line 2"),
    ("a.csv", raw(b"3,1,4,1,5\n" * 20), "5 columns"),
    ("a.csv", raw(b"12;1.234;-7;40\n" * 20), "thousands separators"),
    ("a.csv", sparse(2**28 + 1), "256 MiB"),
    ("a.iqf", raw(bytes(2048)), "no Heimdall recording"),
    ("a.iqf", lambda path: write_iqf(path, IQ, delay_synced=False), "not synchronised"),
    ("a.sigmf-meta", raw(b'{"global": '), "not valid JSON"),
    ("a.sigmf-meta", raw(b'{"global": {"core:datatype": "cu8"}}'), "a.sigmf-data is missing"),
    ("a.sigmf-meta", sparse(2**31), "16 MiB"),
    ("a.sigmf-meta", sigmf(datatype="rf32_le"), "complex type"),
    ("a.sigmf-meta", sigmf(top={"core:num_channels": 10**9}), "from 1 to 16"),
    ("a.sigmf-meta", sigmf(top={"core:dataset": "../a.dat"}), "same folder"),
    ("a.sigmf-meta", sigmf(top={"srcnum:format_version": 2}), "newer"),
    ("a.sigmf-meta", sigmf(captures=[{"core:sample_start": 9}, {}]), "not in order"),
    ("a.sigmf-meta --start 5", sigmf(), "runs from 0 to"),
    ("a.sigmf-collection", raw(b'{"core:streams": [{"name": "/a"}]}'), "same folder"),
    ("a.sigmf", tar_of("../a.sigmf-meta"), "leaves the archive's folder"),
    ("a.sigmf", tar_of("notes.txt"), "holds no .sigmf-meta"),
    ("a.sigmf.gz", tar_bomb, "over the limit of 1 GiB"),
]


@pytest.mark.parametrize(
    ("arguments", "save", "cause"), CASES, ids=[f"{a}: {c}" for a, _, c in CASES]
)
def test_a_bad_file_gets_one_message(arguments, save, cause, tmp_path):
    name, *options = arguments.split()
    save(tmp_path / name)
    result = invoke("replay", tmp_path / name, *options)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_files_that_do_not_belong_together(tmp_path):
    paths = write_channels(tmp_path, IQ)
    np.save(other := tmp_path / "a.npy", IQ)
    tuned = write_collection(
        tmp_path / "c", IQ, describe=lambda n: {"captures": [{"core:frequency": 1e8 + n}]}
    )
    for files, options, cause in [
        (paths, {"channels": 5}, "every channel's file"),
        ([*paths, paths[0]], {}, "named twice"),
        ([*paths, other], {}, "different formats"),
        (tuned, {}, "not one array"),
    ]:
        with pytest.raises(InputError, match=cause):
            frames_of(files, **options)


@pytest.mark.parametrize("name", ["a.cu8", "a.npy"])
def test_a_file_larger_than_memory_is_read_a_frame_at_a_time(name, run, tmp_path):
    is_raw, n_samples = name.endswith("cu8"), 2**28
    with (path := tmp_path / name).open("wb") as file:
        file.write(b"" if is_raw else npy_header((n_samples, 4)))
        file.truncate(file.tell() + n_samples * (8 if is_raw else 32))
        file.seek(-8192 * (8 if is_raw else 32), os.SEEK_END)
        stored(scene_iq(), "u1" if is_raw else "<f4").tofile(file)

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    options = ["--channels", 4, "--rate", 8192, "--start", 2**15 - 1, "--json"]
    result = run("replay", path, *options, preexec_fn=cap_memory)
    assert json.loads(result.stdout)["count"] == 2


def reads_or_refuses(path):
    try:
        frames = frames_of(path)
    except InputError:
        return
    assert all(frame.iq.dtype == np.complex64 and 2 <= frame.n_channels <= 16 for frame in frames)


reusing_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.fixed_dictionaries({"point": inner}),
    max_leaves=4,
)
GLOBAL_KEYS = [
    *(f"core:{key}" for key in ("datatype", "sample_rate", "num_channels", "offset", "dataset")),
    *(f"srcnum:{key}" for key in ("format_version", "zero", "full_scale", "calibrations")),
]
CAPTURE_KEYS = [
    *(
        f"core:{k}"
        for k in ("sample_start", "global_index", "header_bytes", "datetime", "frequency")
    ),
    *("spatial:element_geometry", "spatial:phase_offset", "srcnum:flags", "srcnum:time_s"),
]


@reusing_folder
@given(
    st.dictionaries(st.sampled_from(GLOBAL_KEYS), ANY_JSON, max_size=1),
    st.lists(st.dictionaries(st.sampled_from(CAPTURE_KEYS), ANY_JSON, max_size=2), max_size=3),
)
def test_any_sigmf_values_are_read_or_refused(tmp_path, top, captures):
    reads_or_refuses(write_sigmf(tmp_path / "a", IQ, top=top, captures=captures))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", lambda path: np.save(path, IQ)),
        ("a.npz", lambda path: np.savez(path, IQ)),
        ("a.wav", lambda path: wavfile.write(path, 48000, columns(IQ))),
        ("a.csv", lambda path: np.savetxt(path, columns(IQ[:, :20]), delimiter=",")),
        ("a.iqf", lambda path: write_iqf(path, IQ)),
    ],
)
@reusing_folder
@given(
    changes=st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=3),
    size=st.integers(1, 12000),
)
def test_any_damage_is_read_or_refused(tmp_path, name, save, changes, size):
    save(path := tmp_path / name)
    content = bytearray(path.read_bytes())
    for place, value in changes.items():
        content[place] = value
    path.write_bytes(content[:size])
    reads_or_refuses(path)
