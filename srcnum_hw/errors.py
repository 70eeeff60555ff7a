"""Failures that the user can mend. Each message names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class SrcnumError(Exception):
    """Base of every failure that the command line prints as one message, with no traceback."""


class InputError(SrcnumError, ValueError):
    """A file, an array or an option cannot be used as it is."""


class DeviceError(SrcnumError):
    """A radio cannot be found or set up as asked. Trying again will not help."""


class DeviceLostError(DeviceError):
    """A radio stalled, went away or sent nonsense. Reconnecting may bring it back."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional library into advice on installing `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SrcnumError(
            f"{purpose} needs {error.name}, which is not installed. "
            f"In the srcnum-hw checkout, run: pip install '.[{extra}]'"
        ) from error
