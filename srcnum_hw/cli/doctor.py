"""`srcnum-hw doctor`."""

import shutil
import textwrap

import click

from srcnum_hw.text import printable

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}
_MARGIN = " " * 26


@click.command()
@click.option(
    "--address", metavar="HOST[:PORT]", help="Check this Kraken server, not one on this computer."
)
def command(address: str | None) -> None:
    """Check this computer and say how to mend what is wrong.

    It looks at the radios' libraries, USB permissions, the DVB module, the tuners' serials and a
    Kraken server, and changes nothing. A note matters only if you want that radio or route. The
    exit status is 1 if there is a problem.

    \b
    Examples:
      srcnum-hw doctor
      srcnum-hw doctor --address krakenpi.local
    """
    from srcnum_hw.doctor.checks import run_checks

    width = max(shutil.get_terminal_size((100, 24)).columns - len(_MARGIN) - 1, 40)
    n_problems = 0
    for name, finding in run_checks(address):
        lines = textwrap.wrap(printable(finding.text), width, break_on_hyphens=False)
        lines += [f"  {printable(line)}" for line in finding.commands]
        verdict = click.style(f"{finding.verdict:9}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}{name:17}" + f"\n{_MARGIN}".join(lines))
        n_problems += finding.verdict == "problem"
    if n_problems:
        raise click.ClickException(f"{n_problems} to mend, marked 'problem' above.")
