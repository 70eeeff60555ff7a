"""The pipeline's front door: options in, a report for each frame out."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from srcnum_hw.calibration import store
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.counting.covariance import bin_covariances, choose_n_bins
from srcnum_hw.counting.describe import describe
from srcnum_hw.counting.findings import Findings, find_at_once, find_in_bins
from srcnum_hw.counting.health import Health, examine
from srcnum_hw.counting.paths import count_paths
from srcnum_hw.counting.setup import Setup, settle
from srcnum_hw.errors import InputError
from srcnum_hw.estimators import NAMES
from srcnum_hw.estimators.field import load_models
from srcnum_hw.frame import MIN_CHANNELS, Frame, as_samples, check_shape
from srcnum_hw.geometry import Array
from srcnum_hw.report import Report
from srcnum_hw.types import Complex
from srcnum_hw.units import format_hz, parse_band, parse_positive_hz

# What a radio that reports clipping is taken to have, when its corrections hide the rails.
_REPORTED_CLIPPING = 0.01


class Counter:
    """Counts frames with one set of options. It keeps nothing from one frame to the next.

    Args:
        estimator: "ecnet", "ernet", "aic" or "mdl": the one that gives `count` and `bands`.
        band: Count only here: "433.92M:25k", or (centre, width) in Hz. The centre is an offset
            from the middle of the span when the tuned frequency is not known.
        array: "uca:RADIUS_M", "ula:SPACING_M", a preset, a TOML file or an `Array`.
        calibration: A calibration or its file, or "applied" for phase-aligned samples.
        coherent: Count paths, echoes included. Needs an array and a calibration.
        model: A folder of networks from `srcnum-hw train field`.
    """

    def __init__(
        self,
        *,
        estimator: str = NAMES[0],
        band: str | tuple[float, float] | None = None,
        array: str | Path | Array | None = None,
        calibration: str | Path | Calibration | None = None,
        coherent: bool = False,
        model: str | Path | None = None,
    ) -> None:
        self.estimator = estimator.lower()
        if self.estimator not in NAMES:
            raise InputError(f"{estimator!r} is not an estimator. Use one of: {', '.join(NAMES)}.")
        self.band_hz = None if band is None else parse_band(band)
        self.array, self.coherent = array, coherent
        self.applied = calibration == "applied"
        if isinstance(calibration, str | Path):
            calibration = None if self.applied else store.load(calibration)
        self.calibration = calibration
        self.models = load_models(model)

    def setup(self, frame: Frame) -> Setup:
        """The calibration and the array that apply to `frame`."""
        return settle(frame, self.array, self.calibration, self.applied)

    def count(self, frame: Frame) -> Report:
        """Count the transmitters in one frame. Unusable samples give a count of None."""
        check_shape(frame.iq.shape)
        setup = self.setup(frame)
        iq = frame.iq if setup.calibration is None else setup.calibration.align(frame.iq)
        with np.errstate(invalid="ignore", over="ignore"):
            health = examine(iq, frame.slipped_channels)
            if "clipping" in frame.flags and not health.clipped_share:
                health = replace(health, clipped_share=_REPORTED_CLIPPING)
            findings = self._find(iq, frame, setup, health)
        flags = list(dict.fromkeys([*frame.flags, *health.flags, *setup.flags]))
        if findings is None:
            return Report(frame.time_s, None, None, dict.fromkeys(NAMES), [], [*flags, "invalid"])
        line = setup.line(health.usable, frame.center_hz) if self.coherent else None
        if line is not None:
            findings = count_paths(findings, line, self.estimator, self.models)
        antennas = setup.antennas(health.usable)
        return Report(
            frame.time_s,
            findings.estimates[self.estimator],
            round(findings.confidence, 3),
            dict(findings.estimates),
            [describe(band, frame, antennas, line) for band in findings.bands],
            flags,
            any(band.full for band in findings.bands),
            findings.spectrum_db,
            health.levels_db,
        )

    def _find(self, iq: Complex, frame: Frame, setup: Setup, health: Health) -> Findings | None:
        edges = self._edges(frame)
        if health.usable.size < MIN_CHANNELS:
            return None
        iq = iq if health.usable.size == len(iq) else iq[health.usable]
        n_bins = choose_n_bins(len(iq), iq.shape[1], 1.0 if edges is None else edges[1] - edges[0])
        response, noise = setup.corrections(n_bins, health.usable)
        if n_bins == 1 and edges in (None, (-0.5, 0.5)):
            return find_at_once(iq, response, noise, self.estimator, self.models)
        if n_bins == 1:
            raise InputError(
                f"A frame of {iq.shape[1]} samples is too short to pick out a band. "
                "Use a longer --frame, or leave out --band."
            )
        bins = bin_covariances(iq, n_bins, health.scale)
        if not 0 < np.abs(bins.covariances.sum()) < math.inf:
            return None
        noise = None if noise is None else noise * health.scale**2
        return find_in_bins(bins, response, noise, health, self.estimator, self.models, edges)

    def _edges(self, frame: Frame) -> tuple[float, float] | None:
        """The chosen band in cycles per sample."""
        if self.band_hz is None:
            return None
        if frame.sample_rate_hz is None:
            raise InputError("A band in Hz needs the sample rate. Give --rate.")
        (center_hz, width_hz), rate_hz = self.band_hz, frame.sample_rate_hz
        tuned_hz = frame.center_hz or 0.0
        low, high = ((center_hz - tuned_hz + side * width_hz) / rate_hz for side in (-0.5, 0.5))
        if low >= 0.5 or high <= -0.5:
            span = " to ".join(format_hz(tuned_hz + side * rate_hz, 8) for side in (-0.5, 0.5))
            raise InputError(
                f"The band at {format_hz(center_hz, 8)} is outside the span, {span}. "
                "Correct --band or --freq."
            )
        return max(low, -0.5), min(high, 0.5)


def count(
    iq: ArrayLike,
    sample_rate: float | str | None = None,
    *,
    freq: float | str | None = None,
    **options: Any,
) -> Report:
    """Count the transmitters in one frame.

    Args:
        iq: (channels, samples): 2 to 16 channels, at any scale.
        sample_rate: In Hz. Without it the bands have no Hz fields.
        freq: The tuned frequency in Hz. Without it, band centres are offsets and there are no
            bearings.
        options: Those of `Counter`, such as estimator="mdl".

    Raises:
        InputError: The samples or the options cannot be used.
    """
    rate_hz, center_hz = (None if x is None else parse_positive_hz(x) for x in (sample_rate, freq))
    report = Counter(**options).count(Frame(as_samples(iq), rate_hz, center_hz))
    if report.count is None:
        raise InputError(
            "These samples cannot be counted: they hold NaN or infinity, or fewer than two "
            "channels vary and differ from each other. Check how they were captured."
        )
    return report
