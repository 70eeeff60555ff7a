"""Count, locate and separate the transmitters that a coherent SDR array hears.

Names load on first use, so that the command line starts without importing NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from srcnum_hw.calibration.model import Calibration as Calibration
    from srcnum_hw.counting.batch import count_batch as count_batch
    from srcnum_hw.counting.counter import Counter as Counter
    from srcnum_hw.counting.counter import count as count
    from srcnum_hw.devices.registry import open_device as open_device
    from srcnum_hw.errors import SrcnumError as SrcnumError
    from srcnum_hw.frame import Frame as Frame
    from srcnum_hw.geometry import Array as Array
    from srcnum_hw.recordings.registry import open_recording as open_recording
    from srcnum_hw.report import Band as Band
    from srcnum_hw.report import Report as Report
    from srcnum_hw.separation.api import Separation as Separation
    from srcnum_hw.separation.api import separate as separate

__version__ = "0.1.0"

_HOMES = {
    "Array": "geometry",
    "Band": "report",
    "Calibration": "calibration.model",
    "Counter": "counting.counter",
    "Frame": "frame",
    "Report": "report",
    "Separation": "separation.api",
    "SrcnumError": "errors",
    "count": "counting.counter",
    "count_batch": "counting.batch",
    "open_device": "devices.registry",
    "open_recording": "recordings.registry",
    "separate": "separation.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
