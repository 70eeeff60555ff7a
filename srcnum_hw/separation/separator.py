"""The separation pipeline: count, filter to each band, whiten to its count, separate."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from srcnum_hw.counting.counter import Counter
from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame
from srcnum_hw.separation import METHODS
from srcnum_hw.separation.extraction import Extraction
from srcnum_hw.separation.moments import all_finite
from srcnum_hw.separation.pieces import Piece
from srcnum_hw.separation.plan import WHOLE_SPAN, Edges, overlap
from srcnum_hw.separation.planner import Planner
from srcnum_hw.separation.radio import RadioBand, radio_bands
from srcnum_hw.separation.roster import Roster, Transmitter
from srcnum_hw.separation.segments import Segment, cut
from srcnum_hw.separation.sound import SoundBand
from srcnum_hw.separation.spectrum import Spectrum
from srcnum_hw.separation.tracking import Tracker

_log = logging.getLogger(__name__)
MIN_SAMPLES = 256
_BATCH_SEGMENT, _STREAM_SEGMENT = 2**20, 2**18


class Separator:
    """Separates a stream of frames in bounded memory. Real-valued frames are taken as sound.

    Args:
        method: "batch", or a natural-gradient rule: "sala", "ala" or "cla".
        sources: How many transmitters there are, in place of the count.
        frame: Samples per channel in each segment that is counted and separated.
        counting: The options of `Counter`, such as `band`, `array` and `calibration`.
    """

    def __init__(
        self,
        *,
        method: str = METHODS[0],
        sources: int | None = None,
        frame: int | None = None,
        **counting: Any,
    ) -> None:
        if (method := method.lower()) not in METHODS:
            raise InputError(f"{method!r} is not a method. Use one of: {', '.join(METHODS)}.")
        if sources is not None and not (isinstance(sources, int | np.integer) and sources > 0):
            raise InputError(f"There cannot be {sources!r} sources. Give a whole number from 1 up.")
        if frame is not None and frame < 2 * MIN_SAMPLES:
            raise InputError(
                f"--frame {frame} is too short to separate. Give {2 * MIN_SAMPLES} or more."
            )
        self._method, self._sources = method, sources
        self._length = frame or (_BATCH_SEGMENT if method == "batch" else _STREAM_SEGMENT)
        self._setup = Counter(**counting).setup
        self._warned = False
        # Segments carry their calibration, less the whole delays that cutting has taken out.
        counting.pop("calibration", None)
        self._planner = Planner(Counter(**counting), sources, thrifty=method != "batch")
        self._roster = Roster(sources)
        self._trackers: dict[tuple[Edges, int], Tracker] = {}

    @property
    def transmitters(self) -> list[Transmitter]:
        """Those heard so far, in the order in which they first came."""
        return self._roster.transmitters

    def run(self, frames: Iterable[Frame]) -> Iterator[Piece]:
        """Each transmitter's piece of each segment, in order of time."""
        problem, any_usable = None, False
        for segment in cut(map(self._described, frames), self._length):
            if problem := _unusable(segment.frame):
                _log.warning("Left out %d samples: %s.", segment.frame.n_samples, problem)
                continue
            any_usable, earlier, self._trackers = True, self._trackers, {}
            extractions = [
                extraction
                for edges, band in self._bands(segment)
                for extraction in self._separate(band, edges, earlier)
            ]
            for transmitter, extraction in self._roster.admit(extractions, segment):
                yield Piece(transmitter, extraction, segment)
        if problem and not any_usable:
            raise InputError(
                f"No samples can be separated: {problem}. Check them and their format."
            )

    def _described(self, frame: Frame) -> Frame:
        """The frame with what the options say of it."""
        setup = self._setup(frame)
        if "calibration-mismatch" in setup.flags and not self._warned:
            _log.warning("Not using the calibration: it is for another frequency, rate or gain.")
            self._warned = True
        return replace(
            frame, calibration=setup.calibration, array=setup.array, phase_aligned=setup.has_phase
        )

    def _bands(self, segment: Segment) -> Iterator[tuple[Edges, RadioBand | SoundBand]]:
        frame = segment.frame
        if not np.iscomplexobj(frame.iq):
            yield WHOLE_SPAN, SoundBand(frame.iq, self._sources)
            return
        spectrum = Spectrum.of(segment)
        for band in radio_bands(spectrum, self._planner.jobs(segment, spectrum)):
            yield band.job.edges, band

    def _separate(
        self, band: RadioBand | SoundBand, edges: Edges, earlier: dict[tuple[Edges, int], Tracker]
    ) -> list[Extraction]:
        """A tracker starts from the batch solution, and gives way to it when it loses hold."""
        if self._method == "batch":
            return _ordered(band.apply(band.unmix()))
        key = next((k for k in earlier if overlap(k[0], edges) and k[1] == band.n_sources), None)
        if key is None:
            tracker = Tracker(band.unmix().weights, self._method, band.n_samples)
        else:
            tracker = earlier.pop(key)
        extractions = band.track(tracker)
        if any(extraction.problem for extraction in extractions):
            afresh = band.apply(band.unmix())
            if _n_mixed(afresh) < _n_mixed(extractions):
                return _ordered(afresh)
        self._trackers[edges, band.n_sources] = tracker
        return _ordered(extractions)


def _n_mixed(extractions: list[Extraction]) -> int:
    return sum(extraction.problem is not None for extraction in extractions)


def _ordered(extractions: list[Extraction]) -> list[Extraction]:
    return sorted(extractions, key=lambda extraction: -extraction.quality_db)


def _unusable(frame: Frame) -> str | None:
    if frame.n_samples < MIN_SAMPLES:
        return f"separating takes at least {MIN_SAMPLES} in a row"
    if not all_finite(frame.iq):
        return "some are NaN or infinite"
    if (frame.iq[:, :16] == frame.iq[:, :1]).all() and (frame.iq == frame.iq[:, :1]).all():
        return "every channel is silent"
    return None
