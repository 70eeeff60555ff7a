"""Options that mean the same in every command. Their names are the Python API's keywords."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from srcnum_hw.devices.registry import DRIVERS
from srcnum_hw.estimators import NAMES
from srcnum_hw.units import parse_band, parse_positive_hz

F = TypeVar("F", bound=Callable[..., Any])

DEVICE_KEYWORDS = ("address", "freq", "rate", "gain", "frame", "scene", "array", "seed")
COUNTING_KEYWORDS = ("estimator", "band", "array", "calibration", "coherent", "model")


def stack(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Join option decorators into one, in the order that `--help` lists them."""

    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def pick(options: Mapping[str, Any], keywords: tuple[str, ...]) -> dict[str, Any]:
    """Those of a command's options that one API call takes."""
    return {keyword: options[keyword] for keyword in keywords if keyword in options}


def device(required: bool) -> Callable[[F], F]:
    """The options that choose a radio. `open_device` also takes `tuning` and `array`."""
    return stack(
        click.option(
            "--device", type=click.Choice(list(DRIVERS)), required=required, help="The radio."
        ),
        click.option(
            "--address",
            metavar="HOST[:PORT]|URI",
            help="A Kraken server, `usb`, or a Pluto's URI.  [default: USB and this host]",
        ),
        click.option("--gain", type=click.FloatRange(-20, 80), metavar="DB", help="Receiver gain."),
        click.option("--scene", metavar="FILE", help="A TOML scene for --device sim."),
        click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed for --device sim."),
    )


tuning = stack(
    click.option(
        "--freq", type=parse_positive_hz, metavar="HZ", help="Centre frequency, e.g. 433.92M."
    ),
    click.option("--rate", type=parse_positive_hz, metavar="HZ", help="Sample rate, e.g. 2.4M."),
    click.option(
        "--frame",
        type=click.IntRange(4, 2**24),
        metavar="SAMPLES",
        help="Samples per channel behind each count.",
    ),
)

array = click.option(
    "--array",
    metavar="SPEC",
    help="The antennas: uca:RADIUS_M, ula:SPACING_M, a preset such as kraken-200, or a TOML file.",
)

counting = stack(
    click.option(
        "--band",
        type=parse_band,
        metavar="CENTRE:WIDTH",
        help="Count within this band only, e.g. 433.92M:25k.",
    ),
    click.option(
        "--estimator",
        type=click.Choice(NAMES, case_sensitive=False),
        default=NAMES[0],
        show_default=True,
        help="The estimator that gives the count.",
    ),
    array,
    click.option(
        "--calibration",
        metavar="FILE|applied",
        help="A file from `calibrate`, or `applied` if the samples are already phase-aligned.",
    ),
    click.option("--coherent", is_flag=True, help="Count paths, echoes included. Needs --array."),
    click.option("--model", metavar="DIR", help="Use networks made by `train field`."),
)

json_lines = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a frame.")
