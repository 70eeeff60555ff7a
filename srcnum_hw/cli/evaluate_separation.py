"""`srcnum-hw evaluate separation`."""

import json
import logging
import sys
from pathlib import Path

import click

_log = logging.getLogger(__name__)


@click.command("separation")
@click.argument("clips", nargs=-1, type=click.Path(path_type=Path), metavar="[CLIP CLIP]")
@click.option(
    "--trials",
    type=click.IntRange(1, 10**4),
    default=20,
    show_default=True,
    metavar="N",
    help="Mixing matrices for each case.",
)
@click.option(
    "--samples",
    type=click.IntRange(4096, 2**22),
    default=100_000,
    show_default=True,
    metavar="N",
    help="Samples in each trial.",
)
@click.option(
    "--block",
    type=click.IntRange(1, 256),
    default=32,
    show_default=True,
    metavar="N",
    help="Samples behind each update. The paper has 1.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, metavar="N", help="Random seed.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OUT.png",
    help="Also draw error against iteration, as PNG, SVG or PDF.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and no tables.")
def command(
    clips: tuple[Path, ...],
    trials: int,
    samples: int,
    block: int,
    seed: int,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Compare constant (CLA), adaptive (ALA) and sampling adaptive (SALA) step sizes.

    Case 1 mixes five sub-Gaussian signals. Case 2 mixes two sound clips, if they are given. The
    rules are reconstructed from the paper's prose, so the figures are not those of its tables.

    \b
    Examples:
      srcnum-hw evaluate separation --plot rules.png
      srcnum-hw evaluate separation dance.ogg jazz.ogg --trials 50 --json
    """
    from rich.console import Console
    from rich.progress import track

    from srcnum_hw.evaluation import separation, separation_figures
    from srcnum_hw.evaluation.paper_figures import check_plot

    if len(clips) not in (0, 2):
        raise click.UsageError("Give two sound clips, or none.")
    if plot:
        check_plot(plot)
    cases = [separation.five_signal_case(samples)]
    if clips:
        cases.append(separation.music_case(clips, samples))
    else:
        _log.info("Leaving out case 2, which needs two sound clips.")
    bar = {"console": Console(stderr=True), "transient": True, "disable": not sys.stderr.isatty()}
    results = {
        case.title: separation.compare(
            case,
            track(range(seed * trials, (seed + 1) * trials), case.title, **bar),  # type: ignore[arg-type]
            block,
        )
        for case in cases
    }
    if as_json:
        summaries = {
            title: {rule: outcome.summary() for rule, outcome in outcomes.items()}
            for title, outcomes in results.items()
        }
        click.echo(json.dumps({"trials": trials, "seed": seed, "block": block, "cases": summaries}))
    else:
        Console().print(*(separation_figures.table(*result) for result in results.items()))
    if plot:
        separation_figures.plot(results, plot)
