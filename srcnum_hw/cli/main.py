"""The `srcnum-hw` entry point: the table of commands, and how failures and signals end it."""

import logging
import os
import signal
import sys

import click

from srcnum_hw import __version__
from srcnum_hw.cli.groups import LazyGroup
from srcnum_hw.errors import SrcnumError
from srcnum_hw.text import printable

COMMANDS = {
    "live": "Count the transmitters that a radio hears now.",
    "replay": "Count the transmitters in a recording.",
    "record": "Save a radio's samples as SigMF.",
    "calibrate": "Measure an array's delay, gain and phase errors.",
    "separate": "Write each transmitter to its own file.",
    "doctor": "Check this computer and say how to mend what is wrong.",
    "emulate": "Run a pretend KrakenSDR or Pluto to rehearse with.",
    "train": "Train the counting networks.",
    "evaluate": "Measure accuracy on simulated scenes.",
}


class _MainGroup(LazyGroup):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SrcnumError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            # The reader has all it wants. Without this, Python complains as it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{place}{error.strerror or error}")) from error
        except KeyboardInterrupt:
            ctx.exit(130)


class _Messages(logging.Handler):
    """Writes to whatever stderr is at the time, which the dashboard redirects."""

    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


@click.group(
    cls=_MainGroup, summaries=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="srcnum-hw")
def cli() -> None:
    """Count, locate and separate the transmitters that a coherent SDR array hears.

    \b
    Examples:
      srcnum-hw live --device sim
      srcnum-hw live --device kraken --freq 433.92M
      srcnum-hw replay capture.sigmf-meta --json
    """
    logger = logging.getLogger("srcnum_hw")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)


def main() -> None:
    """Run the command line."""
    # The matrices are small, so BLAS threads only spin. This must precede the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Radios are left in a safe state by `finally` blocks, which these signals must run too.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    cli(prog_name="srcnum-hw")
