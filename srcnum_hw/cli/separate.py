"""`srcnum-hw separate`."""

import json
import logging
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srcnum_hw.cli import options, recording_options
from srcnum_hw.cli.interrupts import interrupted_once
from srcnum_hw.devices.registry import open_device
from srcnum_hw.errors import InputError
from srcnum_hw.separation import METHODS
from srcnum_hw.text import printable
from srcnum_hw.units import format_hz

if TYPE_CHECKING:
    from srcnum_hw.frame import Frame
    from srcnum_hw.separation.roster import Transmitter

_log = logging.getLogger(__name__)
_SEPARATION_KEYWORDS = ("sources", "frame", *options.COUNTING_KEYWORDS)
_BACKLOG_S = 10.0


@click.command("separate")
@click.argument("paths", nargs=-1, metavar="[FILE]...")
@click.option(
    "--output",
    "-o",
    required=True,
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    metavar="DIR",
    help="The folder to write to.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    help="By default batch for a recording and sala for a radio.",
)
@click.option("--sources", type=click.IntRange(1, 64), metavar="N", help="Override the count.")
@click.option(
    "--audio",
    type=click.Choice(["fm", "am"], case_sensitive=False),
    help="Also demodulate each transmitter to a WAV file.",
)
@click.option("--overwrite", is_flag=True, help="Replace the files of an earlier run.")
@recording_options.recording
@options.device(required=False)
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), metavar="S", help="Stop a radio after S."
)
@options.tuning
@options.counting
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each transmitter.")
def command(paths: tuple[str, ...], output: Path, device: str | None, **given: Any) -> None:
    """Write each transmitter to its own SigMF recording, even those that share a frequency.

    It reads what `replay` reads, or a radio until Ctrl-C, and needs no phase calibration. Sound
    files are split into one WAV for each source; `--format sound` or `--format wav` settles
    whether a WAV holds sound or I and Q. What cannot be split is saved as a mixture.

    \b
    Examples:
      srcnum-hw separate capture.sigmf-meta --output parts
      srcnum-hw separate ch*.cf32 --rate 2.4M --freq 446M --audio fm -o voices
      srcnum-hw separate --device sim --seconds 4 --output demo
      srcnum-hw separate --device kraken --band 433.92M:25k --sources 2 -o two
      srcnum-hw separate duet.wav --output instruments
    """
    from srcnum_hw.separation.output.folder import OutputFolder
    from srcnum_hw.separation.separator import Separator

    if bool(paths) == bool(device):
        raise click.UsageError("Give either a recording or --device.")
    method = given["method"] or ("sala" if device else "batch")
    separator = Separator(method=method, **options.pick(given, _SEPARATION_KEYWORDS))
    folder = OutputFolder(output, audio=given["audio"], overwrite=given["overwrite"], inputs=paths)
    with ExitStack() as stack:
        if device:
            stack.enter_context(suppress(KeyboardInterrupt))
        stack.enter_context(interrupted_once())
        stack.enter_context(folder)
        frames = _listen(device, given, stack) if device else _read(paths, given, stack)
        for piece in separator.run(frames):
            folder.write(piece)
    _report(separator.transmitters, folder.files, given["as_json"])


# Echoes are one transmitter here, so there is nothing for a count of paths to do.
command.params = [parameter for parameter in command.params if parameter.name != "coherent"]


def _read(paths: tuple[str, ...], given: dict[str, Any], stack: ExitStack) -> Iterator["Frame"]:
    from srcnum_hw.recordings.recording import Recording
    from srcnum_hw.recordings.registry import open_recording
    from srcnum_hw.separation.sound_file import SoundFile, holds_sound

    source: Recording | SoundFile
    path, format, duration_s = (
        Path(paths[0]),
        given["format"],
        given["duration"] or given["seconds"],
    )
    if format == "sound" or (format is None and not paths[1:] and holds_sound(path)):
        if paths[1:] or given["audio"] or given["band"]:
            raise InputError("Sound is separated from one file, without --audio or --band.")
        source = SoundFile(path, given["start"] or 0, duration_s)
    else:
        keywords = options.pick(given, recording_options.RECORDING_KEYWORDS)
        source = open_recording(paths, **keywords | {"duration": duration_s})
    return _with_progress(source, source.n_samples, stack)


def _listen(device: str, given: dict[str, Any], stack: ExitStack) -> Iterator["Frame"]:
    from srcnum_hw.devices.acquisition import Acquisition
    from srcnum_hw.devices.calibrated import calibrated

    radio = stack.enter_context(open_device(device, **options.pick(given, options.DEVICE_KEYWORDS)))
    acquisition = stack.enter_context(Acquisition(radio, _BACKLOG_S))
    seconds = given["seconds"] or given["duration"] or math.inf

    def frames() -> Iterator["Frame"]:
        heard_s = 0.0
        # Ending the frames, and not the run, lets the samples that are waiting be separated too.
        with suppress(KeyboardInterrupt):
            for frame, _ in calibrated(acquisition, radio, given["calibration"]):
                yield frame
                heard_s += frame.n_samples / (frame.sample_rate_hz or math.inf)
                if heard_s >= seconds:
                    break
        if acquisition.dropped:
            _log.warning("Dropped %d frames. A lower --rate is less work.", acquisition.dropped)

    return _with_progress(frames(), None, stack)


def _with_progress(
    frames: Iterable["Frame"], n_samples: int | None, stack: ExitStack
) -> Iterator["Frame"]:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    label = "Separating" if n_samples else "Separating until Ctrl-C"
    task = stack.enter_context(bar).add_task(label, total=n_samples)
    for frame in frames:
        yield frame
        bar.advance(task, frame.n_samples)


def _report(transmitters: list["Transmitter"], files: dict[int, list[Path]], as_json: bool) -> None:
    written = [each for each in transmitters if each.index in files]
    if not written:
        _log.warning("Found no transmitter, so nothing was written. --sources overrides the count.")
    for each in written:
        names = [str(path) for path in files[each.index] if path.suffix != ".sigmf-data"]
        line = printable(f"{' '.join(names)}: {_in_words(each)}")
        click.echo(json.dumps(each.to_dict() | {"files": names}) if as_json else line)
    for problem in dict.fromkeys(each.problem for each in written if each.problem):
        numbers = ", ".join(str(each.index + 1) for each in written if each.problem == problem)
        _log.warning("Could not separate %s: %s.", numbers, problem)


def _in_words(transmitter: "Transmitter") -> str:
    parts = [f"quality {transmitter.quality_db:z.0f} dB"]
    if transmitter.center_hz is not None and transmitter.width_hz is not None:
        parts[:0] = format_hz(transmitter.center_hz), f"{format_hz(transmitter.width_hz, 3)} wide"
    if not transmitter.separated:
        parts.append(f"a mixture for {transmitter.mixed_share:.0%} of the time")
    return ", ".join(parts)
