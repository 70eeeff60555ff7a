"""`srcnum-hw train paper`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from srcnum_hw.cli.train import check_output
from srcnum_hw.files import write_atomically
from srcnum_hw.text import printable

_CARD_TRIALS = 10000


@click.command("paper")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="paper-networks",
    show_default=True,
    metavar="DIR",
    help="Where the networks and their card go.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Random seed.")
@click.option(
    "--epochs",
    type=click.IntRange(1),
    default=400,
    metavar="N",
    help="Passes over the training scenes. The paper makes 400, which is the default.",
)
@click.option("--overwrite", is_flag=True, help="Replace networks that are already in DIR.")
def command(output: Path, seed: int, epochs: int, overwrite: bool) -> None:
    """Train ERNet, ECNet and the covariance network as published.

    These networks only reproduce the paper: a change of gain defeats them.

    \b
    Examples:
      srcnum-hw train paper --output my-networks --seed 1
      srcnum-hw evaluate paper --model my-networks
    """
    card_path = output / "card.json"
    check_output(output, overwrite)

    from srcnum_hw.evaluation.paper import HEADLINE_CELLS, rows, score
    from srcnum_hw.training import paper
    from srcnum_hw.training.paper_networks import DESIGNS

    output.mkdir(parents=True, exist_ok=True)
    recipe = paper.paper_recipe(epochs, seed)
    paper.train_paper(output, recipe)
    scores = {cell: score(cell, output, _CARD_TRIALS, seed, field=False) for cell in HEADLINE_CELLS}
    card = {
        "family": "paper",
        "source": "Yang, Gao, Qian and Liao, arXiv 1909.13273",
        "use": "Only to reproduce the paper. These networks fail when the gain changes.",
        "command": f"srcnum-hw train paper --seed {seed} --epochs {epochs}",
        "recipe": asdict(recipe) | {"scenes": paper.N_SCENES, "snr_db": paper.SNR_RANGE_DB},
        "best_of_starts": {design.name: design.n_starts for design in DESIGNS},
        "trials": _CARD_TRIALS,
        "measured": rows(HEADLINE_CELLS, scores),
    }
    write_atomically(card_path, f"{json.dumps(card, indent=2)}\n".encode())
    click.echo(printable(f"Saved the networks and their card in {output}."), err=True)
