"""`srcnum-hw calibrate`."""

from pathlib import Path
from typing import Any

import click

from srcnum_hw.cli import options, recording_options
from srcnum_hw.units import parse_band


@click.command()
@options.device(required=False)
@click.option(
    "--from",
    "files",
    multiple=True,
    metavar="FILE...",
    help="Measure a recording of the reference instead of a radio.",
)
@click.argument("more_files", nargs=-1, metavar="")
@options.tuning
@options.array
@click.option(
    "--bearing",
    type=click.FloatRange(-360, 360),
    metavar="DEG",
    help="Use a beacon at this compass bearing. Needs --array.",
)
@click.option(
    "--band",
    type=parse_band,
    metavar="CENTRE:WIDTH",
    help="Where the beacon or the recorded reference is. By default, the strongest signal.",
)
@click.option("--noise", is_flag=True, help="Also measure the receiver's own noise.")
@click.option("--noise-only", is_flag=True, help="Measure the noise, and keep earlier phases.")
@click.option(
    "--own-noise",
    is_flag=True,
    help="Confirm that whatever the channels share in the noise step is the receiver's own. "
    "It will never be counted.",
)
@click.option(
    "--transmit",
    is_flag=True,
    help="Confirm that the Pluto's TX1 is cabled to its receivers through a 30 dB attenuator, "
    "with no antenna on a TX port, and let it transmit.",
)
@click.option("--yes", "-y", is_flag=True, help="Ask nothing. It confirms neither of those two.")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Save here, instead of where `live` finds it by itself.",
)
@recording_options.recording
def command(files: tuple[str, ...], more_files: tuple[str, ...], **given: Any) -> None:
    """Measure an array's delay, gain and phase errors, step by step.

    Counting works without a calibration. Bearings and --coherent need one.

    \b
    Examples:
      srcnum-hw calibrate --device sim
      srcnum-hw calibrate --device kraken --array kraken-200 --bearing 18
      srcnum-hw calibrate --device pluto --freq 2437M --transmit --yes
      srcnum-hw calibrate --from noise-source.npy --yes --output cal.json
    """
    if more_files and not files:
        raise click.UsageError(f"To calibrate from a recording, write --from {more_files[0]}.")
    if files and (given["device"] or given["address"]):
        raise click.UsageError("Give a radio or --from, not both.")
    if given["address"] and not given["device"]:
        raise click.UsageError("Say what is at --address: add --device kraken or --device pluto.")
    if sum([given["noise_only"], given["bearing"] is not None, given["transmit"]]) > 1:
        raise click.UsageError(
            "Give one of --transmit, --bearing and --noise-only at a time. Each run builds on the "
            "last, in that order."
        )
    if files and given["noise"]:
        raise click.UsageError(
            "A recording holds the reference or the noise. Calibrate from the reference, then "
            "from the noise with --noise-only and the same --output."
        )

    from srcnum_hw.cli.wizard.flow import run

    run([Path(name) for name in files + more_files], given)
