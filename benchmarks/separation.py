"""Separation: accuracy against the least-squares beamformer, and speed against peers and the clock.

Times are processor time on one core, the best of several runs.
"""

import argparse
import logging
import time
import warnings
from dataclasses import replace

import numpy as np
from picard import picard
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

import srcnum_hw
from srcnum_hw.evaluation.separation_scenes import (
    co_channel_scene,
    five_signals,
    least_squares,
    sinr_db,
)
from srcnum_hw.separation.separator import Separator
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate, transmitted

RATE_HZ = 2.4e6


def keyed(seed):
    scene, rng = co_channel_scene(seed), np.random.default_rng(seed)
    times_s = rng.uniform([0, 0.003], [0.01, 0.015], (len(scene.emitters), 2))
    emitters = [
        replace(emitter, start_s=start_s, stop_s=start_s + length_s, period_s=0.02)
        for emitter, (start_s, length_s) in zip(scene.emitters, times_s, strict=True)
    ]
    return replace(scene, emitters=tuple(emitters))


SCENES = {
    "QPSK and FM": co_channel_scene,
    "unequal widths": lambda seed: co_channel_scene(seed, widths=(0.2, 1)),
    "BPSK, AM, tone FM, QAM": lambda seed: co_channel_scene(
        seed, ("bpsk", "am", "fm-tone", "qam16")
    ),
    "bursts": keyed,
    "OFDM, unequal widths": lambda seed: co_channel_scene(seed, ("ofdm",), (0.3, 1)),
}
SEPARATORS = {
    "srcnum-hw": lambda mixed: srcnum_hw.separate(mixed).signals,
    "FastICA": lambda mixed: FastICA(random_state=0).fit_transform(mixed.T).T,
    "picard": lambda mixed: picard(mixed, random_state=0)[2],
}


def timed(function, *args, runs=3, **options):
    seconds = []
    for _ in range(runs):
        started = time.process_time()
        result = function(*args, **options)
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def accuracy(trials):
    print("dB under the least-squares beamformer, with the count taken from the samples")
    print(f"{'':32}{'median':>8}{'90 %':>8}{'flagged':>9}{'miscounted':>12}")
    for name, draw in SCENES.items():
        gaps_db, flagged, miscounted = ({"batch": [], "sala": []} for _ in range(3))
        for scene in map(draw, range(1000, 1000 + trials)):
            iq, sent = simulate(scene, 2**17), transmitted(scene, 2**17)
            best_db = sinr_db(least_squares(iq, sent, scene), sent)
            for method, gaps in gaps_db.items():
                result = srcnum_hw.separate(iq, RATE_HZ, method=method)
                gaps.extend(best_db - sinr_db(result.signals, sent))
                flagged[method] += [not each.separated for each in result.transmitters]
                miscounted[method].append(result.count != len(sent))
        for method, gaps in gaps_db.items():
            print(
                f"{name:25}{method:7}{np.median(gaps):8.2f}{np.percentile(gaps, 90):8.2f}"
                f"{np.mean(flagged[method]):9.0%}{np.mean(miscounted[method]):12.0%}"
            )


def peers(trials):
    print("Five signals, medians over mixing matrices")
    for n_samples in 10_000, 100_000:
        results = {name: [] for name in SEPARATORS}
        for rng in map(np.random.default_rng, range(min(trials, 10))):
            sent = five_signals(n_samples, rng)
            mixed = rng.standard_normal((5, 5)) @ sent
            for name, separator in SEPARATORS.items():
                signals, seconds = timed(separator, mixed)
                ratios_db = sinr_db(signals, sent)
                results[name].append((ratios_db.mean(), ratios_db.min(), seconds))
        medians = {name: np.median(rows, axis=0) for name, rows in results.items()}
        for name, (mean_db, worst_db, seconds) in medians.items():
            print(
                f"{n_samples:7} samples  {name:10} mean {mean_db:5.1f} dB, worst {worst_db:5.1f} dB"
                f"{1000 * seconds:8.1f} ms, {seconds / medians['srcnum-hw'][2]:5.1f} x our time"
            )


def to_baseband(iq):
    """What the command does, less reading and writing."""
    for piece in Separator(method="sala").run([srcnum_hw.Frame(iq, RATE_HZ)]):
        width = np.ptp(piece.extraction.edges)
        piece.samples(0.125, 2 ** int(np.log2(1 / width / 1.5)))


def stream(_):
    print("SALA on 2 s of five channels at 2.4 MS/s, three co-channel emitters: times real time")
    for width_hz in 25e3, 200e3, 1e6:
        scene = make_scene(
            Emitter("qpsk", 300e3, width_hz, 18, 20, turn_deg_s=10),
            Emitter("fm", 301e3, width_hz, 15, 150),
            Emitter("qpsk", 299e3, width_hz, 12, 260),
        )
        iq = simulate(scene, round(2 * RATE_HZ))
        result, seconds = timed(srcnum_hw.separate, iq, RATE_HZ, method="sala")
        print(
            f"{width_hz / 1e3:6.0f} kHz wide: {2 / timed(to_baseband, iq)[1]:5.1f} decimated,"
            f"{2 / seconds:5.1f} at the full rate, {result.count} signals"
        )


def main(arguments=None):
    parts = {part.__name__: part for part in (accuracy, peers, stream)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--trials", type=int, default=40, help="scenes of each kind")
    settings = parser.parse_args(arguments)
    logging.getLogger("srcnum_hw").setLevel(logging.ERROR)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in [settings.only] if settings.only else parts:
            parts[name](settings.trials)


if __name__ == "__main__":
    main()
