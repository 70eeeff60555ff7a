"""`srcnum-hw evaluate field`."""

import json
from pathlib import Path
from typing import Any

import click

from srcnum_hw.cli.scene_options import many_scenes, simulated_array
from srcnum_hw.errors import InputError

_HEADINGS = ("ECNet", "ERNet", "AIC", "MDL", "Span\nMDL", "Vendor", "Vendor,\ntold bands")


@click.command("field")
@click.option(
    "--trials",
    type=click.IntRange(1, 10**5),
    default=200,
    show_default=True,
    metavar="N",
    help="Scenes of each family.",
)
@click.option(
    "--frame",
    type=click.IntRange(20, 2**22),
    default=65536,
    show_default=True,
    metavar="SAMPLES",
    help="Samples per channel in each scene.",
)
@click.option(
    "--family",
    "families",
    multiple=True,
    metavar="NAME",
    help="Score only this family. May be repeated.",
)
@many_scenes
@click.option(
    "--model",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Use networks made by `train field`.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and no tables.")
def command(
    trials: int,
    frame: int,
    families: tuple[str, ...],
    channels: int | None,
    array: str | None,
    freq: float | None,
    seed: int,
    jobs: int | None,
    model: Path | None,
    as_json: bool,
) -> None:
    """Score the four estimators through a flawed, uncalibrated receiver.

    Each value is the percentage of scenes counted exactly. Beside them are textbook MDL on the
    whole span, and krakensdr_suite's rule on the whole span and on the true bands.

    \b
    Examples:
      srcnum-hw evaluate field
      srcnum-hw evaluate field --channels 8 --frame 4096 --family co-channel --json
    """
    from srcnum_hw.evaluation.field import Trials, evaluate_field
    from srcnum_hw.simulation.families import FAMILIES

    if unknown := set(families) - set(FAMILIES):
        raise InputError(f"{min(unknown)!r} is not a family. Use: {', '.join(FAMILIES)}.")
    chosen = tuple(family for family in FAMILIES if family in families or not families)
    antennas = simulated_array(array, channels, freq)
    result = evaluate_field(Trials(antennas, frame, trials, seed, model, chosen), jobs)
    if as_json:
        click.echo(json.dumps(result))
    else:
        _print_tables(result)


def _print_tables(result: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from srcnum_hw.simulation.families import HEADLINE_FAMILIES

    def table(title: str, first: str, *others: str) -> Table:
        columns = (Column(heading, justify="right") for heading in others)
        return Table(first, *columns, title=title, box=box.SIMPLE_HEAD)

    title = "Exact counts, %: {channels} channels, {samples} samples, {trials} scenes a family"
    accuracy = table(title.format(**result), "Family", *_HEADINGS)
    rows = list(result["families"].items())
    if result["overall"]:
        rows.insert(
            sum(name in HEADLINE_FAMILIES for name, _ in rows), ("overall", result["overall"])
        )
    for name, shares in rows:
        cells = (f"{100 * share:.1f}" for share in shares.values())
        accuracy.add_row(
            name, *cells, style="bold" if name == "overall" else None, end_section=name == "overall"
        )
    confidence = table("ECNet's confidence", "Reports", "Stated, %", "Right, %")
    for row in result["confidence"]:
        confidence.add_row(
            str(row["reports"]), f"{100 * row['stated']:.1f}", f"{100 * row['right']:.1f}"
        )
    Console().print(accuracy, confidence)
