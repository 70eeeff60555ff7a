"""The step with a reference that reaches every input alike: noise source, tone or recording."""

from contextlib import suppress
from dataclasses import replace

from srcnum_hw.calibration.measure import Measurement, examine
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.calibration.reference import UnusableReferenceError
from srcnum_hw.cli.wizard.bench import Bench
from srcnum_hw.cli.wizard.dialogue import Dialogue
from srcnum_hw.cli.wizard.table import show_result
from srcnum_hw.devices.base import Device
from srcnum_hw.errors import InputError
from srcnum_hw.types import Complex

_MOST_DEG = 3.0
_PLUTO_WIRING = """\
The radio will send a tone to its own receivers. Take every antenna off, then wire:

                                    +--> RX1
  TX1 --> 30 dB attenuator --> splitter     (cables of equal length)
                                    +--> RX2{more}

Never leave the attenuator out: the transmitter can destroy a receiver."""


def with_noise_source(radio: Device, bench: Bench, dialogue: Dialogue) -> Calibration:
    """Measure and verify against the noise source that is built in."""
    dialogue.step("the noise source")
    if "kerberos" in radio.identity:
        dialogue.say("A KerberosSDR has no antenna switch, so its antennas must be unplugged.")
        dialogue.wait()
    else:
        dialogue.say("It is built in and switched from here. Leave the antennas attached.")
    found = dialogue.retrying(lambda: _measure(radio, bench, allow_narrow=False))
    return replace(found, reference="noise source")


def with_tone(radio: Device, bench: Bench, dialogue: Dialogue, confirmed: bool) -> Calibration:
    """Measure and verify against a Pluto's own transmitter, once its wiring is confirmed."""
    dialogue.step("the cabled tone")
    n_channels = bench.first.n_channels
    dialogue.say(_PLUTO_WIRING.format(more=" and the others" if n_channels > 2 else ""))
    if not (confirmed or dialogue.confirm("Is it wired like this, and may it transmit?", False)):
        raise InputError(
            "Nothing was transmitted. Once it is wired as shown, confirm that with --transmit. "
            "To calibrate without transmitting, give --bearing or --noise-only."
        )
    found = dialogue.retrying(lambda: _measure(radio, bench, allow_narrow=True))
    question = "Repeat with the splitter's outputs swapped, to cancel its own mismatch?"
    if n_channels == 2 and dialogue.confirm(question, default=False):
        dialogue.wait("Swap the two cables at RX1 and RX2, then press Enter")
        swapped = dialogue.retrying(lambda: _measure(radio, bench, allow_narrow=True))
        found = found.after(swapped.after(found.times(-1)).times(0.5))
    dialogue.say("The transmitter is off again. Put the antennas back on the RX ports.")
    return replace(found, reference="cabled tone")


def from_recording(
    bench: Bench, dialogue: Dialogue, band: tuple[float, float] | None
) -> Calibration:
    """Measure a recording of a reference that was split equally to every input."""
    dialogue.step("the recorded reference")
    dialogue.say("It must have reached every input through equal cables. If not, give --bearing.")
    frame = bench.listen("Reading")
    heard = examine(frame.iq, band=band, allow_narrow=True)
    after = split_check(heard.calibration.align(frame.iq), band, dialogue)
    show_result(heard.calibration, heard, after, _MOST_DEG)
    if not heard.is_broad:
        dialogue.warn("The reference is narrow, so the result is exact only near its frequency.")
    return replace(heard.calibration, relative=frame.phase_aligned, reference="recording")


def split_check(
    iq: Complex, band: tuple[float, float] | None, dialogue: Dialogue
) -> Measurement | None:
    """What a calibration from the first half of a recording leaves in its second half."""
    half = iq.shape[1] // 2
    with suppress(UnusableReferenceError):
        known = examine(iq[:, :half], band=band, allow_narrow=True).calibration
        return examine(iq[:, half:], known=known, band=band, allow_narrow=True)
    dialogue.warn("The reference is too short to verify one half of it against the other.")
    return None


def _measure(radio: Device, bench: Bench, allow_narrow: bool) -> Calibration:
    with radio.reference():
        first, fresh = bench.listen("Measuring"), bench.listen("Verifying", share=0.6)
    heard = examine(first.iq, allow_narrow=allow_narrow)
    after = examine(fresh.iq, known=heard.calibration, allow_narrow=allow_narrow)
    show_result(heard.calibration, heard, after, _MOST_DEG)
    return heard.calibration
