"""Keeps each transmitter on the same output, in the same phase, from segment to segment."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from srcnum_hw.separation.extraction import FAINT, Extraction
from srcnum_hw.separation.moments import Samples, power
from srcnum_hw.separation.plan import Edges, overlap
from srcnum_hw.separation.segments import Segment

_SAME_DIRECTION = 0.85


@dataclass(eq=False)
class Transmitter:
    """What is known of one output.

    Attributes:
        index: Its row in `Separation.signals`.
        center_hz: Absolute, or an offset from the tuned frequency when that is not known.
        edges: The frequencies that it occupies, in cycles per sample.
        quality_db: The estimated ratio of signal to noise and crosstalk, averaged over time.
        problem: Why some of it is still a mixture, or None.
        mixed_share: The part of its time on the air for which it is a mixture.
    """

    index: int
    edges: Edges
    center_hz: float | None = None
    width_hz: float | None = None
    quality_db: float = 0.0
    problem: str | None = None
    mixed_share: float = 0.0
    signature: Samples = field(default_factory=lambda: np.zeros(0), repr=False)
    tuning: object = field(default=None, repr=False)
    n_samples: int = field(default=0, repr=False)

    @property
    def separated(self) -> bool:
        """False if it could not be split from another at some time."""
        return self.problem is None

    def to_dict(self) -> dict[str, Any]:
        """The transmitter as `--json` prints it."""
        return {
            "center_hz": self.center_hz,
            "width_hz": self.width_hz,
            "quality_db": round(self.quality_db, 1),
            "separated": self.separated,
            "mixed_share": round(self.mixed_share, 3),
            "problem": self.problem,
        }


class Roster:
    """The transmitters that have been heard, matched by frequency and spatial signature.

    With `most`, no more than that many are ever told apart.
    """

    def __init__(self, most: int | None) -> None:
        self.transmitters: list[Transmitter] = []
        self._most = most

    def admit(
        self, extractions: list[Extraction], segment: Segment
    ) -> list[tuple[Transmitter, Extraction]]:
        """Name each extraction, and scale it to its mean level at the antennas."""
        frame = segment.frame
        tuning = frame.n_channels, frame.sample_rate_hz, frame.center_hz
        known = [each for each in self.transmitters if each.tuning == tuning]
        matches = self._match(extractions, known)
        pairs = []
        for row, extraction in enumerate(extractions):
            # Noise from a miscount neither starts a transmitter nor spoils one that is off the air.
            if known and extraction.problem == FAINT:
                if row not in matches or matches[row].problem != FAINT:
                    continue
            elif row not in matches:
                matches[row] = Transmitter(len(self.transmitters), extraction.edges, tuning=tuning)
                self.transmitters.append(matches[row])
            extraction = _continued(extraction, matches[row])
            _note(matches[row], extraction, segment)
            pairs.append((matches[row], extraction))
        return pairs

    def _match(
        self, extractions: list[Extraction], known: list[Transmitter]
    ) -> dict[int, Transmitter]:
        """Pair off the most alike first. A mixture has no signature of its own to go by."""
        candidates = [
            (
                overlap(each.edges, other.edges),
                _likeness(each.signature, other.signature),
                row,
                other,
            )
            for row, each in enumerate(extractions)
            for other in known
        ]
        matches: dict[int, Transmitter] = {}
        for near, likeness, row, other in sorted(candidates, key=lambda c: c[:2], reverse=True):
            vague = extractions[row].problem or other.mixed_share == 1
            fits = self._most or (near and (likeness > _SAME_DIRECTION or vague))
            if fits and row not in matches and other not in matches.values():
                matches[row] = other
        return matches


def _likeness(first: Samples, second: Samples) -> float:
    return abs(np.vdot(first, second)) ** 2 / (power(first).sum() * power(second).sum() + 1e-300)


def _continued(extraction: Extraction, transmitter: Transmitter) -> Extraction:
    """In phase with the transmitter's last segment, or at first with channel 0."""
    signature = extraction.signature
    turn = np.vdot(transmitter.signature, signature) if transmitter.n_samples else signature[0]
    scale = np.sqrt(power(signature).mean()) * (turn / abs(turn) if turn else 1)
    values = extraction.values * scale.item()
    return replace(extraction, values=values, signature=signature / scale)


def _note(transmitter: Transmitter, extraction: Extraction, segment: Segment) -> None:
    n_samples = segment.kept.stop - segment.kept.start
    transmitter.n_samples += n_samples
    weight = n_samples / transmitter.n_samples
    transmitter.quality_db += weight * (extraction.quality_db - transmitter.quality_db)
    transmitter.mixed_share += weight * (bool(extraction.problem) - transmitter.mixed_share)
    transmitter.problem = extraction.problem or transmitter.problem
    if extraction.problem is None or transmitter.mixed_share == 1:
        transmitter.signature, transmitter.edges = extraction.signature, extraction.edges
    frame = segment.frame
    if frame.sample_rate_hz and np.iscomplexobj(frame.iq):
        low, high = np.multiply(transmitter.edges, frame.sample_rate_hz).tolist()
        transmitter.center_hz = (frame.center_hz or 0) + (low + high) / 2
        transmitter.width_hz = high - low
