"""Every feature through the interface that users call: the Python API, and whole processes."""

import re
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from functools import partial

import numpy as np
from scipy.io import savemat, wavfile

import srcnum_hw
from benchmarks.counting import RATE_HZ, frame_of
from benchmarks.timing import command, median_s
from srcnum_hw.cli.main import COMMANDS
from srcnum_hw.estimators import NAMES
from srcnum_hw.sample_format import RTL_BYTES

LENGTHS = (20, 1000, 65536, 2**20)


def row(label, call, repeats=3):
    (seconds,) = median_s(call, repeats=repeats)
    print(f"{label:58}{1e3 * seconds:10.1f} ms", flush=True)


def count_by_size():
    print(f"srcnum_hw.count, ms{''.join(f'{n:>10}' for n in LENGTHS)} samples")
    for n_channels in (2, 5, 8, 16):
        for family in ("quiet", "crowded"):
            iq = frame_of(family, n_channels, LENGTHS[-1])
            calls = (partial(srcnum_hw.count, iq[:, :n].copy(), RATE_HZ) for n in LENGTHS)
            times = "".join(f"{1e3 * median_s(call, repeats=7)[0]:10.2f}" for call in calls)
            print(f"{n_channels:2} channels {family:7}{times}", flush=True)


def api_features(iq):
    count = partial(srcnum_hw.count, iq, RATE_HZ, freq=433.92e6)
    aligned = {"array": "ula:0.3", "calibration": "applied"}
    for name in NAMES:
        row(f"count 5 x 1048576, estimator={name}", partial(count, estimator=name))
    row("count 5 x 1048576, a 12.5 kHz band", partial(count, band="434M:12.5k"))
    row("count 5 x 1048576, bearings", partial(count, **aligned))
    row("count 5 x 1048576, coherent", partial(count, **aligned, coherent=True))
    row("count 5 x 1048576, complex128", partial(srcnum_hw.count, iq.astype(complex)))
    row("count 5 x 1048576, interleaved", partial(srcnum_hw.count, np.asfortranarray(iq)))
    row("separate 5 x 65536", partial(srcnum_hw.separate, iq[:, :65536], RATE_HZ))
    row("separate 5 x 1048576", partial(srcnum_hw.separate, iq, RATE_HZ))


def save_in_each_format(iq):
    """The arguments that replay each file."""
    parts = np.ascontiguousarray(iq.T).view(np.float32)
    np.save("scene.npy", iq)
    np.savez("scene.npz", iq)
    savemat("scene.mat", {"iq": iq})
    wavfile.write("scene.wav", int(RATE_HZ), parts)
    np.savetxt("scene.csv", parts, "%.4f", ",")
    RTL_BYTES.encode(iq.T).tofile("scene.cu8")
    for channel, samples in enumerate(iq):
        samples.tofile(f"ch{channel}.cf32")
    files = {suffix: [f"scene.{suffix}"] for suffix in ("npy", "npz", "mat", "wav", "csv")}
    files["cu8"] = ["scene.cu8", "--channels", len(iq)]
    return files | {"cf32, a file a channel": [f"ch{channel}.cf32" for channel in range(len(iq))]}


@contextmanager
def emulator(kind):
    """The options that connect to a new emulator on this host."""
    line = [sys.executable, "-m", "srcnum_hw", "emulate", kind, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield re.search("--device.*", process.stdout.readline().decode())[0].split()
        finally:
            process.terminate()


def commands(iq):
    row("python, doing nothing", partial(subprocess.run, [sys.executable, "-c", ""]))
    for name in ("", *COMMANDS):
        row(f"{name} --help".strip(), command(*name.split(), "--help"))
    for n_samples in (4096, iq.shape[1]):
        for name, arguments in save_in_each_format(iq[:, :n_samples]).items():
            row(f"replay 5 x {n_samples} {name}", command("replay", *arguments, "--json"))
    row("live, sim, first frame", command("live", "--device", "sim", "--frames", 1))
    for kind in ("suite", "heimdall", "pluto"):
        with emulator(kind) as options:
            row(f"live, {kind} emulator, first frame", command("live", *options, "--frames", 1), 1)
    recording = ["take", "--device", "sim", "--seconds", 2, "--overwrite"]
    row("record 2 s, sim", command("record", *recording), 1)
    row("replay 2 s of SigMF", command("replay", "take", "--json"))
    row("replay 2 s of SigMF, --plot", command("replay", "take", "--plot", "take.png"), 1)
    row("separate 2 s of SigMF", command("separate", "take", "--output", "parts", "--overwrite"), 1)
    row("calibrate, sim", command("calibrate", "--device", "sim", "--yes", "--output", "c.json"), 1)
    row("evaluate field --trials 10", command("evaluate", "field", "--trials", 10), 1)
    row("evaluate paper --trials 200", command("evaluate", "paper", "--trials", 200), 1)


def main():
    count_by_size()
    iq = frame_of("co-channel", 5, 2**20)
    api_features(iq)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        commands(iq)


if __name__ == "__main__":
    main()
