"""The step that measures the receiver's own noise."""

from dataclasses import replace

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.calibration.noise import Coherent, NoiseSurvey
from srcnum_hw.cli.wizard.bench import Bench
from srcnum_hw.cli.wizard.dialogue import Dialogue
from srcnum_hw.cli.wizard.setting import describe_band
from srcnum_hw.frame import Frame


def add_noise(found: Calibration, bench: Bench, dialogue: Dialogue, all_own: bool) -> Calibration:
    """`found` with a noise covariance. What is coherent stays out, unless the user vouches."""
    dialogue.step("the receiver's own noise")
    if bench.radio:
        dialogue.instruct(
            "Switch off every transmitter that you can. If some stay on the air, it is best to "
            "put a 50-ohm load on each input in place of its antenna."
        )
        dialogue.wait()

    def measure() -> Calibration:
        frame = bench.listen("Measuring")
        total = found.for_frame(frame)
        survey = NoiseSurvey(total.align(frame.iq))
        own = _own(survey.coherent, frame, dialogue, all_own)
        measured = replace(total, noise=survey.covariance(own))
        if total is not found and frame.calibration:
            # The radio's own errors will be different next time, so they are not stored.
            measured = measured.after(frame.calibration.times(-1))
        return replace(found, noise=measured.noise)

    return dialogue.retrying(measure)


def _own(
    coherent: list[Coherent], frame: Frame, dialogue: Dialogue, all_own: bool
) -> list[Coherent]:
    if not coherent:
        dialogue.say("The channels share nothing that looks like a signal.")
        return []
    dialogue.say(
        "The channels share the following. Each is a transmitter or the receiver's own pick-up, "
        "which stays when the antennas are off. What is taken as its own is never counted."
    )
    own = []
    for signal in coherent:
        place = "The whole span" if signal.fills_span else describe_band(signal.edges, frame)
        dialogue.say(f"  {place}: coherence {signal.coherence:.2f}")
        if all_own or dialogue.confirm("  Is that the receiver's own?", default=False):
            own.append(signal)
    dialogue.say(f"Taken as the receiver's own: {len(own)} of {len(coherent)}.")
    if not (own or dialogue.interactive):
        dialogue.say("They will still be counted. If they are its own, give --own-noise.")
    return own
