"""Ctrl-C and SIGTERM in commands that hold a radio."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interrupted_once() -> Iterator[None]:
    """Let the first Ctrl-C or SIGTERM through and no more, so that none cuts the clean-up short."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        # With no exception on its way up, the last interrupt was swallowed, as in a finalizer.
        if not interrupted or sys.exception() is None:
            interrupted = True
            raise KeyboardInterrupt

    default = signal.default_int_handler
    numbers = [number for number in signal.valid_signals() if signal.getsignal(number) is default]
    try:
        for number in numbers:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN if interrupted else default)
