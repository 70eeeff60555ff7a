"""Follows transmitters from frame to frame, for the table that closes a replay."""

import cmath
import math
from collections import Counter
from dataclasses import dataclass, field, replace

from srcnum_hw.display.wording import center_text, width_text
from srcnum_hw.report import Band, Report
from srcnum_hw.text import printable

_SAME_BEARING_DEG = 20.0
_SAME_WIDTH_RATIO = 3.0
_MOST_FOLLOWED, _MOST_LISTED, _MOST_PERIODS_LISTED = 400, 30, 3


@dataclass(eq=False)
class Transmitter:
    """One transmitter's history. Times are seconds, or samples if the rate is not known.

    Attributes:
        band: Its mean band.
        periods: When it was on, as [start, stop].
        heading: The sum of its bearings as unit phasors.
    """

    band: Band
    bearing_deg: float | None
    periods: list[list[float]] = field(default_factory=list)
    n_frames: int = 0
    heading: complex = 0

    def distance(self, band: Band, bearing_deg: float | None) -> float:
        """Under 1 if a sighting may be this transmitter."""
        (center, width), (own_center, own_width) = _extent(band), _extent(self.band)
        turn_deg = 0.0
        if bearing_deg is not None and self.bearing_deg is not None:
            turn_deg = abs((bearing_deg - self.bearing_deg + 180) % 360 - 180)
        distances = [2 * abs(center - own_center) / max(width, own_width)]
        if bearing_deg is None or self.bearing_deg is None:
            distances.append(abs(math.log(width / own_width, _SAME_WIDTH_RATIO)))
        return max(*distances, turn_deg / _SAME_BEARING_DEG)

    def add(self, band: Band, bearing_deg: float | None, start: float, stop: float) -> None:
        self.n_frames += 1

        def mean(old: float, new: float) -> float:
            return old + (new - old) / self.n_frames

        own = self.band
        self.band = replace(
            own,
            center_hz=own.center_hz and mean(own.center_hz, band.center_hz or 0),
            width_hz=own.width_hz and mean(own.width_hz, band.width_hz or 0),
            snr_db=mean(own.snr_db, band.snr_db),
            edges=(mean(own.edges[0], band.edges[0]), mean(own.edges[1], band.edges[1])),
        )
        if bearing_deg is not None:
            self.bearing_deg = bearing_deg
            self.heading += cmath.rect(1, math.radians(bearing_deg))
        if self.periods and math.isclose(self.periods[-1][1], start):
            self.periods[-1][1] = stop
        else:
            self.periods.append([start, stop])


class Summary:
    """What a recording held. A transmitter is known again by its band and its last bearing."""

    def __init__(self, name: str, in_seconds: bool) -> None:
        self._name, self._in_seconds = name, in_seconds
        self._followed: list[Transmitter] = []
        self._flags: Counter[str] = Counter()
        self._n_frames = self._n_forgotten = 0
        self._length = 0.0

    def add(self, start: float, stop: float, report: Report) -> None:
        """Take in the report of the frame between two times."""
        self._n_frames += 1
        self._length += stop - start
        self._flags.update(report.flags)
        seen: list[Transmitter] = []
        for band in report.bands:
            for index in range(band.count):
                bearings_deg = (band.bearings_deg or [])[index : index + 1]
                bearing_deg = bearings_deg[0] if bearings_deg else None
                seen.append(self._match(band, bearing_deg, seen))
                seen[-1].add(band, bearing_deg, start, stop)
        if len(self._followed) > _MOST_FOLLOWED:
            kept = self._longest(_MOST_FOLLOWED // 2)
            self._n_forgotten += len(self._followed) - len(kept)
            self._followed = kept

    @property
    def transmitters(self) -> list[Transmitter]:
        """Those that were on longest, in order of frequency. The table numbers them from 1."""
        return sorted(self._longest(_MOST_LISTED), key=lambda each: _extent(each.band)[0])

    def text(self) -> str:
        """A headline, and a row for each transmitter."""
        listed, n_seen = self.transmitters, len(self._followed) + self._n_forgotten
        headline = (
            f"{printable(self._name)}: {_plural(n_seen, 'transmitter')} in "
            f"{_plural(self._n_frames, 'frame')} ({self._time(self._length)} {self._unit})."
        )
        if self._flags:
            flags = ", ".join(f"{n} {printable(flag)}" for flag, n in self._flags.most_common())
            headline += f" Flagged frames: {flags}."
        rows = [("#", "centre", "width", "SNR", "bearing", f"on ({self._unit})")] if listed else []
        rows += [self._row(number, each) for number, each in enumerate(listed, 1)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in rows]
        if n_seen > len(listed):
            lines.append(
                f"{n_seen - len(listed)} briefer ones are left out. --csv lists every band."
            )
        return "\n".join([headline, *lines])

    @property
    def _unit(self) -> str:
        return "s" if self._in_seconds else "samples"

    def _match(
        self, band: Band, bearing_deg: float | None, taken: list[Transmitter]
    ) -> Transmitter:
        distances = {t: t.distance(band, bearing_deg) for t in self._followed if t not in taken}
        # Of two that share a band, the one that was seen more is taken to stay.
        near = [
            (round(d), -t.n_frames, d, i, t) for i, (t, d) in enumerate(distances.items()) if d < 1
        ]
        if near:
            return min(near)[-1]
        self._followed.append(Transmitter(band, bearing_deg))
        return self._followed[-1]

    def _longest(self, number: int) -> list[Transmitter]:
        return sorted(self._followed, key=lambda each: -each.n_frames)[:number]

    def _row(self, number: int, transmitter: Transmitter) -> tuple[str, str, str, str, str, str]:
        band, periods, heading = transmitter.band, transmitter.periods, transmitter.heading
        bearing = f"{round(math.degrees(cmath.phase(heading))) % 360} deg" if heading else "-"
        if len(periods) > _MOST_PERIODS_LISTED:
            total = self._time(sum(stop - start for start, stop in periods))
            whole = f"{self._time(periods[0][0])}-{self._time(periods[-1][1])}"
            on = f"{len(periods)} times in {whole}, {total} in all"
        else:
            on = ", ".join(f"{self._time(start)}-{self._time(stop)}" for start, stop in periods)
        return (
            str(number),
            center_text(band),
            width_text(band),
            f"{band.snr_db:.0f} dB",
            bearing,
            on,
        )

    def _time(self, time: float) -> str:
        """With just enough decimals to tell one frame from the next."""
        frame = self._length / max(self._n_frames, 1) or 1
        decimals = max(math.ceil(-math.log10(frame)), 1) if self._in_seconds else 0
        return f"{time:.{decimals}f}"


def _extent(band: Band) -> tuple[float, float]:
    """Centre and width: in Hz, so that they hold across a retune, or else in cycles per sample."""
    if band.center_hz is None or band.width_hz is None:
        return sum(band.edges) / 2, max(band.edges[1] - band.edges[0], 1e-9)
    return band.center_hz, max(band.width_hz, 1e-9)


def _plural(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
