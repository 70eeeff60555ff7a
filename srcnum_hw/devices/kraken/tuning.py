"""What the R820T2 tuners can be set to."""

from srcnum_hw.devices.base import Settings
from srcnum_hw.errors import InputError
from srcnum_hw.units import format_hz

SAMPLE_RATE_HZ = 2.4e6
DEFAULT_CENTER_HZ, DEFAULT_GAIN_DB = 433.92e6, 25.4
GAINS_TENTH_DB = (
    *(0, 9, 14, 27, 37, 77, 87, 125, 144, 157, 166, 197, 207, 229, 254),
    *(280, 297, 328, 338, 364, 372, 386, 402, 421, 434, 439, 445, 480, 496),
)


def nearest_gain_db(gain_db: float) -> float:
    """The tuners' gain step that is closest to `gain_db`."""
    return min(GAINS_TENTH_DB, key=lambda step: abs(step - 10 * gain_db)) / 10


def check_gain(settings: Settings) -> None:
    """Refuse a gain that the tuners lack. A negative one would make the suite use AGC."""
    if settings.gain_db is not None and not 0 <= settings.gain_db <= 50:
        raise InputError(
            f"A KrakenSDR has no gain of {settings.gain_db:g} dB. Give --gain from 0 to 49.6."
        )


def check_frequency(center_hz: float | None) -> None:
    """Refuse a frequency out of the tuners' range, which Heimdall would try and crash on."""
    if center_hz is not None and not 24e6 <= center_hz <= 1766e6:
        raise InputError(
            f"A KrakenSDR cannot tune to {center_hz / 1e6:g} MHz. Give --freq from 24M to 1766M."
        )


def check_rate(rate_hz: float) -> None:
    """Refuse a rate that the converters lack, or at which they drop samples."""
    if not (225e3 < rate_hz <= 300e3 or 900e3 < rate_hz <= 2.56e6):
        raise InputError(
            f"A KrakenSDR cannot stay coherent at a sample rate of {format_hz(rate_hz)}. "
            "Give --rate from 226k to 300k or from 901k to 2.56M; 2.4M is the rated one."
        )
