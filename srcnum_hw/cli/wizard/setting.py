"""The array and the tuning that a calibration is for."""

from srcnum_hw.cli.wizard.dialogue import Dialogue
from srcnum_hw.errors import InputError
from srcnum_hw.frame import Frame
from srcnum_hw.geometry import SPEED_OF_LIGHT_M_S, Array, load_array, preset_names
from srcnum_hw.units import format_hz, parse_hz

_SPACING_WAVELENGTHS = (0.2, 0.5)


def parse_center(text: str) -> float:
    """A typed frequency. No radio tunes under 1 MHz, so such a number has lost its unit."""
    if (center_hz := parse_hz(text)) < 1e6:
        raise InputError(f"{format_hz(center_hz)} is too low. Add M for MHz, like 433.92M.")
    return center_hz


def describe_tuning(frame: Frame) -> str:
    """Channels, frequency, rate and gain, as far as they are known."""
    parts = [
        f"{frame.n_channels} channels",
        frame.center_hz and f"tuned to {format_hz(frame.center_hz, 7)}",
        frame.sample_rate_hz and f"sampling at {format_hz(frame.sample_rate_hz)}",
        frame.gain_db is not None and f"gain {frame.gain_db:g} dB",
    ]
    return ", ".join(str(part) for part in parts if part)


def describe_band(edges: tuple[float, float], frame: Frame) -> str:
    """Where `edges`, in cycles per sample, lie in the span of `frame`."""
    middle, width = (edges[0] + edges[1]) / 2, edges[1] - edges[0]
    if not (rate_hz := frame.sample_rate_hz):
        return f"{middle:+.3f} of the sample rate, {width:.3f} wide"
    center_hz = (frame.center_hz or 0) + middle * rate_hz
    return f"{format_hz(center_hz, 7)}, {format_hz(width * rate_hz, 2)} wide"


def band_edges(band: tuple[float, float] | None, frame: Frame) -> tuple[float, float] | None:
    """--band in cycles per sample."""
    if band is None:
        return None
    if not (rate_hz := frame.sample_rate_hz):
        raise InputError("--band needs the sample rate. Give --rate.")
    middle, half = (band[0] - (frame.center_hz or 0)) / rate_hz, band[1] / rate_hz / 2
    if abs(middle) - half >= 0.5:
        raise InputError(
            f"--band is outside the span ({describe_tuning(frame)}). Change --band or --freq."
        )
    return middle - half, middle + half


def choose_array(spec: str | None, frame: Frame, dialogue: Dialogue) -> Array | None:
    """The array from --array, from the source or from the user, with a word on its spacing."""
    array = load_array(spec, frame.n_channels) if spec else frame.array
    if array is None and dialogue.interactive:
        dialogue.say(
            "Bearings need the antennas' positions. Give uca:RADIUS_M for a circle (uca:0.2), "
            "ula:SPACING_M for a line (ula:0.06), a TOML file, or a preset: "
            f"{', '.join(preset_names())}."
        )
        array = dialogue.ask("Array (Enter skips)", lambda text: load_array(text, frame.n_channels))
    if array and frame.center_hz:
        _judge_spacing(array, frame.center_hz, dialogue)
    return array


def _judge_spacing(array: Array, center_hz: float, dialogue: Dialogue) -> None:
    wavelength_m = SPEED_OF_LIGHT_M_S / center_hz
    spacing = round(array.spacing_m / wavelength_m, 2)
    low, high = _SPACING_WAVELENGTHS
    fact = f"The antenna spacing is {100 * array.spacing_m:.1f} cm, or {spacing:.2f} wavelength"
    if low <= spacing <= high:
        dialogue.say(f"{fact}, which suits this frequency.")
        return
    harm = "bearings will be ambiguous" if spacing > high else "nearby bearings will merge"
    advice = f"{100 * low * wavelength_m:.1f} to {100 * high * wavelength_m:.1f} cm"
    dialogue.warn(f"{fact}, so {harm}. At {format_hz(center_hz)}, make it {advice}.")
