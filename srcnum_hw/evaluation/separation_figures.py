"""The comparison of step-size rules as tables and as one picture."""

import io
from pathlib import Path

from rich import box
from rich.table import Table

from srcnum_hw.evaluation.separation import CONVERGED_DB, Outcome
from srcnum_hw.files import write_atomically

_ADAPTIVE_COLOURS = {"ALA": "black", "SALA": "C3"}
_CONSTANT_COLOURS = ("C0", "C9", "C2", "C8")


def table(title: str, outcomes: dict[str, Outcome]) -> Table:
    """A row of medians for each rule."""
    result = Table("Rule", title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for head in f"Updates to {CONVERGED_DB:g} dB", "Steady-state error, dB", "Computing time, ms":
        result.add_column(head, justify="right")
    for rule, outcome in outcomes.items():
        updates, error_db, time_ms = outcome.summary().values()
        reached = "never" if updates is None else f"{updates:.0f}"
        result.add_row(rule, reached, f"{error_db:.1f}", f"{time_ms:.1f}")
    return result


def plot(results: dict[str, dict[str, Outcome]], path: Path) -> None:
    """Draw error against iteration, in a panel for each case."""
    from matplotlib.figure import Figure

    picture = Figure(figsize=(9, 0.5 + 4 * len(results)), layout="constrained")
    panels = picture.subplots(len(results), squeeze=False).flat
    for axes, (title, outcomes) in zip(panels, results.items(), strict=True):
        colours = iter(_CONSTANT_COLOURS)
        for rule, outcome in outcomes.items():
            colour = _ADAPTIVE_COLOURS.get(rule) or next(colours)
            width = 1.6 if rule in _ADAPTIVE_COLOURS else 1
            axes.plot(outcome.updates, outcome.curve_db, colour, label=rule, linewidth=width)
        axes.set(title=title, xscale="log", xlabel="Iteration", ylabel="Median error, dB")
        axes.grid(alpha=0.3)
    picture.legend(handles=picture.axes[0].lines, loc="outside upper center", ncols=6)
    content = io.BytesIO()
    picture.savefig(content, format=path.suffix[1:].lower(), dpi=90)
    write_atomically(path, content.getvalue())
