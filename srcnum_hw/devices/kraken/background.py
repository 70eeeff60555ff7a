"""Work on a thread of its own, where Ctrl-C cannot land."""

import threading
from collections.abc import Callable
from concurrent.futures import Future


def in_background(work: Callable[[], None]) -> Future[None]:
    """Start `work`. Unlike an executor's, its thread is not joined before `atexit` can end it."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)

    threading.Thread(target=run, name="kraken", daemon=True).start()
    return future
