"""`srcnum-hw train`."""

from pathlib import Path

import click

from srcnum_hw.cli.groups import LazyGroup
from srcnum_hw.errors import InputError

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


def check_output(output: Path, overwrite: bool) -> None:
    """Refuse to replace a folder's networks unasked."""
    if not overwrite and ((output / "card.json").exists() or any(output.glob("*.safetensors"))):
        raise InputError(f"{output} already holds networks. Give another --output, or --overwrite.")
