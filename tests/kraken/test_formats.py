import csv
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.devices.kraken.heimdall_format import HEADER_BYTES, FrameType, Header
from srcnum_hw.devices.kraken.suite_format import SUITE_BYTES, Packet
from srcnum_hw.errors import InputError

HEADER = Header(4, 433_920_000, 2_400_000, 2_400_000, (197,) * 5)


def suite_bytes(state=4, noise=0, retuning=0, last_hz=433.92e6, gain_db=19.7):
    fixed = b"MCHQ" + struct.pack(">7I", 2, 1, state, noise, 0, 0, retuning)
    return fixed + struct.pack("<4f", 433.92e6, gain_db, last_hz, gain_db) + b"\x80\xff\x01\x80"


def mutations(valid):
    def mutate(edits, length):
        raw = bytearray(valid)
        for position, value in edits:
            raw[position] = value
        return bytes(raw[:length])

    edit = st.tuples(st.integers(0, min(len(valid), 252) - 1), st.integers(0, 255))
    return st.builds(mutate, st.lists(edit, max_size=6), st.none() | st.integers(0, len(valid)))


def test_real_heimdall_frames_parse_and_pack_to_the_same_bytes(test_data):
    countable = set()
    for path in (test_data / "heimdall").glob("*.iqf"):
        raw = path.read_bytes()
        header = Header.parse(raw)
        assert header.pack() == raw[:HEADER_BYTES]
        assert header.payload_bytes == len(raw) - HEADER_BYTES
        if header.countable:
            countable.add(path.stem)
            eigenvalues = np.linalg.eigvalsh(np.cov(header.samples(raw[HEADER_BYTES:])))
            assert 10 * np.log10(eigenvalues[-2:]) == pytest.approx([-15.6, -11.0], abs=0.3)
    assert countable == {"data_locked_0", "data_locked_1"}


def test_only_settled_frames_of_a_real_run_are_countable(test_data):
    with (test_data / "heimdall" / "header_sequence.csv").open() as file:
        rows = [{key: int(value) for key, value in row.items()} for row in csv.DictReader(file)]
    countable = {
        row["cpi_index"]
        for row in rows
        if Header(
            *(row["cpi_length"], row["rf_center_freq"], 1, 1, (0, 0), FrameType(row["frame_type"])),
            delay_synced=row["delay_sync_flag"],
            iq_synced=row["iq_sync_flag"],
            sync_state=row["sync_state"],
            noise_on=row["noise_source_state"],
        ).countable
    }
    assert countable & set(range(225, 256)) == {*range(225, 231), 255}
    assert not countable & {row["cpi_index"] for row in rows if row["noise_source_state"]}


@given(mutations(HEADER.pack()))
def test_any_heimdall_header_is_refused_or_survives_a_round_trip(raw):
    with suppress(InputError):
        header = Header.parse(raw)
        assert Header.parse(header.pack()) == header
        assert header.payload_bytes <= 2**31


def test_suite_packets_mix_byte_orders_and_have_zero_at_128():
    packet = Packet.parse(suite_bytes())
    assert (packet.center_hz, packet.gain_db, packet.problem) == (433.92e6, 19.7, None)
    assert SUITE_BYTES.decode(packet.raw).ravel() == pytest.approx([1j, -1])
    assert packet.pack() == suite_bytes()
    assert Packet.parse(suite_bytes(state=0x104, gain_db=-1)).gain_db is None


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"state": 3}, "is calibrating"),
        ({"state": 5}, "is calibrating"),
        ({"noise": 1}, "is calibrating"),
        ({"retuning": 1}, "is calibrating"),
        ({"state": 0x100}, "awaits a calibration"),
        ({"state": 0x304}, "stale"),
        ({"state": 0x804}, "coherent mode"),
        ({"last_hz": 436e6}, "coherent mode"),
    ],
)
def test_suite_packets_that_cannot_be_counted(fields, problem):
    assert problem in Packet.parse(suite_bytes(**fields)).problem


@given(mutations(suite_bytes()))
def test_any_suite_packet_is_refused_or_makes_sense(raw):
    with suppress(InputError):
        packet = Packet.parse(raw)
        assert np.isfinite([packet.center_hz, packet.gain_db or 0]).all()
        assert Packet.parse(packet.pack()).problem == packet.problem
