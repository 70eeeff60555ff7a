"""Counts each band again by its paths, echoes included."""

from dataclasses import replace

from srcnum_hw.counting.cell import path_cell
from srcnum_hw.counting.findings import Findings
from srcnum_hw.estimators import NAMES
from srcnum_hw.estimators.field import Models
from srcnum_hw.types import Complex


def count_paths(findings: Findings, line: Complex, estimator: str, models: Models) -> Findings:
    """Smooth every band along the virtual `line`. A band keeps at least its transmitters."""
    if not findings.bands:
        return findings
    bands, totals, confidence = [], dict.fromkeys(NAMES, 0), 1.0
    for band in findings.bands:
        cell = path_cell(*band.statistics(), line, band.n_snapshots)
        counts = {name: max(int(cell.count(name, models)), band.count) for name in NAMES}
        totals = {name: totals[name] + counts[name] for name in NAMES}
        count, chances = counts[estimator], cell.probabilities(models)
        confidence *= float(chances[count : count + 1].sum())
        values = cell.values / cell.values[min(count, cell.values.size - 1) :].mean()
        bands.append(replace(band, count=count, full=count >= values.size - 1, values=values))
    return replace(findings, bands=bands, estimates=totals, confidence=confidence)
