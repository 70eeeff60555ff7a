import json
import os
import pty
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest
from click.testing import CliRunner

from srcnum_hw.calibration import store
from srcnum_hw.calibration.measure import measure
from srcnum_hw.cli.main import cli
from srcnum_hw.counting.counter import Counter
from srcnum_hw.devices.registry import open_device
from srcnum_hw.devices.sim import SimulatedDevice

LIVE = ["live", "--device", "sim", "--rate", "240k", "--frame", "16384"]
ENTER_SCREEN, LEAVE_SCREEN, SHOW_CURSOR = b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[?25h"

# The simulator as a radio that sends one frame, is then lost, and closes only when stdin does.
AWKWARD_RADIO = """
import sys
from srcnum_hw.cli.main import main
from srcnum_hw.devices import sim
from srcnum_hw.errors import DeviceLostError

class Awkward(sim.SimulatedDevice):
    sent = closed = False

    def read(self):
        if self.sent:
            raise DeviceLostError("The cable is out.")
        self.sent = True
        return super().read()

    def close(self):
        if self.stopping.is_set() and not self.closed:
            print("closing", file=sys.stderr)
            sys.stdin.read()
            print("closed", file=sys.stderr)
            self.closed = True

sim.create = Awkward
main()
"""


def live(*arguments):
    result = CliRunner().invoke(cli, [*LIVE, *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result


@contextmanager
def started(*arguments, awkward=False, **options):
    program = ["-c", AWKWARD_RADIO] if awkward else ["-m", "srcnum_hw"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, *program, *LIVE, *arguments],
        # A test run in the background would otherwise hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **(pipes | options),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def on_terminal(*arguments, awkward=False, **environment):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"} | environment
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    with (
        os.fdopen(ours, "rb", buffering=0) as terminal,
        started(*arguments, awkward=awkward, env=environment, **streams) as process,
    ):
        os.close(theirs)
        yield process, terminal


def read(stream, until=None):
    """What a stream gives up to some text, or to its end."""
    text = b""
    with suppress(OSError):
        while not (until and until in text) and select.select([stream], [], [], 60)[0]:
            if not (chunk := os.read(stream.fileno(), 65536)):
                break
            text += chunk
            assert len(text) < 2**20
    assert until is None or until in text
    return text


def test_json_is_one_object_a_frame():
    result = live("--json", "--frames", 3)
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(reports) == 3
    assert set(reports[0]) >= {"time_s", "count", "confidence", "estimates", "bands", "flags"}
    assert [report["count"] for report in reports] == [report["true_count"] for report in reports]
    assert "Counted 3 frames, dropped" in result.stderr


def test_a_pipe_gets_plain_lines_even_when_colour_is_forced(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    lines = live("--frames", 2).stdout.splitlines()
    assert len(lines) == 2
    assert all("count 2" in line and line.isprintable() for line in lines)


@pytest.fixture
def stored_path():
    with open_device("sim", rate="240k", frame=16384) as radio, radio.reference():
        frame = radio.read()
    conditions = {
        "device": radio.identity,
        "center_hz": frame.center_hz,
        "sample_rate_hz": frame.sample_rate_hz,
        "receiver_gain_db": frame.gain_db,
    }
    return store.save(replace(measure(frame.iq), **conditions))


@pytest.fixture
def counted(monkeypatch):
    """The frames that reach the counter."""
    frames, count = [], Counter.count
    monkeypatch.setattr(Counter, "count", lambda self, f: frames.append(f) or count(self, f))
    return frames


def test_the_stored_calibration_is_applied_and_named_once(stored_path, counted):
    assert live("--frames", 2).stderr.count(f"Using the calibration {stored_path}") == 1
    assert [frame.calibration is not None for frame in counted] == [True, True]


@pytest.mark.parametrize("options", [("--freq", "868M"), ("--calibration", "applied")])
def test_the_stored_calibration_gives_way(stored_path, counted, options):
    live("--frames", 1, *options)
    assert counted[0].calibration is None


def test_a_retune_ends_the_stored_calibration(stored_path, counted, monkeypatch):
    def retuned_after_one(self, read=SimulatedDevice.read):
        frame = read(self)
        return replace(frame, center_hz=868e6) if frame.time_s else frame

    monkeypatch.setattr(SimulatedDevice, "read", retuned_after_one)
    assert "Not using the calibration" in live("--frames", 3).stderr
    assert all((frame.calibration is None) == (frame.center_hz == 868e6) for frame in counted)


def test_a_closed_pipe_ends_it_cleanly():
    with started("--json") as process:
        read(process.stdout, b"\n")
        process.stdout.close()
        assert process.wait(60) == 0
        (message,) = read(process.stderr).splitlines()
    assert message.startswith(b"Counted")


def test_a_stalled_reader_does_not_hold_up_the_end(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    ours, theirs = os.pipe()
    with (
        os.fdopen(ours, "rb") as pipe,
        started("--json", "--frame", "256", stdout=theirs) as process,
    ):
        while process.poll() is None and select.select([], [theirs], [], 0)[1]:
            time.sleep(0.05)
        time.sleep(0.2)
        os.close(theirs)
        process.terminate()
        assert process.wait(30) == 0
        assert all("count" in json.loads(line) for line in pipe)


@pytest.mark.parametrize("first", [signal.SIGINT, signal.SIGTERM])
def test_further_signals_do_not_cut_the_closing_of_the_radio_short(first):
    with started("--json", awkward=True) as process:
        assert "count" in json.loads(read(process.stdout, b"\n"))
        process.send_signal(first)
        read(process.stderr, b"closing\n")
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        process.stdin.close()
        assert process.wait(60) == 0
        assert read(process.stderr) == b"closed\nCounted 1 frame, dropped 0.\n"


def test_the_dashboard_shows_a_lost_radio_and_gives_the_terminal_back():
    with on_terminal(awkward=True) as (process, terminal):
        during = read(terminal, b"last known count")
        process.send_signal(signal.SIGINT)
        rest, _, after = read(terminal).partition(LEAVE_SCREEN)
        assert process.wait(60) == 0
    assert ENTER_SCREEN in during
    assert b"The cable is out. Reconnecting in" in during + rest
    assert SHOW_CURSOR in after
    # The last state, then the messages that were held back, then the totals.
    assert after.index(b"Transmitters") < after.index(b"\nclosed") < after.index(b"Counted 1 frame")


def test_the_dashboard_survives_a_terminal_without_unicode():
    with on_terminal("--frames", "2", PYTHONIOENCODING="latin-1") as (process, terminal):
        text = read(terminal)
        assert process.wait(60) == 0
    assert text.isascii()
    assert b"######" in text


def test_a_dumb_terminal_gets_plain_lines():
    with on_terminal("--frames", "1", TERM="dumb") as (_, terminal):
        text = read(terminal)
    assert b"count 2" in text
    assert b"\x1b" not in text
