import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from srcnum_hw.display.dashboard.layout import Notices, draw
from srcnum_hw.display.dashboard.state import State
from srcnum_hw.display.views import FrameInfo, plain_line
from srcnum_hw.report import Band, Report

INFO = FrameInfo(5, 262144, 2.4e6, 433.92e6, 20, true_count=2, dropped=7, calibration="stored")
BAND = Band(433.32e6, 25e3, 2, 18.2, [24.9, 17, 0.3, 0, -0.2], [40.1, 169.8], False, (-0.26, -0.24))
REPORT = Report(
    61.5,
    2,
    0.97,
    {"ecnet": 2, "ernet": 2, "aic": 5, "mdl": 4},
    [BAND],
    ["clipping"],
    spectrum_db=np.where(np.arange(256) == 64, 25.0, 0),
    levels_db=np.full(5, -21.0),
)
INVALID = Report(0.0, None, None, dict.fromkeys(REPORT.estimates), [], ["invalid"])


def state_after(*reports, info=INFO):
    state = State()
    for report in reports:
        state.add(info, report)
    return state


def screen(state, width=80, height=24, ascii_only=False, name="radio", **notices):
    console = Console(file=io.StringIO(), width=1000)
    console.print(draw(state, Notices(name, **notices), width, height, ascii_only))
    return console.file.getvalue()


def words(text):
    return " ".join(text.split())


def test_everything_is_on_an_80_by_24_screen():
    text = words(screen(state_after(REPORT)))
    for expected in [
        "radio · 433.92 MHz · 2.4 MS/s · 5 channels · gain 20 dB 1:01.5",
        "97% sure",
        "ECNet 2",
        "ERNet 2",
        "AIC 5",
        "MDL 4",
        "true 2",
        "History",
        "A 433.32 MHz 25 kHz 2 18 dB 40 170 ▇▅▁▁▁ 25 17 0 0 0",
        "Receiver clipping",
        "-21 dBFS calibration stored dropped 7",
    ]:
        assert expected in text


def test_a_band_is_marked_under_its_peak_and_over_its_frequency():
    lines = screen(state_after(REPORT)).splitlines()
    axis = next(index for index, line in enumerate(lines) if "432.72 MHz" in line)
    column = lines[axis - 1].index("A")
    assert lines[axis - 4][column] == "█"
    assert column - lines[axis].index("433.32 MHz") in range(3, 8)


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        ([1, 1, 4, 1, 1], [1, 1, 1, 1, 1]),
        ([1, 1, 3, 3, 3], [1, 1, 1, 3, 3]),
        ([1, 1, 3, 4, 3], [1, 1, 1, 3, 3]),
        ([2, 2, None, 2, None, None], [2, 2, 2, 2, None, None]),
    ],
)
def test_the_count_ignores_one_stray_frame_and_follows_a_change(counts, shown):
    reports = [replace(REPORT, count=count) for count in counts]
    assert [state_after(*reports[: n + 1]).steady.report.count for n in range(len(counts))] == shown


def test_a_flag_stays_long_enough_to_read_and_then_goes():
    clean = replace(REPORT, flags=[])
    assert "clipping" in screen(state_after(REPORT, *[clean] * 10))
    assert "Receiver ok" in screen(state_after(REPORT, *[clean] * 50))


def test_the_weakest_of_too_many_bands_share_a_row():
    bands = [replace(BAND, snr_db=snr_db) for snr_db in (30, 1, 31, 2, 32, 3, 33, 4, 5)]
    state = state_after(replace(REPORT, bands=bands))
    assert "and 5 weaker bands that hold 10" in screen(state)
    assert all(f"{snr_db} dB" in screen(state) for snr_db in (30, 31, 32, 33))
    assert "weaker" not in screen(state, 120, 40)


def test_a_large_terminal_adds_panels():
    text = screen(state_after(REPORT), 160, 50)
    assert "Waterfall" in text
    assert "Eigenvalues of A" in text


def test_a_full_band_says_at_least():
    report = replace(REPORT, at_least=True, bands=[replace(BAND, at_least=True)])
    assert "at least 2, 97% sure" in screen(state_after(report))
    assert "count 2+" in plain_line(INFO, report)


def test_an_unknown_rate_gives_shares_of_it():
    report = replace(REPORT, time_s=None, bands=[replace(BAND, center_hz=None, width_hz=None)])
    text = words(screen(state_after(report, info=FrameInfo(5, 20))))
    assert "rate unknown · 5 channels frame 1" in text
    assert "-0.250 fs 0.020 fs" in text
    assert plain_line(FrameInfo(5, 20), report).startswith("count 2  confidence 0.97")


def test_an_unusable_frame_is_not_shown_as_a_quiet_one():
    text = screen(state_after(INVALID))
    assert "no usable samples" in text
    assert "nothing on the air" not in text
    assert "count -" in plain_line(INFO, INVALID)


def test_the_status_shows_before_any_frame_and_marks_an_old_count():
    assert "Calibrating." in screen(State(), status="Calibrating.")
    text = screen(state_after(REPORT), status="Lost. Reconnecting in 2 s.")
    assert "Reconnecting in 2 s." in text
    assert "last known count" in text


def test_names_and_messages_stay_text():
    text = screen(state_after(REPORT), name="[red]\x1b[2J", message="a\nb\x07")
    assert r"[red]\x1b[2J" in text
    assert r"a b\x07" in text


def test_every_glyph_has_an_ascii_form():
    text = screen(state_after(REPORT, REPORT), 160, 50, ascii_only=True)
    assert text.isascii()
    assert "?" not in text


def test_a_plain_line():
    assert plain_line(INFO, REPORT) == (
        "  61.500 s  count 2  true 2  confidence 0.97  ecnet 2 ernet 2 aic 5 mdl 4  [clipping]"
        " | 2 at 433.32 MHz, 25 kHz wide, 18 dB, from 40 170 deg"
    )


@pytest.mark.filterwarnings("error")
@given(
    size=st.tuples(st.integers(1, 250), st.integers(1, 80)),
    n_channels=st.integers(2, 16),
    n_bands=st.integers(0, 60),
    spectrum_db=st.lists(st.floats(width=32), max_size=20),
    name=st.text(),
    status=st.none() | st.text(),
    ascii_only=st.booleans(),
)
def test_any_report_fills_any_terminal_exactly(
    size, n_channels, n_bands, spectrum_db, name, status, ascii_only
):
    band = replace(BAND, eigenvalues_db=list(np.linspace(90, -40, n_channels)))
    edges = np.linspace(-0.5, 0.5, n_bands + 1)
    report = replace(
        REPORT,
        count=2 * n_bands,
        bands=[replace(band, edges=tuple(edges[i : i + 2])) for i in range(n_bands)],
        spectrum_db=np.array(spectrum_db),
        levels_db=np.array([-np.inf, *[0.0] * (n_channels - 1)]),
    )
    state = state_after(INVALID, report, report)
    lines = screen(state, *size, ascii_only, name, status=status).split("\n")
    assert [cell_len(line) for line in lines] == [size[0]] * size[1]
