"""Draws docs/dashboard.svg from the demo scene: `python docs/make_dashboard.py`."""

import io
import re
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme

from srcnum_hw.calibration.measure import measure
from srcnum_hw.counting.counter import Counter
from srcnum_hw.devices.base import Settings
from srcnum_hw.devices.sim import SimulatedDevice
from srcnum_hw.display.dashboard.layout import Notices, draw
from srcnum_hw.display.dashboard.state import State
from srcnum_hw.display.frame_info import FrameInfo
from srcnum_hw.simulation.scene import Emitter
from srcnum_hw.simulation.simulator import Simulator, simulate

COLUMNS, ROWS = 112, 34
SECONDS = 37.5

PALETTE = [
    (30, 34, 42),
    (224, 108, 117),
    (152, 195, 121),
    (229, 192, 123),
    (97, 175, 239),
    (198, 120, 221),
    (86, 182, 194),
    (220, 223, 228),
]
THEME = TerminalTheme(PALETTE[0], PALETTE[7], PALETTE, [(92, 99, 112), *PALETTE[1:]])

# Unlike rich's own template, this one fetches no font. At this size, blocks fill a line.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{
    font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace;
    font-size: 20.9px;
}}
.{unique_id}-title {{ font-size: 18px; font-family: "DejaVu Sans", sans-serif; }}
{styles}
</style>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def watch(radio: SimulatedDevice) -> State:
    """Calibrate on a noise reference, then count the scene as fast as it can be made."""
    scene = radio.scene
    reference = Emitter("noise", bandwidth_hz=1.2 * scene.sample_rate_hz, bearing_deg=None)
    counter = Counter(calibration=measure(simulate(replace(scene, emitters=(reference,)), 2**18)))
    state, simulator, frame = State(), Simulator(scene), radio.read()
    while (time_s := simulator.time_s) < SECONDS:
        frame = replace(frame, iq=simulator.read(frame.n_samples), time_s=time_s, flags=())
        state.add(FrameInfo.of(frame, radio, calibration="stored"), counter.count(frame))
    return state


def picture(state: State, notices: Notices, columns: int, rows: int) -> str:
    """The dashboard as SVG."""
    console = Console(file=io.StringIO(), record=True, width=columns, height=rows)
    console.print(draw(state, notices, columns, rows))
    console.line()
    svg = console.export_svg(
        title="srcnum-hw live --device sim", theme=THEME, code_format=TEMPLATE, unique_id="d"
    )
    return re.sub(r' clip-path="[^"]*"', "", svg)


def main() -> None:
    with SimulatedDevice(Settings()) as radio:
        radio.connect()
        svg = picture(watch(radio), Notices(radio.name, hint="Ctrl-C quits"), COLUMNS, ROWS)
    Path(__file__).with_name("dashboard.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
