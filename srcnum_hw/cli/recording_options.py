"""Options that say how to read a recording. Their names are the keywords of `open_recording`."""

import click

from srcnum_hw.cli.options import stack

RECORDING_KEYWORDS = (
    *("format", "channels", "variable", "start", "duration", "align"),
    *("rate", "freq", "frame", "calibration"),
)

files = click.argument("paths", nargs=-1, required=True, metavar="FILE...")

# `options.tuning` adds --rate, --freq and --frame.
recording = stack(
    click.option(
        "--format",
        metavar="TYPE",
        help="What the files hold, if their names do not say: raw cf32, cf64, ci16, ci8 or cu8, "
        "or sigmf, iqf, npy, npz, mat, wav or csv.",
    ),
    click.option(
        "--channels",
        type=click.IntRange(1, 16),
        metavar="M",
        help="How many channels there are, if the file does not say.",
    ),
    click.option("--variable", metavar="NAME", help="The samples' name in a .mat or .npz file."),
    click.option("--start", type=click.FloatRange(0), metavar="SECONDS", help="Begin this far in."),
    click.option(
        "--duration",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Read only this much.",
    ),
    click.option(
        "--no-align",
        "align",
        flag_value=False,
        default=True,
        help="Take per-channel files to have started together, without checking.",
    ),
)
