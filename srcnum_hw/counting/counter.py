"""The counting pipeline."""

from pathlib import Path
from typing import Any

import numpy as np

from srcnum_hw.estimators import NAMES
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array
from srcnum_hw.report import Band, Report
from srcnum_hw.types import Complex


class Counter:
    """Counts frames with one set of options. It keeps no state between frames, and pickles."""

    def __init__(
        self,
        *,
        estimator: str = "ecnet",
        band: str | tuple[float, float] | None = None,
        array: str | Path | Array | None = None,
        calibration: Any = None,
        coherent: bool = False,
        model: str | Path | None = None,
    ) -> None:
        self.estimator = estimator

    def count(self, frame: Frame) -> Report:
        """Count the transmitters in one frame, by a fixed threshold in each bin."""
        m, n = frame.iq.shape
        bins = int(np.clip(2 ** int(np.log2(max(n // 128, 1))), 1, 256))
        iq = frame.iq[:, : n // bins * bins]
        iq = (iq - iq.mean(axis=1, keepdims=True)).reshape(m, -1, bins)
        spectra = np.fft.fft(iq * np.hanning(bins + 2)[1:-1].astype(np.float32))
        spectra = np.fft.fftshift(spectra, -1).transpose(2, 0, 1).copy()
        covariances = spectra @ spectra.conj().mT
        floor = np.quantile(np.einsum("bii->bi", covariances).real, 0.3, axis=0) + 1e-30
        values = np.linalg.eigvalsh(covariances / np.sqrt(np.outer(floor, floor)))[:, ::-1]
        values = np.maximum(values / np.median(values[:, -1]), 1e-9)
        ranks = (values > np.maximum(4 * values[:, -1:], values[:, :1] / 200)).sum(axis=1)
        edges = np.flatnonzero(np.diff(np.r_[0, ranks > 0, 0])).reshape(-1, 2)
        bands, rate = [], frame.sample_rate_hz
        for a, b in edges.tolist():
            low, high = max((a - 0.5) / bins - 0.5, -0.5), (b - 0.5) / bins - 0.5
            mean = values[a:b].mean(axis=0)
            bands.append(
                Band(
                    rate and (frame.center_hz or 0) + rate * (low + high) / 2,
                    rate and rate * (high - low),
                    int(ranks[a:b].max()),
                    round(float(10 * np.log10(mean.mean())), 1),
                    (10 * np.log10(mean.astype(float))).round(1).tolist(),
                    None,
                    bool(ranks[a:b].max() == m - 1),
                    (low, high),
                )
            )
        total = sum(band.count for band in bands)
        return Report(
            frame.time_s,
            total,
            None,
            dict.fromkeys(NAMES, total),
            bands,
            list(frame.flags),
            any(band.at_least for band in bands),
            10 * np.log10(values.mean(axis=1)),
            10 * np.log10(np.mean(np.abs(frame.iq) ** 2, axis=1) + 1e-30),
        )


def count(
    iq: Complex, sample_rate: float | None = None, *, freq: float | None = None, **options: Any
) -> Report:
    """Count the transmitters in (channels, samples). `options` are those of `Counter`."""
    return Counter(**options).count(Frame(np.asarray(iq, np.complex64), sample_rate, freq))
