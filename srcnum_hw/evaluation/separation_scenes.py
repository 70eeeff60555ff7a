"""Mixtures whose sources are known, and how well a separation recovers them."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from srcnum_hw.separation.moments import Samples, adjoint, power
from srcnum_hw.simulation.scene import Emitter, Scene, make_scene
from srcnum_hw.types import Complex, Real

FIVE_SIGNALS_RATE_HZ = 10_000


def five_signals(n_samples: int, rng: Generator) -> Real:
    """The usual sub-Gaussian test signals (5, n_samples), each of unit power."""
    turns = 2 * np.pi * np.arange(n_samples) / FIVE_SIGNALS_RATE_HZ
    signals = [
        np.sign(np.cos(155 * turns)),
        np.sin(800 * turns),
        np.sin(300 * turns + 6 * np.cos(60 * turns)),
        np.sin(90 * turns),
        rng.uniform(-1, 1, n_samples),
    ]
    return standardized(np.array(signals))


def standardized(signals: Real) -> Real:
    """Each row with zero mean and unit power."""
    return (signals - signals.mean(axis=1, keepdims=True)) / signals.std(axis=1, keepdims=True)


def co_channel_scene(
    seed: int, kinds: tuple[str, ...] = ("qpsk", "fm"), widths: tuple[float, float] = (1.0, 1.0)
) -> Scene:
    """2 to 4 emitters on one channel at 8 to 22 dB, heard by the impaired five-channel receiver.

    Bearings are at least 15 degrees apart. Each emitter's bandwidth is a share of the channel's
    that is drawn from `widths`, and it lies anywhere within the channel.
    """
    rng = np.random.default_rng([seed, 1])
    count, width_hz = rng.integers(2, 5), rng.uniform(25e3, 300e3)
    center_hz = rng.uniform(-800e3, 800e3)
    bearings_deg = np.sort(rng.uniform(0, 360 - 15 * count, count)) + 15 * np.arange(count)
    emitters = [
        Emitter(
            str(rng.choice(kinds)),
            center_hz + width_hz * (1.02 - share) * rng.uniform(-0.5, 0.5),
            width_hz * share,
            rng.uniform(8, 22),
            bearing_deg,
        )
        for share, bearing_deg in zip(rng.uniform(*widths, count), bearings_deg, strict=True)
    ]
    return make_scene(*emitters, seed=seed)


def least_squares(iq: Complex, sent: Complex, scene: Scene) -> Complex:
    """What the best fixed beamformer gives when it knows each signal and its band."""
    spectra, wanted = fft.fft(iq - iq.mean(axis=1, keepdims=True)), fft.fft(sent)
    frequencies_hz = fft.fftfreq(iq.shape[1], 1 / scene.sample_rate_hz)
    best = np.zeros_like(wanted)
    for row, emitter in enumerate(scene.emitters):
        inside = np.abs(frequencies_hz - emitter.offset_hz) <= emitter.bandwidth_hz / 2
        heard = spectra[:, inside].astype(complex)
        weights = wanted[row, inside] @ adjoint(heard) @ np.linalg.inv(heard @ adjoint(heard))
        best[row, inside] = weights @ heard
    return fft.ifft(best)


def sinr_db(outputs: Samples, sources: Samples) -> Real:
    """Each source against everything else in the output that holds it best."""
    outputs, sources = (rows.astype(np.result_type(rows, float)) for rows in (outputs, sources))
    energies = np.outer(power(sources).sum(axis=1), power(outputs).sum(axis=1))
    shares = (power(sources @ adjoint(outputs)) / (energies + 1e-300)).max(axis=1, initial=1e-10)
    return 10 * np.log10(shares / np.maximum(1 - shares, 1e-15))


def crosstalk(gains: Samples) -> Real:
    """Others' power over the wanted source's, averaged over the outputs of (..., outputs, sources).

    Outputs that share one source would look clean, so the same is taken along the sources too.
    """
    powers = power(gains)
    powers = powers / powers.sum(axis=-1, keepdims=True)
    ratios = [
        (powers.sum(axis=axis) / powers.max(axis=axis) - 1).mean(axis=-1) for axis in (-1, -2)
    ]
    return np.maximum(*ratios)
