"""Works through a recording's frames here, on several cores or on a Dask cluster, in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from srcnum_hw.errors import SrcnumError, needs_extra
from srcnum_hw.frame import Frame
from srcnum_hw.recordings.recording import Recording
from srcnum_hw.recordings.segment import Segment

T = TypeVar("T")

# Short frames travel in batches, since sending a task costs more than counting one of them.
_BATCH_SAMPLES, _BATCH_FRAMES = 2**19, 64
_TASKS_PER_WORKER = 3
_CONNECT_TIMEOUT_S = 10
_scratch = threading.local()


def map_frames(
    work: Callable[[Frame], T], recording: Recording, jobs: int = 1, scheduler: str | None = None
) -> Generator[tuple[Segment, T]]:
    """Each frame's place in the recording, and `work(frame)`. Close it to stop the workers early.

    Workers read the frames themselves, so `work` must pickle and a cluster must see the files at
    the same paths. It must keep none of the samples, which the next frame overwrites.
    """
    if jobs == 1 and scheduler is None:
        yield from ((piece, work(_read(piece))) for piece in recording.pieces())
        return
    with _processes(jobs) if scheduler is None else _cluster(scheduler) as (executor, n_workers):
        pending: deque[tuple[list[Segment], Future[list[T]]]] = deque()
        for batch in _batches(recording.pieces()):
            pending.append((batch, executor.submit(_work_through, work, batch)))
            if len(pending) >= _TASKS_PER_WORKER * n_workers:
                batch, future = pending.popleft()
                yield from zip(batch, future.result(), strict=True)
        for batch, future in pending:
            yield from zip(batch, future.result(), strict=True)


def _work_through(work: Callable[[Frame], T], batch: list[Segment]) -> list[T]:
    return [work(_read(piece)) for piece in batch]


def _read(piece: Segment) -> Frame:
    """Fresh memory for each frame would cost a third as much as converting its samples."""
    frame = piece.read(getattr(_scratch, "iq", None))
    _scratch.iq = frame.iq
    return frame


def _batches(pieces: Iterable[Segment]) -> Iterator[list[Segment]]:
    batch: list[Segment] = []
    for piece in pieces:
        batch.append(piece)
        if len(batch) == _BATCH_FRAMES or len(batch) * piece.n_samples >= _BATCH_SAMPLES:
            yield batch
            batch = []
    if batch:
        yield batch


@contextmanager
def _processes(jobs: int) -> Iterator[tuple[Executor, int]]:
    pool = ProcessPoolExecutor(jobs, initializer=_follow_parent)
    try:
        yield pool, jobs
    except BrokenExecutor as error:
        raise SrcnumError(
            "A job was killed, perhaps for lack of memory. Use fewer --jobs or a shorter --frame."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_DFL)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    with needs_extra("cluster", "--scheduler"):
        from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SrcnumError(
            f"No Dask scheduler answers at {address}: {error}. Start one, or check the address."
        ) from error
    with client:
        if not (n_threads := sum(client.nthreads().values())):
            raise SrcnumError(f"The cluster at {address} has no workers. Start some first.")
        try:
            yield client.get_executor(pure=False), n_threads
        except (FileNotFoundError, CancelledError, KilledWorker) as error:
            raise SrcnumError(
                f"The cluster at {address} failed: {error}. Every worker needs this version of "
                "srcnum-hw, and the files at the same paths."
            ) from error
