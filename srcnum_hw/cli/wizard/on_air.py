"""The step with a beacon at a known bearing, which takes in the cables and antennas too."""

import math
from dataclasses import dataclass, replace

from srcnum_hw.calibration.beacon import (
    blind_pairs,
    strongest_band,
    wiring_fault,
    without_geometry,
)
from srcnum_hw.calibration.measure import Measurement, examine
from srcnum_hw.calibration.model import Calibration
from srcnum_hw.calibration.store import corrects_itself
from srcnum_hw.cli.wizard.bench import Bench
from srcnum_hw.cli.wizard.cabled import split_check
from srcnum_hw.cli.wizard.dialogue import Dialogue
from srcnum_hw.cli.wizard.setting import describe_band
from srcnum_hw.cli.wizard.table import show_result
from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import Array

_MOST_DEG, _SECOND_BEARING_DEG = 10.0, 25.0
_PLACING = """\
Put a steady transmitter in clear sight of the array and at its height, at least ten wavelengths \
away and far from walls. Tune it about a tenth of the sample rate off the centre frequency.
Bearings run clockwise, seen from above. 0 is where antenna 0 points on a circle, and straight \
ahead of a line."""


@dataclass
class BeaconStep:
    """Adds what a beacon shows to `base`, the receivers' own errors if they are known."""

    bench: Bench
    dialogue: Dialogue
    array: Array
    center_hz: float
    band: tuple[float, float] | None
    base: Calibration | None

    def run(self, bearing_deg: float | None) -> Calibration:
        self.dialogue.step("the beacon")
        self.dialogue.instruct(_PLACING)
        if bearing_deg is None:
            bearing_deg = self._ask_bearing("Once it is on, give its bearing in degrees")
        elif self.bench.radio:
            self.dialogue.wait()
        found = self.dialogue.retrying(lambda: self._measure(bearing_deg))
        question = "Check the wiring with the beacon at a second bearing?"
        if self.bench.radio and self.dialogue.confirm(question, default=False):
            self._check_elsewhere(found, bearing_deg)
        return found

    def _measure(self, bearing_deg: float) -> Calibration:
        with self.bench.beacon(bearing_deg) as bench:
            frame = bench.listen("Measuring")
            fresh = bench.listen("Verifying", share=0.6) if bench.radio else None
        known = self.base.for_frame(frame) if self.base else frame.calibration
        band = self._find(frame)
        heard = examine(frame.iq, known=known, band=band, allow_narrow=True)
        residue = self._without_geometry(heard, bearing_deg)
        # Where the delays are known, a narrow beacon could only make them worse.
        found = residue.errors() if known or frame.phase_aligned else residue.calibration
        self._check_wiring(residue, bearing_deg, frame)
        if self.base:
            found = found.after(self.base)
        found = replace(found, relative=corrects_itself(frame), reference="beacon")
        if fresh is None:
            after = split_check(found.for_frame(frame).align(frame.iq), band, self.dialogue)
        else:
            after = self._left(found, fresh, band, bearing_deg)
        show_result(found, heard, after, _MOST_DEG)
        return found

    def _find(self, frame: Frame) -> tuple[float, float] | None:
        if self.band is None and (band := strongest_band(frame.iq)):
            self.dialogue.say(f"The strongest signal is at {describe_band(band, frame)}.")
            if not self.dialogue.confirm("Is that the beacon?", default=True):
                raise InputError("Bring the beacon nearer, or start again and give its --band.")
            return band
        return self.band

    def _check_wiring(self, residue: Measurement, bearing_deg: float, frame: Frame) -> None:
        if not (corrects_itself(frame) or (self.base and self.base.reference != "beacon")):
            self.dialogue.warn(
                "The receivers' own phases are not known, so one bearing cannot reveal swapped "
                "cables. Check them by eye."
            )
            return
        if fault := wiring_fault(residue.errors(), self.array, bearing_deg, self.center_hz):
            self._refuse(fault)
        if pairs := blind_pairs(self.array, bearing_deg, self.center_hz):
            listed = ", ".join(f"{first} and {second}" for first, second in pairs)
            self.dialogue.say(f"From this bearing, a swap of channels {listed} would not show.")

    def _check_elsewhere(self, found: Calibration, first_deg: float) -> None:
        bearing_deg = self._ask_bearing("Move it by 60 degrees or more, and give its new bearing")

        def measure() -> Calibration:
            with self.bench.beacon(bearing_deg) as bench:
                frame = bench.listen("Measuring")
            return self._left(found, frame, self._find(frame), bearing_deg).errors()

        left = self.dialogue.retrying(measure)
        worst_deg = abs(left.phase_deg).max()
        self.dialogue.say(f"The phases there are within {worst_deg:.1f} degrees of those expected.")
        if fault := wiring_fault(left, self.array, bearing_deg, self.center_hz, first_deg):
            self._refuse(fault)
        elif worst_deg > _SECOND_BEARING_DEG:
            self._refuse("The two bearings disagree. Check the array's size, and avoid echoes.")

    def _refuse(self, fault: str) -> None:
        self.dialogue.instruct(fault)
        if not self.dialogue.confirm("Keep this measurement all the same?", default=False):
            raise InputError(
                "Mend that, and measure again." if self.dialogue.interactive else fault
            )

    def _left(
        self, found: Calibration, frame: Frame, band: tuple[float, float] | None, bearing_deg: float
    ) -> Measurement:
        heard = examine(frame.iq, known=found.for_frame(frame), band=band, allow_narrow=True)
        return self._without_geometry(heard, bearing_deg)

    def _without_geometry(self, heard: Measurement, bearing_deg: float) -> Measurement:
        rate_hz = self.bench.first.sample_rate_hz or 0
        return without_geometry(heard, self.array, bearing_deg, self.center_hz, rate_hz)

    def _ask_bearing(self, question: str) -> float:
        return self.dialogue.ask(question, _parse_bearing, required=True) or 0.0


def _parse_bearing(text: str) -> float:
    try:
        bearing_deg = float(text.rstrip("°"))
    except ValueError:
        bearing_deg = math.nan
    if not abs(bearing_deg) <= 360:
        raise InputError(f"{text!r} is not a bearing. Give degrees from 0 to 360, like 18.")
    return bearing_deg
