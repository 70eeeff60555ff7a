"""Where the wizard's samples come from: a radio or a recording."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.cli import options, recording_options
from srcnum_hw.cli.wizard.dialogue import Dialogue
from srcnum_hw.devices.base import Device
from srcnum_hw.devices.registry import open_device
from srcnum_hw.errors import DeviceError
from srcnum_hw.frame import Frame
from srcnum_hw.recordings.recording import Recording
from srcnum_hw.recordings.registry import open_recording

_MEASURING_S, _FEWEST_SAMPLES, _MOST_SAMPLES = 0.8, 2**19, 2**21
_SIMULATED_BEACON = '[[emitter]]\nkind = "fm"\nsnr_db = 30\noffset_hz = {}\nbandwidth_hz = {}\n'


class Bench:
    """An open source of samples.

    Attributes:
        radio: None for a recording.
        kind: The value of --device, or None for a recording.
        first: A frame that shows how the source is set up.
    """

    def __init__(self, source: Device | Recording, kind: str | None, dialogue: Dialogue) -> None:
        self.source, self.kind, self._dialogue = source, kind, dialogue
        self.radio = source if isinstance(source, Device) else None
        self.first = next(iter(source)) if self.radio is None else self.radio.read()

    def listen(self, label: str, share: float = 1) -> Frame:
        """Fresh samples, joined into one frame: `share` of what a full measurement takes."""
        setup = Calibration.blank(self.first.n_channels).holding_for(self.first)
        if isinstance(self.source, Device):
            self.source.discard_stale()
            wanted = _MEASURING_S * (self.first.sample_rate_hz or 0)
            total = int(share * np.clip(wanted, _FEWEST_SAMPLES, _MOST_SAMPLES))
            frames = _steady(self.source, setup)
        else:
            total = min(self.source.n_samples, _MOST_SAMPLES)
            frames = takewhile(lambda frame: not setup.mismatch(frame), self.source)
        taken = self._dialogue.track(label, frames, lambda frame: frame.n_samples, total)
        return replace(taken[0], iq=np.hstack([frame.iq[:, :_MOST_SAMPLES] for frame in taken]))

    @contextmanager
    def beacon(self, bearing_deg: float) -> Iterator["Bench"]:
        """The bench that hears the beacon. The simulator's demo scene has none, so it gets one."""
        if self.radio is None or self.kind != "sim" or self.radio.settings.scene:
            yield self
            return
        from srcnum_hw.devices.sim import SimulatedDevice

        rate_hz = self.first.sample_rate_hz or 0
        with TemporaryDirectory() as folder:
            scene = Path(folder, "beacon.toml")
            emitter = _SIMULATED_BEACON.format(rate_hz / 10, rate_hz / 100)
            scene.write_text(f"{emitter}bearing_deg = {bearing_deg}\n")
            radio = SimulatedDevice(replace(self.radio.settings, scene=str(scene)))
        with radio:
            radio.connect()
            yield Bench(radio, self.kind, self._dialogue)


@contextmanager
def open_bench(files: list[Path], given: Mapping[str, Any], dialogue: Dialogue) -> Iterator[Bench]:
    """Open the recording, the radio that was named, or else the first radio that is found."""
    source: Device | Recording
    if files:
        keywords = options.pick(given, recording_options.RECORDING_KEYWORDS)
        kind, source = None, open_recording(files, **keywords, reference=not given["noise_only"])
    else:
        kind, source = _find_radio(given, dialogue)
    with source:
        yield Bench(source, kind, dialogue)


def _find_radio(given: Mapping[str, Any], dialogue: Dialogue) -> tuple[str, Device]:
    keywords = options.pick(given, options.DEVICE_KEYWORDS)
    if kind := given["device"]:
        return kind, open_device(kind, **keywords)
    for kind in ("kraken", "pluto"):
        try:
            return kind, open_device(kind, **keywords)
        except DeviceError as error:
            dialogue.say(f"No {kind}: {error}", "dim")
    if dialogue.confirm("No radio was found. Rehearse on the simulator?", default=False):
        return "sim", open_device("sim", **keywords)
    raise DeviceError("No radio was found. Run `srcnum-hw doctor`, or give --device or --from.")


def _steady(radio: Device, setup: Calibration) -> Iterator[Frame]:
    """A radio's frames, with no reconnection: that may change the very phases being measured."""
    while not (reason := setup.mismatch(frame := radio.read())):
        yield frame
    raise DeviceError(
        f"Another program changed the radio during the calibration: {reason}. Start again."
    )
