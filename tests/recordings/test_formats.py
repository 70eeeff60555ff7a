"""One scene, saved in every format, reads as the same samples and gives the same count."""

import struct
import tarfile
import zipfile

import h5py
import numpy as np
import pytest
import soundfile
from scipy.io import savemat, wavfile

from tests.recordings.samples import (
    CENTER_HZ,
    RATE_HZ,
    columns,
    frames_of,
    read_all,
    reports,
    scene_iq,
    stored,
    write_channels,
    write_collection,
    write_iqf,
    write_sigmf,
)

SAVERS = {}


def saver(name, suffix, *options):
    """Register `save(path, iq)`. It returns what to open, if that is not `path`."""
    return lambda save: SAVERS.setdefault(name, (save, suffix, options))


def save_hdf5(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            value = np.atleast_2d(value).T
            if value.dtype.kind == "c":
                value = np.rec.fromarrays([value.real, value.imag], names="real,imag")
            file.create_dataset(name, data=value, compression="gzip")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def archive(path, iq, mode):
    folder = path.parent / "inside"
    folder.mkdir()
    write_collection(folder / "a", iq) if mode == "w" else write_sigmf(folder / "a", iq)
    with tarfile.open(path, mode) as tar:
        tar.add(folder, "inside")


def zipped(path, iq):
    meta = write_sigmf(path.parent / "a", iq)
    with zipfile.ZipFile(path, "w") as file:
        file.write(meta, "a/a.sigmf-meta", zipfile.ZIP_DEFLATED)
        file.write(meta.with_suffix(".sigmf-data"), "a/a.sigmf-data")


def numpy_file(change):
    def save(path, iq):
        with path.open("wb") as file:
            np.save(file, change(iq))

    return save


def numpy_archive(write, variables):
    def save(path, iq):
        with path.open("wb") as file:
            write(file, **variables(iq))

    return save


def text(row, head="", foot=""):
    def save(path, iq):
        lines = (row(n, values) for n, values in enumerate(columns(iq).tolist()))
        path.write_text(head + "\n".join(lines) + "\n" + foot, encoding="utf-8")

    return save


def pairs(values):
    return zip(values[::2], values[1::2], strict=True)


def with_others(iq):
    times = np.arange(iq.shape[1]) / RATE_HZ
    return {"R": iq @ iq.conj().T, "rx": iq, "tx": iq[0], "t": times, "fs": RATE_HZ, "note": "x"}


for kind in ("f32", "f64", "i32", "i16", "u32", "u16", "i8", "u8"):
    for order, mark in [("", "|")] if kind[1:] == "8" else [("_le", "<"), ("_be", ">")]:
        types = f"c{kind}{order}", f"{mark}{kind[0]}{int(kind[1:]) // 8}"
        saver(f"sigmf-{types[0]}", "")(lambda p, iq, types=types: write_sigmf(p, iq, *types))
for name, dtype in {"cf32": "<f4", "cs16": "<i2", "ci8": "i1", "cu8": "u1"}.items():
    saver(f"raw-{name}", f".{name}", "--channels", 4)(
        lambda p, iq, dtype=dtype: stored(iq, dtype).tofile(p)
    )
for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"):
    saver(f"wav-{subtype}", ".wav")(
        lambda p, iq, subtype=subtype: soundfile.write(p, columns(iq), RATE_HZ, subtype)
    )
for container in ("WAVEX", "RF64"):
    saver(container, ".wav")(
        lambda p, iq, c=container: soundfile.write(p, columns(iq), RATE_HZ, "PCM_16", format=c)
    )
for name, change in {
    "rows": lambda iq: iq,
    "columns": lambda iq: iq.T.astype(">c16", order="C"),
    "fortran": lambda iq: iq.T,
    "one-frame": lambda iq: iq[None],
    "pairs": lambda iq: stored(iq, "i2").reshape(-1, len(iq), 2),
    "fortran-pairs": lambda iq: np.asfortranarray(np.stack([iq.real, iq.imag], -1)),
}.items():
    saver(f"npy-{name}", ".npy")(numpy_file(change))
saver("npy-real", ".npy", "--channels", 4)(numpy_file(columns))
saver("npz", ".npz")(numpy_archive(np.savez, with_others))
saver("npz-compressed", ".npz")(numpy_archive(np.savez_compressed, with_others))
saver("npz-vectors", ".npz")(
    numpy_archive(np.savez, lambda iq: {f"ch{8 + n}": row for n, row in enumerate(iq)})
)
saver("raw-named", ".bin", "--format", "ci16_be", "--channels", 4)(
    lambda p, iq: stored(iq, ">i2").tofile(p)
)
saver("raw-per-channel", "")(lambda p, iq: write_channels(p.parent, iq, ".CU8", "u1"))
saver("sigmf-by-data", "")(lambda p, iq: write_sigmf(p, iq).with_suffix(".sigmf-data"))
saver("sigmf-by-name", "")(lambda p, iq: write_sigmf(p, iq) and p)
saver("collection", "")(write_collection)
saver("collection-unwrapped", "")(lambda p, iq: write_collection(p, iq, wrapped=False))
saver("collection-globbed", "")(lambda p, iq: write_collection(p, iq) and [*p.parent.iterdir()])
saver("archive", ".sigmf")(lambda p, iq: archive(p, iq, "w"))
saver("archive-gz", ".sigmf.gz")(lambda p, iq: archive(p, iq, "w:gz"))
saver("archive-zip", ".sigmf.zip")(zipped)
saver("iqf", ".iqf")(write_iqf)
saver("mat", ".mat")(lambda p, iq: savemat(p, with_others(iq), appendmat=False))
saver("mat-oscilloscope", ".mat")(
    lambda p, iq: savemat(
        p, {f"lpc_voltage{n}": c[:, None] for n, c in enumerate(columns(iq).T)}, appendmat=False
    )
)
saver("mat-7.3", ".mat")(lambda p, iq: save_hdf5(p, rx=iq.T, R=iq @ iq.conj().T, fs=2.4e6))
saver("csv-oscilloscope", ".csv")(text(lambda n, v: "".join(f"{x:g}, " for x in v), foot="\n\n"))
saver("csv-numpy", ".csv")(lambda p, iq: np.savetxt(p, iq.T, delimiter=",", header="ch0, ch1"))
saver("csv-numpy-rows", ".txt")(lambda p, iq: np.savetxt(p, iq))
saver("csv-matlab", ".csv")(text(lambda n, v: ",".join(f"{i:g}{q:+g}i" for i, q in pairs(v))))
saver("csv-spreadsheet", ".csv")(
    text(
        lambda n, v: ";".join(f"{x:g}" for x in [n / RATE_HZ, *v]).replace(".", ",") + ";;",
        head="\ufeffMessung 3;;\n;;\nZeit;I1;Q1;I2;Q2;I3;Q3;I4;Q4\n",
    )
)
saver("csv-pandas", ".csv")(text(lambda n, v: ",".join(map(str, [n, *v])), ",0,1,2,3,4,5,6,7\n"))
saver("csv-logger", ".csv")(
    text(lambda n, v: ",".join(["2025-01-01 10:00:00", *map(str, v), '"ok, 1"' * (n % 2)]))
)
saver("csv-grouped", ".csv")(
    text(lambda n, v: "\t".join(map(str, v[::-2] + v[::2])), "Q4\tQ3\tQ2\tQ1\tI1\tI2\tI3\tI4\n")
)


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_samples_and_count(name, tmp_path):
    (save, suffix, options), iq = SAVERS[name], scene_iq()
    path = tmp_path / f"réc 1.5{suffix.upper()}"
    paths = save(path, iq) or path
    keywords = {key[2:]: value for key, value in pairs(options)}

    np.testing.assert_allclose(read_all(paths, **keywords), iq, atol=1.2 / 128)
    files = paths if isinstance(paths, list) else [paths]
    assert [report["count"] for report in reports("replay", *files, *options)] == [2]


@pytest.mark.parametrize("name", ["raw-cs16", "wav-PCM_16", "npy-columns", "iqf", "csv-numpy"])
def test_a_file_cut_off_mid_sample_loses_only_that_sample(name, tmp_path):
    (save, suffix, options), iq = SAVERS[name], scene_iq()
    save(path := tmp_path / f"cut{suffix}", iq)
    path.write_bytes(path.read_bytes()[: -5 - 262144 * (name == "iqf")])

    read = read_all(path, **{key[2:]: value for key, value in pairs(options)})
    np.testing.assert_allclose(read, iq[:, :-1], atol=1e-4)


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".npy", np.save),
        (".npy", lambda path, frames: np.save(path, frames.transpose(0, 2, 1))),
        (".mat", lambda path, frames: savemat(path, {"x": frames.T})),
        (".mat", lambda path, frames: save_hdf5(path, x=frames.T)),
    ],
)
def test_stored_frames_stay_frames(suffix, save, tmp_path):
    frames = scene_iq().reshape(4, 32, 256).transpose(1, 0, 2)
    save(path := tmp_path / f"frames{suffix}", frames)

    np.testing.assert_array_equal([frame.iq for frame in frames_of(path)], frames)
    np.testing.assert_array_equal(frames_of(path, frame=8192)[0].iq, scene_iq())


