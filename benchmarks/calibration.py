"""How closely a calibration recovers a simulated receiver's errors, and at what cost.

The reference is broadband noise at 20 dB SNR, and the receiver is the simulator's usual 8-bit one
with start offsets of up to 65536 samples. `plain` is the textbook method, given the true whole
delays: a line through the cross-spectrum's phase, and the ratio of the channels' powers.
"""

import argparse
import time

import numpy as np

from srcnum_hw.calibration.measure import measure
from srcnum_hw.calibration.model import Calibration, shift, wrap_deg
from srcnum_hw.calibration.spectra import cross_spectra
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import DEFAULT_SAMPLE_RATE_HZ, Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate

REFERENCE = Emitter("noise", bandwidth_hz=2.9e6, snr_db=20, bearing_deg=None)
RECEIVER = Impairments(skew_samples=32768, noise_dbfs=-36)
CASES = [(5, 2**21), (5, 2**18), (2, 2**21), (16, 2**19)]


def plain(iq, lags):
    iq = shift(iq, lags)
    spectra = cross_spectra(iq, 1024)
    inner = np.abs(spectra.frequencies) < 0.4
    phases = np.unwrap(np.angle(spectra.covariances[inner, :, 0]), axis=0)
    slope, middle = np.polyfit(spectra.frequencies[inner], phases, 1)
    gain_db = 10 * np.log10(iq.var(axis=1) / iq[0].var())
    return Calibration(lags - slope / (2 * np.pi), gain_db, np.degrees(middle))


def misses(found, receiver):
    """The worst channel's error in samples, dB and degrees."""
    truth = np.array([receiver.delay_samples, receiver.gain_db, receiver.phase_deg])
    errors = [found.delay_samples, found.gain_db, found.phase_deg] - (truth - truth[:, :1])
    errors[2] = wrap_deg(errors[2])
    return np.abs(errors).max(axis=1)


def trial(n_channels, n_samples, seed):
    scene = make_scene(REFERENCE, n_channels=n_channels, impairments=RECEIVER, seed=seed)
    iq, delays = simulate(scene, n_samples), scene.receiver.delay_samples
    start_s = time.process_time()
    found = measure(iq)
    cpu_s = time.process_time() - start_s
    textbook = plain(iq, np.rint(delays - delays[0]).astype(int))
    return [*misses(found, scene.receiver), *misses(textbook, scene.receiver), cpu_s]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8, help="receivers in each case")
    seeds = range(100, 100 + parser.parse_args(arguments).seeds)
    print(f"Worst channel of {len(seeds)} receivers: samples, dB, degrees")
    for n_channels, n_samples in CASES:
        results = np.array([trial(n_channels, n_samples, seed) for seed in seeds])
        signal_s = n_samples / DEFAULT_SAMPLE_RATE_HZ
        print(
            "{:2} channels, {:.2f} s: {:.5f} {:.3f} {:.3f}   plain: {:.5f} {:.3f} {:.3f}".format(
                n_channels, signal_s, *results.max(axis=0)
            ),
            f"  CPU time / signal time: {np.median(results[:, -1]) / signal_s:.2f}",
        )


if __name__ == "__main__":
    main()
