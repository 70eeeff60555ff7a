"""The route through krakensdr_suite, which pushes packets to every client."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from srcnum_hw.devices.kraken.link import Link
from srcnum_hw.devices.kraken.route import NO_SAMPLES, Block
from srcnum_hw.devices.kraken.server import REPLY_S, ServerRoute
from srcnum_hw.devices.kraken.suite_format import (
    FIXED_BYTES,
    MAGIC,
    MANUAL_CALIBRATION,
    SUITE_BYTES,
    Packet,
    body_bytes,
)
from srcnum_hw.devices.kraken.tuning import SAMPLE_RATE_HZ
from srcnum_hw.errors import DeviceError, DeviceLostError, InputError
from srcnum_hw.frame import Frame

_log = logging.getLogger(__name__)
# A packet's flags are read when it is sent, so they run ahead of its samples.
_AFTER_NOISE_S, _AFTER_RETUNE_S = 0.75, 4.0


class SuiteRoute(ServerRoute):
    """Takes over a link on which packets have begun to arrive."""

    title = "krakensdr_suite"
    # The server would make a smaller change without recalibrating.
    tolerance_hz = 1000.0

    def blocks(self) -> Iterator[Block]:
        rate_hz = self.settings.sample_rate_hz or SAMPLE_RATE_HZ
        if rate_hz != SAMPLE_RATE_HZ:
            self.check_rate(self._ask_rate_hz(), "rebuild the server for that rate")
        settle_s, tuning = _AFTER_NOISE_S, None
        for index, packet in self._packets():
            previous, tuning = tuning, (packet.centers_hz, packet.gains_db, packet.n_hops)
            if packet.retuning or previous not in (None, tuning):
                settle_s = _AFTER_RETUNE_S
            if problem := packet.problem:
                if packet.state & MANUAL_CALIBRATION:
                    # Retune first, or the calibration that the user starts by hand is wasted.
                    self.is_tuned(packet.center_hz, packet.gain_db)
                self.wait_for_lock(f"{self.title} {problem}")
                settle_s = max(settle_s - packet.n_samples / rate_hz, _AFTER_NOISE_S)
            elif not self.is_tuned(packet.center_hz, packet.gain_db) or settle_s > 0:
                settle_s -= packet.n_samples / rate_hz
            else:
                self.status = None
                like = Frame(
                    NO_SAMPLES,
                    rate_hz,
                    packet.center_hz,
                    gain_db=packet.gain_db,
                    phase_aligned=True,
                    sample_format=SUITE_BYTES,
                )
                yield Block(packet.raw, like, index, time.monotonic() - _AFTER_NOISE_S)

    def close(self) -> None:
        self.link.close()

    def command(self, center_hz: float | None, gain_db: float | None) -> None:
        requests: list[dict[str, Any]] = []
        if gain_db is not None:
            requests.append({"set_gain": {"gain": gain_db}})
        if center_hz is not None:
            requests.append({"set_frequency": {"frequency": round(center_hz)}})
        with closing(self.open_control()) as control:
            for request in requests:
                # The server matches substrings, which a space before a colon would spoil.
                control.send(json.dumps(request, separators=(",", ":")).encode() + b"\n")
                reply = _await_line(control, "status")
                if reply["status"] != "success":
                    raise DeviceError(
                        f"{self.name} refused the tuning: {reply.get('message')}. "
                        "Check --freq and --gain."
                    )

    def _ask_rate_hz(self) -> float:
        """Packets do not say their rate, but the control port's status lines do."""
        with closing(self.open_control()) as control:
            settings = _await_line(control, "settings")["settings"]
        # The server drops a client that has not read for this long.
        self.link.close()
        self.link = Link(self.link.endpoint)
        match settings:
            case {"sample_rate": int(rate_hz) | float(rate_hz)} if 0 < rate_hz < 1e9:
                return rate_hz
        return SAMPLE_RATE_HZ

    def _packets(self) -> Iterator[tuple[int, Packet]]:
        """Whole packets, numbered so that a damaged one or stray bytes leave a jump."""
        link, index = self.link, 0
        while not self.leaving.is_set():
            message = link.read(FIXED_BYTES + link.find_header(MAGIC, FIXED_BYTES, body_bytes))
            index += 1
            if link.n_pauses:
                raise DeviceLostError("This program was held up, so the samples are old.")
            # Only the start of the next packet proves that no bytes were added to this one.
            if link.peek(len(MAGIC)) != MAGIC:
                _log.warning("%s sent a damaged packet, which is skipped.", self.title)
                continue
            with suppress(InputError):
                yield index + link.n_skipped, Packet.parse(message.data)


def _await_line(control: Link, key: str) -> dict[str, Any]:
    """The next JSON object that has `key`. Status lines and replies arrive mixed."""
    control.stall_s = REPLY_S
    deadline_s = time.monotonic() + REPLY_S
    while time.monotonic() < deadline_s:
        with suppress(ValueError, RecursionError):
            message = json.loads(control.read_line())
            if isinstance(message, dict) and key in message:
                return message
    raise DeviceError(f"The control port {control.endpoint} does not answer. Restart the server.")
