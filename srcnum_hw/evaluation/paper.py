"""The experiments of Yang, Gao, Qian and Liao (arXiv 1909.13273), and a change of gain."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from srcnum_hw.estimators.criteria import aic_and_mdl
from srcnum_hw.simulation.snapshots import Snapshots, draw_snapshots
from srcnum_hw.training.paper_networks import (
    DESIGNS,
    SNAPSHOT_COUNTS,
    covariances_of,
    eigenvalues_of,
)
from srcnum_hw.types import Integers

# The keys of the JSON output, and their names in tables and plots.
LABELS = {
    "aic": "AIC",
    "mdl": "MDL",
    "ernet": "ERNet",
    "ecnet": "ECNet",
    "covnet": "CovNet",
    "field_ernet": "field ERNet",
    "field_ecnet": "field ECNet",
}
_SCENES_AT_ONCE = 2000


@dataclass(frozen=True)
class Cell:
    """One kind of scene. `gain_db` scales signal and noise alike, as a receiver's gain does."""

    coherent: bool
    n_snapshots: int
    snr_db: int
    gain_db: int = 0


@dataclass(frozen=True)
class Figure:
    """Cells that belong together. `axis` is the one attribute in which they differ, if any."""

    name: str
    title: str
    axis: str | None
    cells: tuple[Cell, ...]


Scores = dict[Cell, dict[str, float]]

HEADLINE_CELLS = (
    Cell(False, 20, 0),
    Cell(False, 20, 5),
    Cell(False, 20, 20),
    Cell(False, 100, 5),
    Cell(True, 20, 0),
    Cell(True, 100, 0),
)


def _against_snr(number: int, coherent: bool, n_snapshots: int) -> Figure:
    sources = "coherent" if coherent else "independent"
    return Figure(
        f"figure{number}_n{n_snapshots}",
        f"Figure {number}: {sources} sources, {n_snapshots} snapshots",
        "snr_db",
        tuple(Cell(coherent, n_snapshots, snr_db) for snr_db in range(0, 41, 5)),
    )


FIGURES = (
    Figure(
        "figure2",
        "Figure 2: independent sources at 5 dB",
        "n_snapshots",
        tuple(Cell(False, n, 5) for n in SNAPSHOT_COUNTS[False]),
    ),
    # The paper's text says 20 snapshots, and its captions seem to say 100.
    _against_snr(3, False, 20),
    _against_snr(3, False, 100),
    _against_snr(4, True, 20),
    _against_snr(4, True, 100),
    Figure(
        "gain",
        "A change of gain: 20 snapshots at 5 dB",
        "gain_db",
        tuple(Cell(False, 20, 5, gain_db) for gain_db in (-20, -10, -6, -3, 0, 3, 6, 10, 20)),
    ),
    Figure(
        "gain_10db",
        "The input 10 dB down and up",
        None,
        tuple(replace(cell, gain_db=gain_db) for cell in HEADLINE_CELLS for gain_db in (-10, 10)),
    ),
)


def score(
    cell: Cell, folder: Path, n_trials: int, seed: int, field: bool = True
) -> dict[str, float]:
    """The share of trials that each estimator counts exactly. Every one sees the same scenes.

    Args:
        folder: Holds the networks from `train paper`.
        field: Also score the shipped `field` networks.
    """
    right: Counter[str] = Counter()
    for scenes in _draw(cell, n_trials, seed):
        counts = _paper_counts(scenes, cell, folder)
        if field:
            counts |= _field_counts(scenes, cell)
        right.update({name: int((n == scenes.counts).sum()) for name, n in counts.items()})
    return {name: n_right / n_trials for name, n_right in right.items()}


def rows(cells: tuple[Cell, ...], scores: Scores) -> list[dict[str, Any]]:
    """Cells and their accuracies, as JSON holds them."""
    return [asdict(cell) | {"accuracy": scores[cell]} for cell in cells]


def _draw(cell: Cell, n_trials: int, seed: int) -> Iterator[Snapshots]:
    # The key sets these streams apart from training's, and leaves the gain out.
    key = (int(cell.coherent), cell.n_snapshots, cell.snr_db % 2**32)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
    for start in range(0, n_trials, _SCENES_AT_ONCE):
        n_scenes = min(_SCENES_AT_ONCE, n_trials - start)
        scenes = draw_snapshots(
            rng, n_scenes, cell.n_snapshots, cell.snr_db, coherent=cell.coherent
        )
        yield replace(scenes, iq=scenes.iq * 10 ** (cell.gain_db / 20))


def _paper_counts(scenes: Snapshots, cell: Cell, folder: Path) -> dict[str, Integers]:
    covariances = covariances_of(scenes, cell.coherent)
    inputs = {features: features(covariances) for features in {d.features for d in DESIGNS}}
    eigenvalues = inputs[eigenvalues_of]
    counts = dict(zip(("aic", "mdl"), aic_and_mdl(eigenvalues, cell.n_snapshots), strict=True))
    for design in DESIGNS:
        network = design.load(folder, cell.coherent, cell.n_snapshots)
        counts[design.name] = design.counts(network(inputs[design.features]))
    return counts


def _field_counts(scenes: Snapshots, cell: Cell) -> dict[str, Integers]:
    from srcnum_hw.counting.batch import count_batch

    smoothing: dict[str, Any] = {"coherent": True, "array": "ula:0.5", "calibration": "applied"}
    options = smoothing if cell.coherent else {}
    return {
        f"field_{name}": count_batch(scenes.iq, estimator=name, **options)
        for name in ("ernet", "ecnet")
    }
