"""`srcnum-hw replay`."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from srcnum_hw.cli import options, recording_options
from srcnum_hw.errors import InputError

if TYPE_CHECKING:
    from srcnum_hw.counting.counter import Counter
    from srcnum_hw.display.frame_info import FrameInfo
    from srcnum_hw.frame import Frame
    from srcnum_hw.recordings.recording import Recording
    from srcnum_hw.recordings.segment import Segment
    from srcnum_hw.report import Report

_log = logging.getLogger(__name__)
_LONGEST_PAUSE_S = 5.0
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)

Result: TypeAlias = tuple["Segment", tuple["FrameInfo", "Report"]]


@click.command("replay")
@recording_options.files
@recording_options.recording
@options.tuning
@options.counting
@options.json_lines
@click.option("--csv", "table_path", type=_OUTPUT, help="Write the reports as a table.")
@click.option("--plot", "plot_path", type=_OUTPUT, help="Draw the waterfall: .png, .pdf or .svg.")
@click.option("--realtime", is_flag=True, help="Go at the pace of the recording.")
@click.option("--jobs", type=click.IntRange(1, 256), default=1, metavar="N", help="Use N cores.")
@click.option("--scheduler", metavar="ADDRESS", help="Use a Dask cluster that shares the files.")
def command(paths: tuple[str, ...], **given: Any) -> None:
    """Count the transmitters in a recording.

    It reads SigMF, Heimdall .iqf, raw I/Q, NumPy, MATLAB, WAV and CSV. Several files are one for
    each channel, or the parts of a series. A summary of the transmitters follows on stderr.

    \b
    Examples:
      srcnum-hw replay capture.sigmf-meta --plot capture.png
      srcnum-hw replay VEGAM_*.iqf --array kraken-200 --json
      srcnum-hw replay ch*.cf32 --rate 2.4M --freq 433.92M
      srcnum-hw replay pluto.bin --format ci16 --channels 2 --rate 4M
      srcnum-hw replay night.sigmf-meta --start 3600 --duration 60 --realtime
      srcnum-hw replay night.sigmf-meta --jobs 4 --csv night.csv
    """
    from srcnum_hw.counting.counter import Counter
    from srcnum_hw.display.table import check_replaceable
    from srcnum_hw.geometry import load_array
    from srcnum_hw.recordings.jobs import map_frames
    from srcnum_hw.recordings.registry import open_recording

    for output in filter(None, (given["table_path"], given["plot_path"])):
        if not output.parent.is_dir():
            raise InputError(f"There is no folder {output.parent}. Create it, or check the path.")
    if given["table_path"]:
        check_replaceable(given["table_path"])
    recording = open_recording(paths, **options.pick(given, recording_options.RECORDING_KEYWORDS))
    if given["realtime"] and recording.sample_rate_hz is None:
        raise InputError("--realtime needs the sample rate. Give it with --rate.")
    if given["array"] is not None:
        # Read here, because a cluster's workers are in another folder.
        given["array"] = load_array(given["array"], recording.n_channels)
    counter = Counter(**options.pick(given, options.COUNTING_KEYWORDS))
    label = {None: None, "applied": "applied"}.get(given["calibration"], "from file")
    work = partial(_count, counter, label)
    with closing(map_frames(work, recording, given["jobs"], given["scheduler"])) as results:
        _present(recording, results, given)


def _count(counter: "Counter", label: str | None, frame: "Frame") -> tuple["FrameInfo", "Report"]:
    from srcnum_hw.display.frame_info import FrameInfo

    return FrameInfo.of(frame, calibration=label), counter.count(frame)


def _present(recording: "Recording", results: Iterator[Result], given: dict[str, Any]) -> None:
    """Show the results. After Ctrl-C, the summary and the files cover what was counted."""
    from srcnum_hw.display.summary import Summary
    from srcnum_hw.display.table import open_table
    from srcnum_hw.display.views import open_view

    name, rate_hz, plot = recording.name, recording.sample_rate_hz, None
    per_unit = rate_hz or 1
    summary = Summary(name, in_seconds=rate_hz is not None)
    if given["plot_path"]:
        from srcnum_hw.display.plot import Plot

        span = recording.span[0] / per_unit, recording.span[1] / per_unit
        plot = Plot(given["plot_path"], name, span, rate_hz)
    results = _if_any_valid(name, results)
    if given["realtime"]:
        results = _paced(results, per_unit)
    try:
        with ExitStack() as stack:
            add_row = given["table_path"] and stack.enter_context(open_table(given["table_path"]))
            advance = stack.enter_context(_progress(recording))
            view = stack.enter_context(open_view(recording, as_json=given["as_json"]))
            for piece, (info, report) in results:
                start, stop = piece.position / per_unit, piece.end / per_unit
                summary.add(start, stop, report)
                if plot:
                    plot.add(start, stop, report, info.center_hz)
                if add_row:
                    add_row(report)
                view.show(info, report)
                advance(piece.n_samples)
    finally:
        _log.info("%s", summary.text())
        if plot:
            plot.save(summary.transmitters)


def _if_any_valid(name: str, results: Iterator[Result]) -> Iterator[Result]:
    """All the results, once one of them has a count."""
    held = []
    for result in results:
        held.append(result)
        _, (_, report) = result
        if report.count is not None:
            return chain(held, results)
    raise InputError(
        f"No frame of {name} can be counted: each is all zeros, holds NaN or infinity, or lacks "
        "two channels that vary and differ. Check --format, try a shorter --frame to get past bad "
        "samples, or record it again."
    )


def _paced(results: Iterator[Result], rate_hz: float) -> Iterator[Result]:
    """Each result when its frame would end on the air. Long gaps are cut short."""
    due_s, last_end = time.monotonic(), None
    for piece, outcome in results:
        gap = 0 if last_end is None else max(piece.position - last_end, 0)
        due_s += piece.n_samples / rate_hz + min(gap / rate_hz, _LONGEST_PAUSE_S)
        last_end = piece.end
        time.sleep(max(due_s - time.monotonic(), 0))
        yield piece, outcome


@contextmanager
def _progress(recording: "Recording") -> Iterator[Callable[[int], None]]:
    """A function to call with each frame's length, which moves the progress bar."""
    name, done = recording.name, 0

    def in_title(n_samples: int) -> None:
        nonlocal done
        done += n_samples
        filled = 10 * done // recording.n_samples
        recording.name = f"[{'#' * filled:.<10}] {done / recording.n_samples:4.0%} {name}"

    if sys.stdout.isatty():
        # The dashboard owns the screen, and its title is the name of the source.
        yield in_title
        return
    with click.progressbar(
        length=recording.n_samples,
        label="Counting",
        file=sys.stderr,
        hidden=not sys.stderr.isatty(),
    ) as bar:
        yield bar.update
