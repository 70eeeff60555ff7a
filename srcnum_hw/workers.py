"""Spreads seeded, independent jobs over processes."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], label: str, n_processes: int | None = None
) -> list[Result]:
    """The results in order, with a progress bar on stderr. By default every core is used."""
    n_processes = n_processes or os.cpu_count() or 1
    console = Console(stderr=True)

    def gathered(results: Iterable[Result]) -> list[Result]:
        return list(track(results, label, len(jobs), console=console))

    if n_processes == 1:
        return gathered(map(work, jobs))
    ignore_interrupt = (signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("spawn").Pool(
        n_processes, signal.signal, ignore_interrupt
    ) as pool:
        return gathered(pool.imap(work, jobs, max(1, min(50, len(jobs) // (8 * n_processes)))))
