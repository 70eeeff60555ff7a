"""The order of the wizard's steps."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.calibration.store import corrects_itself
from srcnum_hw.cli.wizard import cabled
from srcnum_hw.cli.wizard.bench import Bench, open_bench
from srcnum_hw.cli.wizard.dialogue import Dialogue
from srcnum_hw.cli.wizard.keeping import destination, earlier, keep
from srcnum_hw.cli.wizard.on_air import BeaconStep
from srcnum_hw.cli.wizard.quiet import add_noise
from srcnum_hw.cli.wizard.setting import band_edges, choose_array, describe_tuning, parse_center
from srcnum_hw.errors import InputError
from srcnum_hw.geometry import Array

_BEACON = ("beacon", "A beacon at a known bearing, which takes in cables and antennas too")
_NOISE_ONLY = ("none", "None: measure only the receiver's noise, which sharpens counting")
_CABLED = {
    "pluto": "Its own tone, through a 30 dB attenuator and a splitter",
    "kraken": "Its noise source, as a check: the driver measures that at every start",
    "sim": "Its noise source: quick, with nothing to wire",
    None: "A signal that was split equally to every input",
}


def run(files: list[Path], given: Mapping[str, Any]) -> None:
    """Calibrate from `files`, or from a radio if there are none. `given` holds the options."""
    dialogue = Dialogue(interactive=not given["yes"])
    output = destination(given["output"], files)
    dialogue.step("the recording" if files else "the radio")
    if not files and given["freq"] is None:
        dialogue.instruct("A calibration holds for one frequency, sample rate and gain.")
        question = "Frequency, like 433.92M (Enter leaves it to the radio)"
        given = {**given, "freq": dialogue.ask(question, parse_center)}
    with open_bench(files, given, dialogue) as bench:
        dialogue.say(f"Found {bench.source.name}: {describe_tuning(bench.first)}.")
        array = choose_array(given["array"], bench.first, dialogue)
        reference = _choose_reference(bench, given, dialogue)
        if reference == "beacon":
            found = _with_beacon(bench, given, dialogue, array)
        elif reference == "cabled":
            found = _with_cable(bench, given, dialogue)
        else:
            blank = Calibration.blank(bench.first.n_channels)
            found = earlier(bench, output) or replace(blank, relative=corrects_itself(bench.first))
        question = "Also measure the receiver's own noise, which sharpens counting?"
        wanted = reference == "none" or given["noise"]
        if wanted or (bench.radio and dialogue.confirm(question, default=False)):
            found = add_noise(found, bench, dialogue, given["own_noise"])
    keep(replace(found, array=array or found.array), bench, output, dialogue)


def _choose_reference(bench: Bench, given: Mapping[str, Any], dialogue: Dialogue) -> str:
    if given["noise_only"]:
        return "none"
    if given["bearing"] is not None:
        return "beacon"
    choices = [("cabled", _CABLED[bench.kind]), _BEACON, _NOISE_ONLY]
    if bench.radio and corrects_itself(bench.first):
        dialogue.say("This radio calibrates its own tuners. Cables and antennas need a beacon.")
        if given["noise"] and not dialogue.interactive:
            return "none"
        if bench.first.phase_aligned and not dialogue.interactive:
            raise InputError(
                "The server's noise source cannot be switched from here, and it needs no help. "
                "Give --bearing and --array to use a beacon, or --noise-only."
            )
        if dialogue.interactive:
            choices = choices[1:] + ([] if bench.first.phase_aligned else choices[:1])
    if given["transmit"] and bench.kind == "pluto":
        return "cabled"
    dialogue.instruct("Which reference will you measure against?")
    return dialogue.choose("Reference", choices)


def _with_cable(bench: Bench, given: Mapping[str, Any], dialogue: Dialogue) -> Calibration:
    if bench.radio is None:
        return cabled.from_recording(bench, dialogue, band_edges(given["band"], bench.first))
    if bench.kind == "pluto":
        return cabled.with_tone(bench.radio, bench, dialogue, given["transmit"])
    return cabled.with_noise_source(bench.radio, bench, dialogue)


def _with_beacon(
    bench: Bench, given: Mapping[str, Any], dialogue: Dialogue, array: Array | None
) -> Calibration:
    center_hz, band = bench.first.center_hz, band_edges(given["band"], bench.first)
    if array is None or center_hz is None:
        missing = "--array" if array is None else "--freq"
        raise InputError(f"A beacon needs the array and the frequency. Give {missing}.")
    # The receivers' own errors supply the delays, and tell a swapped cable from a long one.
    base = None
    if bench.kind == "sim":
        base = _with_cable(bench, given, dialogue)
    elif bench.radio and not corrects_itself(bench.first):
        stored = earlier(bench, None)
        base = stored if stored and stored.has_phase else None
    return BeaconStep(bench, dialogue, array, center_hz, band, base).run(given["bearing"])
