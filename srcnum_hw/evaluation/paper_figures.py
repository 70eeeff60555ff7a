"""The paper's figures as tables and as one picture."""

import io
from pathlib import Path

from rich import box
from rich.table import Table

from srcnum_hw.errors import InputError, needs_extra
from srcnum_hw.evaluation.paper import FIGURES, LABELS, Cell, Figure, Scores
from srcnum_hw.files import write_atomically

_AXES = {"n_snapshots": "Snapshots", "snr_db": "SNR, dB", "gain_db": "Gain, dB"}
_PLOT_FORMATS = (".png", ".svg", ".pdf")
# Colour, line and marker. A `field` network has the colour of the published one.
_LINES = {
    "aic": "C7:v",
    "mdl": "k:^",
    "ernet": "C0-o",
    "ecnet": "C1-s",
    "covnet": "C2-.d",
    "field_ernet": "C0--+",
    "field_ecnet": "C1--x",
}


def table(figure: Figure, scores: Scores) -> Table:
    """A row of accuracies for each of the figure's cells."""
    result = Table(title=figure.title, title_justify="left", box=box.SIMPLE_HEAD, padding=0)
    heads = [_AXES[figure.axis]] if figure.axis else ["Sources", "N", "SNR", "Gain"]
    for head in heads:
        result.add_column(head, justify="right")
    for label in LABELS.values():
        result.add_column(label.replace(" ", "\n"), justify="right", min_width=6)
    for cell in figure.cells:
        result.add_row(*_place(cell, figure), *(f"{scores[cell][name]:.3f}" for name in LABELS))
    return result


def check_plot(path: Path) -> None:
    """Refuse a plot that could not be written, before the work for it is done."""
    with needs_extra("plot", "--plot"):
        import matplotlib  # noqa: F401
    if path.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"Cannot plot to {path}. End its name in {', '.join(_PLOT_FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot plot to {path}. Make the folder {path.parent} first.")


def plot(scores: Scores, path: Path) -> None:
    """Draw a panel for each figure that has an axis."""
    import matplotlib.figure

    picture = matplotlib.figure.Figure(figsize=(11, 11), layout="constrained")
    panels = iter(picture.subplots(3, 2).flat)
    for figure in FIGURES:
        if figure.axis is None:
            continue
        axes, places = next(panels), [getattr(cell, figure.axis) for cell in figure.cells]
        for name, label in LABELS.items():
            accuracies = [scores[cell][name] for cell in figure.cells]
            axes.plot(places, accuracies, _LINES[name], label=label, markersize=5, linewidth=1.3)
        if figure.axis == "n_snapshots":
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(places, map(str, places))
        axes.set(title=figure.title, xlabel=_AXES[figure.axis], ylabel="Accuracy")
        axes.grid(alpha=0.3)
    picture.legend(handles=picture.axes[0].lines, loc="outside upper center", ncols=len(LABELS))
    content = io.BytesIO()
    picture.savefig(content, format=path.suffix[1:].lower(), dpi=90)
    write_atomically(path, content.getvalue())


def _place(cell: Cell, figure: Figure) -> list[str]:
    if figure.axis:
        return [str(getattr(cell, figure.axis))]
    sources = "coherent" if cell.coherent else "independent"
    return [sources, str(cell.n_snapshots), str(cell.snr_db), f"{cell.gain_db:+}"]
