"""`srcnum-hw evaluate`."""

import click

from srcnum_hw.cli.groups import LazyGroup

_SUMMARIES = {
    "field": "Counting through a flawed receiver, beside other tools' rules.",
    "bearings": "Bearing errors on a calibrated array.",
    "paper": "The figures of the ERNet and ECNet paper.",
    "separation": "The step-size rules of the separation paper.",
}


@click.group("evaluate", cls=LazyGroup, summaries=_SUMMARIES, prefix="evaluate_")
def command() -> None:
    """Measure accuracy on simulated scenes.

    \b
    Examples:
      srcnum-hw evaluate field --trials 50
      srcnum-hw evaluate paper --plot paper.png
    """
