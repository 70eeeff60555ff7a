"""A plain scene, and ways to save it as other programs do."""

import json
from functools import cache

import numpy as np
from click.testing import CliRunner

from srcnum_hw import open_recording
from srcnum_hw.cli.main import cli
from srcnum_hw.devices.kraken.heimdall_format import Header
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate

RATE_HZ, CENTER_HZ = 2_400_000, 433_920_000
EMITTERS = (Emitter("qpsk", -600e3, 200e3, 16, 40), Emitter("noise", 500e3, 150e3, 14, 170))


@cache
def scene_iq(n_samples=8192, n_channels=4):
    iq = simulate(make_scene(*EMITTERS, n_channels=n_channels, seed=3), n_samples)
    iq.flags.writeable = False
    return iq


def columns(iq):
    """(samples, I1 Q1 I2 Q2 ...) float32."""
    return np.ascontiguousarray(np.atleast_2d(iq).T, np.complex64).view(np.float32)


def stored(iq, dtype):
    """The columns, filling the range of `dtype`."""
    dtype, numbers = np.dtype(dtype), columns(iq).astype(float)
    if dtype.kind != "f":
        half = 2.0 ** (8 * dtype.itemsize - 1)
        numbers = np.floor(numbers * half) + half if dtype.kind == "u" else np.rint(numbers * half)
        numbers = numbers.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return numbers.astype(dtype)


def write_sigmf(base, iq, datatype="cf32_le", dtype="<f4", captures=None, top=None):
    fields = {
        "core:datatype": datatype,
        "core:version": "1.2.5",
        "core:sample_rate": RATE_HZ,
        "core:num_channels": len(np.atleast_2d(iq)),
    }
    if captures is None:
        captures = [{"core:sample_start": 0, "core:frequency": CENTER_HZ}]
    document = {"global": fields | (top or {}), "captures": captures, "annotations": []}
    stored(iq, dtype).tofile(f"{base}.sigmf-data")
    meta = base.with_name(f"{base.name}.sigmf-meta")
    meta.write_text(json.dumps(document))
    return meta


def write_collection(base, rows, *, wrapped=True, describe=lambda channel: {}):
    names = [f"{base.name}-CH{channel:02}" for channel in range(len(rows))]
    for channel, (name, row) in enumerate(zip(names, rows, strict=True)):
        write_sigmf(base.with_name(name), row, **describe(channel))
    streams = {"core:streams": [{"name": name, "hash": "0"} for name in names]}
    path = base.with_name(f"{base.name}.sigmf-collection")
    path.write_text(json.dumps({"collection": streams} if wrapped else streams))
    return path


def write_channels(folder, rows, suffix=".cf32", dtype="<f4"):
    paths = [folder / f"ch{channel}{suffix}" for channel in range(len(rows))]
    for path, row in zip(paths, rows, strict=True):
        stored(row, dtype).tofile(path)
    return paths


def write_iqf(path, iq, **fields):
    header = Header(iq.shape[1], CENTER_HZ, RATE_HZ, RATE_HZ, (197,) * len(iq), **fields)
    path.write_bytes(header.pack() + iq.astype("<c8").tobytes() + bytes(262144))
    return path


def frames_of(paths, **options):
    with open_recording(paths, **options) as recording:
        return list(recording)


def read_all(paths, **options):
    return np.hstack([frame.iq for frame in frames_of(paths, **options)])


def invoke(*args):
    return CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)


def reports(*args):
    result = invoke(*args, "--json")
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]
