"""Makes one track out of several files, which are either its channels or its parts in time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from srcnum_hw.errors import InputError
from srcnum_hw.recordings.samples import EndToEnd, SideBySide
from srcnum_hw.recordings.segment import Segment, Track

# Recorders stamp samples with the computer's clock as they arrive, which is this uneven.
CLOCK_JITTER_S = 0.1


def side_by_side(tracks: Sequence[Track], shifts: Sequence[int]) -> Track:
    """The times that all `tracks` cover, once each has been moved earlier by its shift."""
    rows = [
        [replace(segment, position=segment.position - shift) for segment in track.segments]
        for track, shift in zip(tracks, shifts, strict=True)
    ]
    segments: list[Segment] = []
    for parts in _overlaps(rows):
        lost = bool(segments) and parts[0].position > segments[-1].end
        segments.append(_stack(parts, lost, tracks))
    if not segments:
        raise InputError(
            f"{tracks[0].name} and the other channels have no time in common. "
            "Give the files of one recording."
        )
    return Track(tracks[0].name, segments)


def end_to_end(tracks: Sequence[Track]) -> Track:
    """One track after another. Samples count as lost between them, unless their clocks say no."""
    segments = list(tracks[0].segments)
    for track in tracks[1:]:
        last, first = segments[-1], track.segments[0]
        rate_hz = first.setup.sample_rate_hz
        if (track.n_channels, rate_hz) != (tracks[0].n_channels, last.setup.sample_rate_hz):
            raise InputError(
                f"{track.name} differs from {tracks[0].name} in its channels or sample rate. "
                "Give them one at a time."
            )
        lost = None
        if rate_hz and first.clock_s is not None and last.clock_s is not None:
            lost = samples_lost(first.clock_s - last.clock_s, last.n_samples, rate_hz)
        shift = last.end + max(lost or 0, 0) - first.position
        segments.append(replace(first, position=first.position + shift, after_gap=lost != 0))
        segments += [replace(s, position=s.position + shift) for s in track.segments[1:]]
    return Track(tracks[0].name, segments)


def samples_lost(elapsed_s: float, n_samples: float, rate_hz: float) -> int:
    """How many samples are missing if a clock moved on by `elapsed_s` over `n_samples`."""
    late_s = elapsed_s - n_samples / rate_hz
    return round(late_s * rate_hz) if abs(late_s) > CLOCK_JITTER_S else 0


def join_unbroken(segments: Sequence[Segment]) -> list[Segment]:
    """Join each run of segments that nothing but their storage divides."""
    runs: list[list[Segment]] = []
    for segment in segments:
        if runs and _continues(runs[-1][-1], segment):
            runs[-1].append(segment)
        else:
            runs.append([segment])
    return [
        replace(run[0], samples=EndToEnd([part.samples for part in run])) if run[1:] else run[0]
        for run in runs
    ]


def _continues(last: Segment, segment: Segment) -> bool:
    return (
        not segment.after_gap
        and segment.position == last.end
        and segment.setup == last.setup
        and last.n_samples % (last.setup.frame_samples or 1) == 0
    )


def _overlaps(rows: list[list[Segment]]) -> Iterator[list[Segment]]:
    """For each stretch of time that every row covers, the part of each row."""
    places = [0] * len(rows)
    while all(place < len(row) for row, place in zip(rows, places, strict=True)):
        current = [row[place] for row, place in zip(rows, places, strict=True)]
        start, end = max(s.position for s in current), min(s.end for s in current)
        if (count := round(end - start)) > 0:
            yield [s.window(round(start - s.position), count) for s in current]
        places = [place + (s.end == end) for s, place in zip(current, places, strict=True)]


def _stack(parts: list[Segment], lost: bool, tracks: Sequence[Track]) -> Segment:
    setups = [part.setup for part in parts]
    rates_hz = {setup.sample_rate_hz for setup in setups} - {None}
    centers_hz = {setup.center_hz for setup in setups} - {None}
    unusable = next((setup.unusable for setup in setups if setup.unusable), None)
    if len(rates_hz) > 1 or (len(centers_hz) > 1 and len(tracks[0].segments) == 1):
        raise InputError(
            f"{tracks[0].name} and the other channels differ in sample rate or frequency, so they "
            "are not one array. Give the files of one recording."
        )
    # Only the reference channel may leave its phase unsaid.
    phases_deg = sum((setup.phases_deg for setup in setups[1:]), setups[0].phases_deg or (0.0,))
    has_phases = len(phases_deg) == len(parts)
    setup = replace(
        setups[0],
        sample_rate_hz=next(iter(rates_hz), None),
        center_hz=next(iter(centers_hz), None),
        phase_aligned=has_phases or all(setup.phase_aligned for setup in setups),
        phases_deg=phases_deg if has_phases else (),
        unusable="channels on different frequencies" if len(centers_hz) > 1 else unusable,
    )
    return replace(
        parts[0],
        samples=SideBySide([part.samples for part in parts]),
        setup=setup,
        after_gap=lost or any(part.after_gap for part in parts),
    )
