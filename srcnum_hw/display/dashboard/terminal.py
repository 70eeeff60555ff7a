"""Keeps the dashboard on the terminal, and gives the terminal back."""

import io
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr

from rich.console import Console
from rich.control import Control
from rich.segment import Segments

from srcnum_hw.devices.base import Device
from srcnum_hw.display.dashboard.layout import Notices, draw
from srcnum_hw.display.dashboard.state import State
from srcnum_hw.display.frame_info import FrameInfo
from srcnum_hw.frame import Source
from srcnum_hw.report import Report

_USUAL_PAUSE_S, _LONGEST_PAUSE_S = 0.2, 1.0
# On a slow computer or a huge terminal, repaints get rarer so as to keep within this.
_CPU_SHARE = 0.025
_MESSAGE_S = 8.0
_KEPT_MESSAGES = 50
# Left under the last state, for the closing message and the shell's prompt.
_PROMPT_ROWS = 2


class Dashboard:
    """A view that only notes each report. Its own thread paints, so frames never wait for it."""

    def __init__(self, source: Source, console: Console) -> None:
        self.messages = _Messages()
        self._source, self._console = source, console
        self._state, self._lock = State(), threading.Lock()
        self._due, self._closing = threading.Event(), threading.Event()
        self._painter: Future[None] = Future()

    def show(self, info: FrameInfo, report: Report) -> None:
        """Take in one frame's report. A new count is painted at once."""
        if self._painter.done():
            self._painter.result()
        with self._lock:
            before = self._state.steady
            self._state.add(info, report)
            after = self._state.steady
        if before is None or (after and after.report.count != before.report.count):
            self._due.set()

    @contextmanager
    def painting(self) -> Iterator[None]:
        """Paint on the alternate screen, and afterwards print the last state on the normal one."""
        try:
            with self._console.screen(), ThreadPoolExecutor(1, "dashboard") as thread:
                try:
                    self._painter = thread.submit(self._paint_until_closed)
                    yield
                finally:
                    self._closing.set()
                    self._due.set()
        finally:
            if self._state.n_frames:
                self._console.print(self._picture(last=True), crop=False)
                self._console.line()

    def _paint_until_closed(self) -> None:
        while not self._closing.is_set():
            started_s = time.thread_time()
            with self._console:
                self._console.control(Control.home())
                self._console.print(self._picture(last=False), crop=False)
            rest_s = min((time.thread_time() - started_s) / _CPU_SHARE, _LONGEST_PAUSE_S)
            self._closing.wait(rest_s)
            self._due.wait(_USUAL_PAUSE_S - rest_s)
            self._due.clear()

    def _picture(self, last: bool) -> Segments:
        name, options = self._source.name, self._console.options
        status = self._source.status if isinstance(self._source, Device) else None
        width, height = options.size
        if last:
            notices, height = Notices(name, status), max(height - _PROMPT_ROWS, 1)
        else:
            notices = Notices(name, status, self.messages.recent(), "Ctrl-C quits")
        with self._lock:
            return draw(self._state, notices, width, height, options.ascii_only)


@contextmanager
def open_dashboard(source: Source) -> Iterator[Dashboard]:
    """Show the dashboard for a `with` block. Messages for the same terminal are held meanwhile."""
    dashboard = Dashboard(source, Console())
    try:
        stderr = dashboard.messages if sys.stderr.isatty() else sys.stderr
        with redirect_stderr(stderr), dashboard.painting():
            yield dashboard
    finally:
        sys.stderr.writelines(f"{line}\n" for line in dashboard.messages.lines)


class _Messages(io.StringIO):
    """Stands in for stderr, and keeps its last lines."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: deque[str] = deque(maxlen=_KEPT_MESSAGES)
        self._written_s = 0.0

    def write(self, text: str) -> int:
        self.lines.extend(filter(None, text.splitlines()))
        self._written_s = time.monotonic()
        return len(text)

    def recent(self) -> str | None:
        fresh = time.monotonic() - self._written_s < _MESSAGE_S
        return self.lines[-1] if self.lines and fresh else None
