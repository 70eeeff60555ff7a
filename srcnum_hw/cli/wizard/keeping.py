"""Where the wizard's result goes, and what it builds on."""

import shlex
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from srcnum_hw.calibration import store
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.cli.wizard.bench import Bench
from srcnum_hw.cli.wizard.dialogue import Dialogue
from srcnum_hw.devices.base import Settings
from srcnum_hw.errors import InputError
from srcnum_hw.text import printable


def destination(output: Path | None, files: list[Path]) -> Path | None:
    """The file to write, checked before any measuring. None stands for the store."""
    if output is None:
        return Path(f"{files[0].stem}.calibration.json") if files else None
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent}. Make it, or change --output.")
    if output.exists() and (
        not output.is_file()
        or output.suffix.lower().startswith(".sigmf")
        or any(file.exists() and output.samefile(file) for file in files)
    ):
        raise InputError(f"Saving would destroy {output}. Give --output a new name, like cal.json.")
    return output


def earlier(bench: Bench, output: Path | None) -> Calibration | None:
    """The calibration in `output`, or else in the store, if it still holds."""
    if output and output.exists():
        with suppress(InputError):
            found = store.load(output)
            if not found.mismatch(bench.first) and (
                bench.radio is None or found.device == bench.radio.identity
            ):
                return found
    stored = store.judged(bench.radio, bench.first) if bench.radio else []
    return next((calibration for _, calibration, reason in stored if not reason), None)


def keep(found: Calibration, bench: Bench, output: Path | None, dialogue: Dialogue) -> None:
    """Label `found` with its conditions and save it, unless the radio has already lost it."""
    radio = bench.radio
    found = replace(
        found.holding_for(bench.first),
        device=radio.identity if radio else found.device,
        lasting=radio is None or found.relative or radio.keeps_phase,
        created=found.created or datetime.now(UTC),
    )
    dialogue.step("saving")
    if not found.lasting:
        dialogue.warn(
            "This radio's phases change each time it is opened, so this was only a check, and "
            "no other command will apply it."
        )
        if output is None:
            return
    question = f"Replace {printable(str(output))}?" if output and output.exists() else "Save it?"
    if not dialogue.confirm(question, default=True):
        dialogue.say("Nothing was saved.")
        return
    path = store.save(found, output)
    click.echo(printable(f"Saved {path}"))
    if radio and output is None:
        command = _live_command(str(bench.kind), radio.settings)
        dialogue.say(f"It is applied by itself when you run:\n  {command}")
    elif found.lasting:
        dialogue.say(f"To apply it, give live or replay: --calibration {shlex.quote(str(path))}")


def _live_command(kind: str, settings: Settings) -> str:
    center_hz, rate_hz = settings.center_hz, settings.sample_rate_hz
    values = {
        "--device": kind,
        "--address": settings.address,
        "--freq": center_hz and f"{center_hz / 1e6:.10g}M",
        "--rate": rate_hz and f"{rate_hz / 1e6:.10g}M",
        "--gain": settings.gain_db,
        "--scene": settings.scene,
        "--seed": settings.seed,
    }
    words = [str(word) for pair in values.items() if pair[1] is not None for word in pair]
    return shlex.join(["srcnum-hw", "live", *words])
