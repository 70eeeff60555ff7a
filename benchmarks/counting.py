"""`srcnum_hw.count` beside the work that krakensdr_doa does for one 12.5 kHz channel."""

import numpy as np
from scipy import signal

import srcnum_hw
from benchmarks.timing import median_s
from srcnum_hw.simulation.families import Dice, draw_family
from srcnum_hw.simulation.scene import standard_array
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.snapshots import draw_snapshots

RATE_HZ, DECIMATION = 2.4e6, 192
BAND_PASS = signal.firwin(385, 1 / DECIMATION) * np.exp(2j * np.pi * 0.1 * np.arange(385))


def vendor_chain(iq):
    """One channel's spectrum, then one narrow channel's covariance and its eigenvalues."""
    signal.welch(iq[0], RATE_HZ, "blackman", 4096, 0, detrend=False, return_onesided=False)
    narrow = signal.resample_poly(iq, 1, DECIMATION, axis=1, window=BAND_PASS.astype(np.complex64))
    return np.linalg.eig(narrow @ narrow.conj().T)


def frame_of(family, n_channels, n_samples):
    dice = Dice(np.random.default_rng(2027), standard_array(n_channels), n_samples)
    return simulate(draw_family(family, dice), n_samples)


def against_vendor(family):
    iq = frame_of(family, 5, 2**20)
    ours_s, theirs_s = median_s(
        lambda: srcnum_hw.count(iq, RATE_HZ), lambda: vendor_chain(iq), repeats=21
    )
    return f"{family:12}{1e3 * ours_s:8.1f}{1e3 * theirs_s:11.1f}{theirs_s / ours_s:8.2f}"


def main():
    print("5 x 1048576  ours ms  vendor ms   ratio")
    for family in ("quiet", "co-channel", "crowded"):
        print(against_vendor(family))
    scenes = draw_snapshots(np.random.default_rng(0), 20000, 20, 5).iq
    single_s, batch_s = median_s(
        lambda: [srcnum_hw.count(scene) for scene in scenes[:1000]],
        lambda: srcnum_hw.count_batch(scenes),
        repeats=7,
    )
    print(f"10 x 20: count {single_s:.3f} ms, count_batch {len(scenes) / batch_s:.0f} scenes/s")


if __name__ == "__main__":
    main()