def test_numbered_files_go_in_natural_order_and_are_cut_to_the_shortest(tmp_path):
    iq = scene_iq(4096, 12)
    paths = write_channels(tmp_path, [row[: 4096 - n] for n, row in enumerate(iq)])
    np.testing.assert_array_equal(read_all(sorted(paths)), iq[:, :4085])


def test_a_near_square_array_is_read_once_its_channels_are_given(tmp_path):
    np.save(path := tmp_path / "a.npy", scene_iq(4096, 12)[:, :10])
    assert read_all(path, channels=12).shape == (12, 10)
    assert read_all(path, channels=10).shape == (10, 12)


def test_variable_chooses_between_arrays(tmp_path):
    savemat(path := tmp_path / "a.mat", {"a": scene_iq(), "b": scene_iq()[:2], "Fc": CENTER_HZ})
    (frame,) = frames_of(path, variable="b")
    assert (frame.n_channels, frame.center_hz, frame.sample_rate_hz) == (2, CENTER_HZ, None)


@pytest.mark.parametrize("stated_bytes", [0, 1000, 2**32 - 1])
def test_a_wav_with_a_wrong_length_is_read_whole(stated_bytes, tmp_path):
    wavfile.write(path := tmp_path / "a.wav", RATE_HZ, stored(scene_iq(), "<i2"))
    raw = path.read_bytes()
    auxiliary = b"auxi" + struct.pack("<IH30xI", 36, 2024, CENTER_HZ)
    path.write_bytes(raw[:36] + auxiliary + b"data" + struct.pack("<I", stated_bytes) + raw[44:])
    (frame,) = frames_of(path)
    assert (frame.n_samples, frame.sample_rate_hz, frame.center_hz) == (8192, RATE_HZ, CENTER_HZ)


