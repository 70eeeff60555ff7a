import signal
import socket
import subprocess
import sys
import threading
from itertools import islice

import numpy as np
import pytest

from srcnum_hw import open_device
from srcnum_hw.devices.kraken import discovery, heimdall, link, server
from srcnum_hw.devices.kraken.heimdall_format import HEADER_BYTES, Header
from srcnum_hw.emulators.server import Emulator
from srcnum_hw.errors import DeviceError, InputError

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Scripted(Emulator):
    """Answers each request with the next message, and then with the last for ever."""

    def __init__(self, scene, messages):
        super().__init__(scene)
        self.messages = list(messages)

    def handlers(self):
        return [self.serve]

    def serve(self, connection):
        while connection.recv(64) in (b"streaming", b"IQDownload"):
            connection.sendall(self.messages.pop(0) if self.messages[1:] else self.messages[0])


def message(index, value, **fields):
    header = Header(64, 10**8, 2400000, 2400000, (0,) * 5, index=index, **fields)
    return header.pack() + np.full((5, 64), value, np.complex64).tobytes()


@pytest.fixture(autouse=True)
def interruptible():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def play(stack, scene):
    def play(messages, **options):
        emulator = stack.enter_context(Scripted(scene(), messages))
        return stack.enter_context(open_device("kraken", address=emulator.address, **options))

    return play


def test_takes_only_the_locked_frames_of_the_real_server(play, test_data):
    names = ["data_locked_1", "data_locked_0", "dummy", "cal_unaligned", "cal_locked"]
    names += ["data_after_retune_unsynced", "data_locked_0", "data_locked_1", "dummy"]
    raw = [(test_data / "heimdall" / f"{name}.iqf").read_bytes() for name in names]
    frames = list(islice(play(raw), 2))
    assert [frame.iq.tobytes() for frame in frames] == [each[HEADER_BYTES:] for each in raw[6:8]]
    assert (frames[1].center_hz, frames[1].gain_db, frames[1].flags) == (433.92e6, 19.7, ())


def test_skips_stale_and_damaged_frames_and_stray_bytes(play):
    script = [message(0, 0), message(1, 0), message(9, 1), b"\x5a\xb9\xf7\x2bjunk" + message(10, 2)]
    script += [message(11, np.nan), message(12, 1e30), message(13, 3, overdriven=4)]
    frames = list(islice(play([*script, message(14, 0, noise_on=True)]), 3))
    assert [(frame.iq[0, 0], frame.flags) for frame in frames] == [
        (1, ()),
        (2, ()),
        (3, ("clipping", "gap")),
    ]


def test_never_joins_frames_across_a_dropped_one(play):
    script = [message(index, index) for index in (0, 1, 2, 4, 5)]
    frame = play([*script, message(6, 0, noise_on=True)], frame=128).read()
    assert set(frame.iq.ravel()) == {4, 5}


def test_only_listens_unless_something_differs(start, connect):
    emulator = start("heimdall")
    with connect(emulator) as radio:
        radio.read()
    with connect(emulator, freq="433.92M", gain=25) as radio:
        radio.read()
    assert emulator.commands == []


def test_sends_a_listed_gain_and_then_the_frequency_once(start, connect):
    emulator = start("heimdall", frame_samples=4096)
    with connect(emulator, freq="868M", gain=30, frame=None) as radio:
        assert radio.read().n_samples == 4096
    assert emulator.commands == [("GAIN", 297), ("FREQ", 868_000_000)]
    assert not emulator.jammed


def test_refuses_a_frequency_that_would_crash_the_controller(start, connect):
    emulator = start("heimdall")
    with pytest.raises(InputError, match="24M to 1766M"), connect(emulator, freq="5.8G") as radio:
        radio.read()
    assert (emulator.commands, emulator.killed) == ([], False)


def test_refuses_a_rate_that_is_not_the_servers(start, connect):
    with pytest.raises(DeviceError, match="samples at 250 kHz"):
        connect(start("heimdall"), rate="1M").read()


def test_reports_a_jammed_control_port(start, connect, monkeypatch, eventually):
    emulator = start("heimdall", frame_samples=4096, loop=1)
    with socket.create_connection((emulator.host, emulator.port + 1)) as vandal:
        vandal.sendall(b"WHAT".ljust(128, b"\0"))
    eventually(lambda: emulator.jammed)
    monkeypatch.setattr(heimdall, "REPLY_S", 0.2)
    with pytest.raises(DeviceError, match="restart Heimdall"):
        connect(emulator, freq="100M").read()


