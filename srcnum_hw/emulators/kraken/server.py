"""What the emulators of the two servers share."""

import threading
from abc import abstractmethod
from dataclasses import replace

from srcnum_hw.emulators.kraken.air import Pace, Tuning, aligned, slipped
from srcnum_hw.emulators.server import Emulator
from srcnum_hw.simulation.scene import Scene


class KrakenEmulator(Emulator):
    """A server that is already calibrated at the scene's frequency.

    Args:
        real_time: False sends as fast as a client takes, and drops nothing.
        loop: See `Air`.

    Attributes:
        commands: Each (name, value) that the control port has taken.
        tuning: The state of the radio now.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        real_time: bool = True,
        loop: int | None = None,
    ) -> None:
        super().__init__(scene, host=host, port=port)
        self.real_time, self.loop = real_time, loop
        self.commands: list[tuple[str, float | None]] = []
        self.locked_receiver = aligned(scene.receiver)
        self.tuning = Tuning(self.locked_receiver, scene.center_hz, scene.sample_rate_hz)
        self.check_due = threading.Event()
        self.pace = Pace(real_time, self.closing)

    @abstractmethod
    def run(self) -> None:
        """Produce samples until `closing` is set."""

    def start(self) -> None:
        super().start()
        self.in_background(self.run)

    def slip(self, channel: int, n_samples: int) -> None:
        """Lose samples on one tuner. Nothing says so until the next periodic check mends it."""
        self.change(receiver=slipped(self.tuning.receiver, channel, n_samples))

    def check(self) -> None:
        """Run the periodic check now."""
        self.check_due.set()

    def change(self, **changes: object) -> None:
        """Replace some of `tuning`."""
        self.tuning = replace(self.tuning, **changes)  # type: ignore[arg-type]
