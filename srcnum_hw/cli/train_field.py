"""`srcnum-hw train field`."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import click

from srcnum_hw.cli.scene_options import many_scenes, simulated_array
from srcnum_hw.cli.train import check_output
from srcnum_hw.text import printable

_CARD_TRIALS = 100


@click.command("field")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="field-networks",
    show_default=True,
    metavar="DIR",
    help="Where the networks and their card go.",
)
@many_scenes
@click.option(
    "--effort",
    type=click.FloatRange(0.002, 20),
    default=1.0,
    metavar="FACTOR",
    help="Scale the number of training scenes, and with it the time.",
)
@click.option("--overwrite", is_flag=True, help="Replace networks that are already in DIR.")
def command(
    output: Path,
    channels: int | None,
    array: str | None,
    freq: float | None,
    seed: int,
    jobs: int | None,
    effort: float,
    overwrite: bool,
) -> None:
    """Train the networks that count on real radios, from simulated scenes.

    By default they learn arrays of every shape and size. With --array or --channels they learn
    mostly yours. It takes under 20 minutes on two cores.

    \b
    Examples:
      srcnum-hw train field --output my-networks --array ula:0.06 --channels 4 --freq 2.44G
      srcnum-hw replay capture.sigmf-meta --model my-networks
    """
    check_output(output, overwrite)

    from srcnum_hw.evaluation.field import Trials, evaluate_field
    from srcnum_hw.training.field import STAGES, train_field

    antennas = simulated_array(array, channels, freq)
    own = antennas if array or channels else None
    output.mkdir(parents=True, exist_ok=True)
    # The networks depend on each other, so none replaces an old one until all are done.
    with tempfile.TemporaryDirectory(dir=output, prefix=".training-") as scratch:
        folder = Path(scratch)
        train_field(folder, seed, effort, own, jobs)
        trials = Trials(antennas, n_trials=max(1, round(_CARD_TRIALS * effort)), model=folder)
        card = {
            "family": "field",
            "data": "Simulated scenes only.",
            "seed": seed,
            "effort": effort,
            "array_m_at_433_92_mhz": own and own.positions_m,
            "recipe": {name: asdict(stage) for name, stage in STAGES.items()},
            "measured": evaluate_field(trials, jobs),
        }
        (folder / "card.json").write_text(f"{json.dumps(card, indent=1)}\n")
        for path in folder.iterdir():
            path.replace(output / path.name)
    click.echo(
        printable(f"Saved the networks and their card. Use them with --model {output}"), err=True
    )
