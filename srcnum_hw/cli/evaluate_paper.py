"""`srcnum-hw evaluate paper`."""

import json
import sys
from pathlib import Path

import click


@click.command("paper")
@click.option(
    "--trials",
    type=click.IntRange(1, 10**7),
    default=10000,
    show_default=True,
    metavar="N",
    help="Scenes behind each accuracy.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Random seed.")
@click.option(
    "--model",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Use networks made by `train paper`, and not the shipped ones.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OUT.png",
    help="Also draw the figures, as PNG, SVG or PDF.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and no tables.")
def command(trials: int, seed: int, model: Path | None, plot: Path | None, as_json: bool) -> None:
    """Reproduce Figures 2, 3 and 4 of the ERNet and ECNet paper.

    Each value is the share of scenes counted exactly. The last two tables show what a change of
    gain does. CovNet is the paper's covariance network; the `field` networks are those that
    `live` and `replay` use.

    \b
    Examples:
      srcnum-hw evaluate paper --plot paper.png
      srcnum-hw evaluate paper --trials 1000 --json
    """
    from rich.console import Console
    from rich.progress import track

    from srcnum_hw.evaluation import paper_figures
    from srcnum_hw.evaluation.paper import FIGURES, rows, score
    from srcnum_hw.training.paper_networks import SHIPPED_FOLDER

    if plot:
        paper_figures.check_plot(plot)
    cells = track(
        dict.fromkeys(cell for figure in FIGURES for cell in figure.cells),
        "Counting scenes",
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    )
    scores = {cell: score(cell, model or SHIPPED_FOLDER, trials, seed) for cell in cells}
    if as_json:
        figures = {figure.name: rows(figure.cells, scores) for figure in FIGURES}
        click.echo(json.dumps({"trials": trials, "seed": seed, "figures": figures}))
    else:
        Console().print(*(paper_figures.table(figure, scores) for figure in FIGURES))
    if plot:
        paper_figures.plot(scores, plot)
