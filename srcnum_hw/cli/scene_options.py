"""Options of the commands that simulate many scenes."""

from typing import TYPE_CHECKING

import click

from srcnum_hw.cli import options
from srcnum_hw.units import parse_positive_hz

if TYPE_CHECKING:
    from srcnum_hw.geometry import Array

many_scenes = options.stack(
    click.option(
        "--channels", type=click.IntRange(2, 16), metavar="M", help="Antennas.  [default: 5]"
    ),
    options.array,
    click.option(
        "--freq",
        type=parse_positive_hz,
        metavar="HZ",
        help="The frequency at which --array is used.  [default: 433.92M]",
    ),
    click.option(
        "--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Random seed."
    ),
    click.option(
        "--jobs", type=click.IntRange(1, 256), metavar="N", help="Processes.  [default: all cores]"
    ),
)


def simulated_array(array: str | None, channels: int | None, freq: float | None) -> "Array":
    """The standard circle, or the user's array scaled to the simulator's frequency."""
    from srcnum_hw.geometry import Array, load_array
    from srcnum_hw.simulation.scene import DEFAULT_CENTER_HZ, standard_array

    if array is None:
        return standard_array(channels or 5)
    points_m = load_array(array, channels).points_m
    return Array.from_points(points_m * (freq or DEFAULT_CENTER_HZ) / DEFAULT_CENTER_HZ)