def test_a_chunk_after_the_wav_samples_is_not_samples(tmp_path):
    wavfile.write(path := tmp_path / "a.wav", RATE_HZ, stored(scene_iq(), "<i2"))
    path.write_bytes(path.read_bytes() + b"LIST" + struct.pack("<I", 64) + bytes(64))
    assert read_all(path).shape == (4, 8192)


def test_a_vsa_text_file_gives_its_rate(tmp_path):
    head = f"InputZoom\tTRUE\nInputCenter\t0\nXDelta\t{1 / RATE_HZ:.17f}\nY\n"
    text(lambda n, v: "\t".join(map(str, v)), head)(path := tmp_path / "a.txt", scene_iq())
    (frame,) = frames_of(path)
    assert (frame.sample_rate_hz, frame.center_hz, frame.n_samples) == (RATE_HZ, None, 8192)


def test_an_iqf_series_skips_and_counts_what_is_not_data(tmp_path):
    iq = scene_iq()[:, :2400]
    for number in range(12):
        fields = {3: {"iq_synced": False}, 4: {"frame_type": 3}, 11: {"overdriven": 2}}
        path = tmp_path / f"VEGAM_{number}.iqf"
        write_iqf(path, iq * number, index=number, time_ms=number, **fields.get(number, {}))
    (tmp_path / "VEGAM_8.iqf").write_bytes(b"damaged")
    (tmp_path / "VEGAM_12.iqf").touch()

    frames = frames_of(sorted(tmp_path.iterdir()))

    numbers = [0, 1, 2, 5, 6, 7, 9, 10, 11]
    np.testing.assert_array_equal([frame.iq for frame in frames], [iq * n for n in numbers])
    assert [frame.time_s for frame in frames] == pytest.approx([n / 1000 for n in numbers])
    flags = {n: frame.flags for n, frame in zip(numbers, frames, strict=True) if frame.flags}
    assert flags == {5: ("gap",), 9: ("gap",), 11: ("clipping",)}
    assert all(frame.phase_aligned and frame.gain_db == 19.7 for frame in frames)


def test_heimdalls_own_bytes(test_data):
    folder = test_data / "heimdall"
    assert [report["count"] for report in reports("replay", folder)] == [2, 2]
    (reference,) = frames_of(folder / "cal_unaligned.iqf", reference=True)
    assert (reference.center_hz, reference.phase_aligned) == (700e6, False)


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("mimo_60_145_try_2.mat", [(8, 3846)]),
        ("simo_103_180_145.mat", [(2, 4006)]),
        ("usrp_wifi_4ch.npy", [(4, 1000)] * 8),
    ],
)
def test_real_recordings_have_their_published_layout(name, shapes, test_data):
    assert [frame.iq.shape for frame in frames_of(test_data / "real" / name)] == shapes