def test_reports_a_tuning_that_is_taken_but_ignored(start, connect, monkeypatch):
    monkeypatch.setattr(server, "_OBEY_S", 0.1)
    monkeypatch.setattr(server, "nearest_gain_db", float)
    with pytest.raises(DeviceError, match=r"stays at 433\.92 MHz and 25\.4 dB"):
        connect(start("heimdall", frame_samples=4096, loop=1), gain=30).read()


def test_skips_the_filter_memory_when_decimating(start, connect):
    emulator = start("heimdall", frame_samples=4096, decimation=8)
    with connect(emulator, frame=None) as radio:
        frames = list(islice(radio, 2))
    assert (frames[1].n_samples, frames[1].sample_rate_hz) == (3968, 250e3)
    assert "gap" in frames[1].flags
    with pytest.raises(DeviceError, match="--frame 3968 or less"):
        connect(emulator, frame=8192).read()


def test_the_emulator_dies_of_an_abandoned_request(start, eventually):
    emulator = start("heimdall")
    emulator.answer_delay_s = 0.2
    with socket.create_connection((emulator.host, emulator.port)) as rude:
        rude.sendall(b"streaming")
    eventually(lambda: emulator.killed)


def test_waits_out_a_stall_instead_of_hanging_up(start, connect, monkeypatch, caplog):
    monkeypatch.setattr(heimdall, "STALL_S", 0.1)
    caplog.set_level("INFO", "srcnum_hw")
    emulator = start("heimdall", frame_samples=4096)
    with connect(emulator, frame=None) as radio:
        radio.read()
        emulator.answer_delay_s = 0.5
        while "stalled" not in caplog.text:
            radio.read()
        emulator.answer_delay_s = 0
        radio.read()
    assert not emulator.killed


def test_an_interrupt_in_read_abandons_no_request(start, connect):
    emulator = start("heimdall")
    radio = connect(emulator, frame=2**24)
    emulator.answer_delay_s = 0.2

    def interrupted():
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        radio.read()

    with pytest.raises(KeyboardInterrupt), radio:
        interrupted()
    emulator.answer_delay_s = 0
    assert connect(emulator).read().n_channels == 5


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("from srcnum_hw.cli.main import main; main()", signal.SIGTERM),
        (
            "import sys, srcnum_hw as s; list(s.open_device('kraken', address=sys.argv[-1]))",
            signal.SIGINT,
        ),
    ],
    ids=["live", "script that never closes"],
)
def test_a_signal_to_the_process_abandons_no_request(code, ending, start, connect):
    emulator = start("heimdall")
    emulator.answer_delay_s = 0.15
    arguments = ["live", "--json", "--device", "kraken", "--address", emulator.address]
    with subprocess.Popen([sys.executable, "-c", code, *arguments], **QUIET) as client:
        for _ in range(2):
            assert emulator.asked.wait(60)
            emulator.asked.clear()
        client.send_signal(ending)
    emulator.answer_delay_s = 0
    assert connect(emulator).read().n_channels == 5


def test_drops_the_buffered_frames_after_being_held_up(play, monkeypatch):
    def held_up_at_three(raw, parse=Header.parse):
        header = parse(raw)
        routes[0].link.n_pauses += header.index == 3
        return header

    routes, blocks = [], heimdall.HeimdallRoute.blocks
    monkeypatch.setattr(
        heimdall.HeimdallRoute, "blocks", lambda self: routes.append(self) or blocks(self)
    )
    monkeypatch.setattr(Header, "parse", held_up_at_three)
    radio = play([*(message(index, index) for index in range(7)), message(7, 0, noise_on=True)])
    assert [frame.iq[0, 0] for frame in islice(radio, 2)] == [2, 6]


def test_a_second_client_is_told_of_the_first(start, connect, monkeypatch):
    emulator = start("heimdall", frame_samples=4096, real_time=True, loop=1)
    first = connect(emulator)
    monkeypatch.setattr(discovery, "_GREETING_S", 3 * link.TICK_S)
    with pytest.raises(DeviceError, match="one client at a time"):
        connect(emulator)
    assert first.read().n_channels == 5
