"""`replay` as a whole process: speed, memory and jobs on 8-bit Kraken SigMF, and its launch."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.io import savemat, wavfile

from srcnum_hw.frame import Frame
from srcnum_hw.recordings.registry import open_recording
from srcnum_hw.recordings.writer import SigmfWriter
from srcnum_hw.sample_format import RTL_BYTES
from srcnum_hw.simulation.scene import DEFAULT_SAMPLE_RATE_HZ, demo_emitters, make_scene
from srcnum_hw.simulation.simulator import Simulator
from srcnum_hw.types import Complex

FRAME_SAMPLES, N_CHANNELS = 2**20, 5
REPLAY = [sys.executable, "-m", "srcnum_hw", "replay", "--json"]
# A child starts with its parent's peak memory, so a small process in between does the measuring.
PEAK_OF_CHILD = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: bytes


def kraken_frames() -> list[Frame]:
    """Four frames from across the demo scene, with one to four transmitters on."""
    scene = make_scene(*demo_emitters(DEFAULT_SAMPLE_RATE_HZ), n_channels=N_CHANNELS)
    tuning = scene.sample_rate_hz, scene.center_hz
    return [
        Frame(Simulator(scene, start_s).read(FRAME_SAMPLES), *tuning, sample_format=RTL_BYTES)
        for start_s in (1, 7, 13, 22)
    ]


def write_long(path: Path, frames: list[Frame], gigabytes: float) -> float:
    """Repeat `frames` up to a size. Returns the seconds that the recording lasts."""
    with SigmfWriter(path, overwrite=True) as writer:
        for frame in frames:
            writer.write(frame)
    content = writer.data_path.read_bytes()
    n_copies = max(round(gigabytes * 1e9 / len(content)), 1)
    with writer.data_path.open("ab") as file:
        file.writelines([content] * (n_copies - 1))
        os.fsync(file.fileno())
    return n_copies * writer.n_samples / DEFAULT_SAMPLE_RATE_HZ


def replay(path: Path, jobs: int) -> Run:
    one_core = ["taskset", "-c", "0"] if jobs == 1 and shutil.which("taskset") else []
    command = [sys.executable, "-c", PEAK_OF_CHILD, *one_core, *REPLAY, str(path), f"--jobs={jobs}"]
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, check=True)
    return Run(time.perf_counter() - started, int(result.stderr) * 1024 / 1e6, result.stdout)


def save_formats(folder: Path, iq: Complex) -> dict[str, list[Path]]:
    """`iq` in each format, by suffix."""
    columns = np.ascontiguousarray(iq.T).view(np.float32)
    with SigmfWriter(folder / "a", overwrite=True) as writer:
        writer.write(Frame(iq, sample_format=RTL_BYTES))
    np.save(folder / "a.npy", iq)
    savemat(folder / "a.mat", {"iq": iq})
    wavfile.write(folder / "a.wav", int(DEFAULT_SAMPLE_RATE_HZ), columns)
    np.savetxt(folder / "a.csv", columns[: 2**16], "%g", ",")
    for channel, row in enumerate(iq):
        row.tofile(folder / f"a{channel}.cf32")
    suffixes = ("sigmf-meta", "npy", "mat", "wav", "csv", "cf32")
    return {suffix: sorted(folder.glob(f"a*.{suffix}")) for suffix in suffixes}


def first_answer_s(paths: list[Path]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(
        [*REPLAY, *paths], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as p:
        if not (p.stdout and p.stdout.readline()):
            raise RuntimeError(f"replay gave no answer for {paths}")
        return time.perf_counter() - started


def samples_per_second(paths: list[Path]) -> float:
    """Instants opened and read in a second of CPU time."""
    started = time.process_time()
    n_samples = sum(frame.n_samples for frame in open_recording(paths, align=False))
    return n_samples / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[0.5, 5])
    sizes = parser.parse_known_args()[0].gigabytes
    frames = kraken_frames()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = save_formats(folder, frames[1].iq[:, :16384])
        launches = {k: min(first_answer_s(paths) for _ in range(3)) for k, paths in small.items()}
        print("format      first answer (5 x 16384)  reading (5 channels)")
        for suffix, paths in save_formats(folder, frames[1].iq).items():
            rate = max(samples_per_second(paths) for _ in range(3))
            print(f"{suffix:10}  {launches[suffix]:22.2f} s  {rate / 1e6:15.1f} MS/s")
        print("\n    GB  x real time  s/GB  peak MB  two jobs against one")
        for gigabytes in sizes:
            length_s = write_long(folder / "long", frames, gigabytes)
            size_gb = (folder / "long.sigmf-data").stat().st_size / 1e9
            turns = [[replay(folder / "long", jobs) for jobs in (1, 2)] for _ in range(3)]
            one, two = (min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True))
            if one.output != two.output:
                raise RuntimeError("two jobs printed other reports than one")
            print(
                f"{size_gb:6.2f}  {length_s / one.seconds:11.1f}  {one.seconds / size_gb:4.1f}  "
                f"{one.peak_mb:7.0f}  {one.seconds / two.seconds:20.2f}"
            )


if __name__ == "__main__":
    main()
