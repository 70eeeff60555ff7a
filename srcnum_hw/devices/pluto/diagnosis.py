"""Why pyadi-iio cannot be used on this computer, if it cannot."""

from ctypes.util import find_library
from importlib import import_module, metadata

_INSTALL_C_LIBRARY = "sudo apt install libiio0 (or conda install -c conda-forge libiio-c)"


def library_problem() -> str | None:
    """The cause and the remedy, or None if pyadi-iio, pylibiio and libiio work together."""
    try:
        import_module("adi")
        if import_module("iio").version[0] == 0:
            return None
        cause = "srcnum-hw does not support libiio 1"
    except ModuleNotFoundError as error:
        return (
            f"The Pluto driver needs {error.name}, which is not installed. "
            "In the srcnum-hw checkout, run: pip install '.[pluto]'"
        )
    except (ImportError, OSError, AttributeError) as error:
        cause = str(error)
    if not (binding := _binding_version()).startswith("0."):
        return (
            f"pylibiio {binding} does not work with the libiio 0.x that the Pluto driver needs. "
            "Run: pip install 'pylibiio>=0.25,<1'"
        )
    if (library := find_library("iio")) is None:
        return f"The libiio C library is not installed. Run: {_INSTALL_C_LIBRARY}"
    return (
        f"pylibiio {binding} cannot use {library} ({cause}). "
        f"Install libiio 0.24 to 0.26 in its place: {_INSTALL_C_LIBRARY}"
    )


def _binding_version() -> str:
    try:
        return metadata.version("pylibiio")
    except metadata.PackageNotFoundError:
        return "0.x"  # Debian's python3-libiio has no metadata.
