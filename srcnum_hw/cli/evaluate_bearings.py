"""`srcnum-hw evaluate bearings`."""

import json

import click

from srcnum_hw.cli.scene_options import many_scenes, simulated_array


@click.command("bearings")
@click.option(
    "--trials",
    type=click.IntRange(1, 10**5),
    default=300,
    show_default=True,
    metavar="N",
    help="Scenes.",
)
@many_scenes
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    trials: int,
    channels: int | None,
    array: str | None,
    freq: float | None,
    seed: int,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Measure bearing errors on co-channel scenes, after calibrating the simulated receiver.

    \b
    Examples:
      srcnum-hw evaluate bearings
      srcnum-hw evaluate bearings --array kraken-100 --freq 868M --json
    """
    from srcnum_hw.evaluation.bearings import evaluate_bearings
    from srcnum_hw.evaluation.field import Trials

    result = evaluate_bearings(
        Trials(simulated_array(array, channels, freq), n_trials=trials, seed=seed), jobs
    )
    summary = "{bearings} bearings for {transmitters} transmitters."
    if result["bearings"]:
        summary += (
            " Error in degrees: median {median_deg}, 90 % under {p90_deg}, 99 % under {p99_deg}."
        )
    click.echo(json.dumps(result) if as_json else summary.format(**result))
