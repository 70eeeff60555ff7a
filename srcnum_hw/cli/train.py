"""`srcnum-hw train`."""

import click

from srcnum_hw.cli.groups import LazyGroup

_SUMMARIES = {
    "field": "The networks that count on real radios.",
    "paper": "The networks as published, to reproduce the paper.",
}


@click.group("train", cls=LazyGroup, summaries=_SUMMARIES, prefix="train_")
def command() -> None:
    """Train the counting networks. Trained ones ship with the product, so this is optional.

    \b
    Examples:
      srcnum-hw train field --output my-networks
      srcnum-hw train paper --output paper-networks
    """
