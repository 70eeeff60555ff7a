"""What an AD936x board does with its attributes, and what its receivers then hear."""

import errno
import math
from dataclasses import replace

import numpy as np

from srcnum_hw.emulators.pluto.context import GENERATORS, PHYS, Key, boot_values
from srcnum_hw.simulation.receiver import Receiver
from srcnum_hw.simulation.scene import Emitter, Scene

_NOMINAL_GAIN_DB, _NOISE_DBFS = 40, -45
# The received tone's dBFS, less its scale and the transmit gain, through attenuator and splitter.
_CABLE_DB = 30
_LEAKAGE_SNR_DB = 33
_LNA_STEPS_DB, _LNA_STEP_DEG = (31, 33, 52), 2.0
_RETUNES = {"frequency", "sampling_frequency", "multichip_sync"}


class EmulatedBoard:
    """The attributes of a board, and the faults that a test can give it.

    Emitters keep their offsets when it is retuned. While the tone is on, it takes their place, as
    if the antennas had been swapped for the splitter.

    Attributes:
        cabled: Whether TX1 reaches the receivers.
        silent_armings: This many times, arming a generator gives no tone.
        crossed_ports: The tone meant for TX1 leaves by TX2, and the other way round.
        stuck_dc: The last receiver has a huge DC offset until it is calibrated away.
        emissions: How often a write has left a tone on, or caused a calibration burst.
    """

    def __init__(self, scene: Scene, n_receivers: int) -> None:
        self.scene, self.n_receivers = scene, n_receivers
        self.values = boot_values(n_receivers, scene.center_hz)
        self.cabled, self.silent_armings, self.crossed_ports, self.stuck_dc = True, 1, False, False
        self.emissions, self.overflowed = 0, False
        self._armed = False
        self._rng = np.random.default_rng(scene.seed)
        self._chip_phase_deg, self._chip_delay = 0.0, 3

    def number(self, place: str, name: str, device: str = PHYS[0]) -> float:
        """An attribute's value, without its unit."""
        return float(self.values[Key(device, place, name)].split()[0])

    def read(self, key: Key) -> str:
        """An attribute's value. Raises `KeyError` if there is no such attribute."""
        if key.name == "direct_reg_access" and key.device not in PHYS:
            return hex(4 * self.overflowed)
        return self.values[key]

    def write(self, key: Key, text: str) -> None:
        """Set an attribute as the hardware would. Raises `OSError` for a value that it refuses."""
        if key not in self.values:
            raise KeyError(key)
        if limits := self.values.get(key._replace(name=f"{key.name}_available")):
            low, _, high = map(float, limits.strip("[]").split())
            if not low <= float(text) <= high:
                raise OSError(errno.EINVAL, "out of range")
        if key.name == "hardwaregain":
            if self.values.get(key._replace(name="gain_control_mode"), "manual") != "manual":
                return
            text = f"{float(text):f} dB"
        elif key.device in PHYS and key.name in ("frequency", "sampling_frequency"):
            text = str(int(text) - 1)  # The synthesisers round.
        elif key.name in (*_RETUNES, "scale", "phase", "raw", "powerdown"):
            float(text)
        if text == "rf_dc_offs":
            self.stuck_dc = False
            return
        self.values[key] = text
        self._react(key, text)

    @property
    def is_silent(self) -> bool:
        """Every transmit gain is at its lowest, and every oscillator and generator is off."""
        quiet = {"hardwaregain": -89.75, "scale": 0, "raw": 0}
        return all(
            self.number(place, name, device) == quiet.get(name, 1)
            for device, place, name in self.values
            if (place.startswith("OUTPUT") and name in quiet)
            or (place, name) == ("OUTPUT altvoltage1", "powerdown")
        )

    def heard(self) -> Scene:
        """The scene as the receivers get it with the present settings."""
        tone = self._tone() if self.cabled else None
        return replace(
            self.scene,
            emitters=(tone,) if tone else (*self.scene.emitters, *self._leakage()),
            receiver=self._receiver(),
            center_hz=self.number("OUTPUT altvoltage0", "frequency"),
            sample_rate_hz=self.number("INPUT voltage0", "sampling_frequency"),
        )

    def _react(self, key: Key, text: str) -> None:
        if key.name == "direct_reg_access" and " " in text:
            self.overflowed = False
        if key.name in ("sampling_frequency", "rf_bandwidth"):
            self.emissions += self.values[Key(key.device, "", "calib_mode")] == "auto"
        if key.name == "sampling_frequency":
            self.values[Key(key.device, "OUTPUT voltage0", "hardwaregain")] = "-10.000000 dB"
        if key.device in PHYS and key.name in _RETUNES and key.place != "OUTPUT altvoltage1":
            self._chip_phase_deg = self._rng.uniform(-180, 180)
            self._chip_delay = 0 if (key, text) == (Key(PHYS[0], "", "multichip_sync"), "5") else 3
        if key == Key(GENERATORS[0], "OUTPUT altvoltage0", "raw") and text == "1":
            self._armed, self.silent_armings = self.silent_armings <= 0, self.silent_armings - 1
        self.emissions += self._tone() is not None

    def _receiver(self) -> Receiver:
        receiver, channels = self.scene.receiver, np.arange(self.scene.array.n_sensors)
        gains_db = np.array([self._gain_db(c % self.n_receivers) for c in channels.tolist()])
        second, second_chip = channels % 2, channels >= 2
        turn_deg = 180 + _LNA_STEP_DEG * np.searchsorted(_LNA_STEPS_DB, gains_db, side="right")
        noise_dbfs = _NOISE_DBFS + gains_db[0] - _NOMINAL_GAIN_DB
        stuck = self.stuck_dc * (channels == channels[-1]) * 0.6 / 10 ** (noise_dbfs / 20)
        return replace(
            receiver,
            impairments=replace(receiver.impairments, bits=12, noise_dbfs=noise_dbfs),
            gain_db=receiver.gain_db + gains_db - gains_db[0],
            phase_deg=receiver.phase_deg + second * turn_deg + second_chip * self._chip_phase_deg,
            delay_samples=receiver.delay_samples + second_chip * self._chip_delay,
            dc=receiver.dc + stuck,
        )

    def _gain_db(self, channel: int) -> float:
        phy, place = PHYS[channel // 2], f"INPUT voltage{channel % 2}"
        if self.values[Key(phy, place, "gain_control_mode")] != "manual":
            return self._rng.uniform(45, 60)
        return self.number(place, "hardwaregain", phy)

    def _carrier(self) -> tuple[float, float] | None:
        """TX1's offset in Hz and gain in dB, if its oscillator is on and within the span."""
        lo_hz = [self.number(f"OUTPUT altvoltage{index}", "frequency") for index in (0, 1)]
        outside = 2 * abs(lo_hz[1] - lo_hz[0]) > self.number("INPUT voltage0", "sampling_frequency")
        if outside or self.number("OUTPUT altvoltage1", "powerdown"):
            return None
        return lo_hz[1] - lo_hz[0], self.number("OUTPUT voltage0", "hardwaregain")

    def _leakage(self) -> list[Emitter]:
        if (carrier := self._carrier()) is None:
            return []
        return [self._line(carrier[0], _LEAKAGE_SNR_DB + carrier[1])]

    def _tone(self) -> Emitter | None:
        def generator(name: str, index: int = 0) -> float:
            place = f"OUTPUT altvoltage{4 * self.crossed_ports + index}"
            return self.number(place, name, GENERATORS[0])

        carrier = self._carrier()
        if carrier is None or not (self._armed and generator("raw") and generator("scale")):
            return None
        sign = 1 if generator("phase") > generator("phase", index=2) else -1
        level_db = 20 * math.log10(abs(generator("scale"))) + carrier[1] + _CABLE_DB
        return self._line(carrier[0] + sign * generator("frequency"), level_db - _NOISE_DBFS)

    def _line(self, offset_hz: float, over_noise_db: float) -> Emitter:
        """A cabled tone, whose power is given against the noise in the whole span."""
        width_hz = self.number("INPUT voltage0", "sampling_frequency") / 100
        return Emitter("tone", offset_hz, width_hz, over_noise_db + 20, bearing_deg=None)
