"""`srcnum-hw emulate`."""

import pkgutil
from pathlib import Path
from typing import NamedTuple

import click

from srcnum_hw.cli import options
from srcnum_hw.files import read_toml
from srcnum_hw.units import parse_positive_hz


class _Kind(NamedTuple):
    emulator: str
    title: str
    port: int
    n_channels: int
    connection: str


# The demo scene is laid out for the span that the driver will choose.
_PLUTO_RATE_HZ = 1e6
_KRAKEN = "--device kraken --address {}"
_KINDS = {
    "suite": _Kind("kraken.suite:SuiteEmulator", "krakensdr_suite", 8091, 5, _KRAKEN),
    "heimdall": _Kind("kraken.heimdall:HeimdallEmulator", "Heimdall v1", 5000, 5, _KRAKEN),
    "pluto": _Kind(
        "pluto.server:PlutoEmulator", "a Pluto", 30431, 2, "--device pluto --address ip:{}"
    ),
}
_KINDS["kraken"] = _KINDS["suite"]


@click.command()
@click.argument("kind", type=click.Choice(sorted(_KINDS), case_sensitive=False), default="kraken")
@click.option(
    "--scene", metavar="FILE", help="A TOML scene. By default, emitters that come and go."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65534),
    metavar="PORT",
    help="By default the real one's: 8091, 5000 or 30431. With 0, any free one.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--freq", type=parse_positive_hz, metavar="HZ", help="The scene's centre frequency.")
@options.array
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed for the scene.")
def command(
    kind: str,
    scene: str | None,
    port: int | None,
    host: str,
    freq: float | None,
    array: str | None,
    seed: int | None,
) -> None:
    """Run a pretend KrakenSDR or Pluto to rehearse with, until Ctrl-C.

    `suite`, also called `kraken`, is the krakensdr_suite server, and `heimdall` is Heimdall v1.
    Both take the next port too, for control. The command that connects to it is printed.

    \b
    Examples:
      srcnum-hw emulate kraken
      srcnum-hw emulate heimdall --port 6000 --scene two.toml
      srcnum-hw emulate pluto
    """
    from srcnum_hw.simulation.scene_file import load_scene

    chosen = _KINDS[kind]
    named = scene is not None and "channels" in read_toml(Path(scene), "scene file")
    n_channels = None if named else chosen.n_channels
    rate_hz = _PLUTO_RATE_HZ if kind == "pluto" and scene is None else None
    world = load_scene(
        scene, sample_rate_hz=rate_hz, center_hz=freq, n_channels=n_channels, array=array, seed=seed
    )
    make = pkgutil.resolve_name(f"srcnum_hw.emulators.{chosen.emulator}")
    with make(world, host=host, port=chosen.port if port is None else port) as emulator:
        click.echo(f"Emulating {chosen.title}. Ctrl-C ends it. In another terminal, run:", err=True)
        click.echo(f"srcnum-hw live {chosen.connection.format(emulator.address)}")
        emulator.closing.wait()
    raise click.ClickException("A client hung up on a request, which kills the real Heimdall too.")
