import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from srcnum_hw.cli.evaluate_paper import command
from srcnum_hw.errors import InputError
from srcnum_hw.evaluation.paper import LABELS, Cell, score
from srcnum_hw.training.paper_networks import SHIPPED_FOLDER

# AIC, MDL, ERNet and ECNet from an independent implementation of the paper, 10000 trials each.
REFERENCE = {
    Cell(False, 20, 0): (0.683, 0.710, 0.848, 0.819),
    Cell(False, 20, 5): (0.731, 0.784, 0.878, 0.894),
    Cell(False, 20, 20): (0.790, 0.907, 0.896, 0.921),
    Cell(False, 100, 5): (0.813, 0.833, 0.982, 0.990),
    Cell(True, 20, 0): (0.549, 0.497, 0.676, 0.753),
    Cell(True, 100, 0): (0.616, 0.590, 0.832, 0.858),
}


def evaluate(*arguments):
    return CliRunner().invoke(command, ["--trials", "10", *map(str, arguments)])


@pytest.mark.parametrize("cell", REFERENCE, ids=str)
def test_the_shipped_networks_match_an_independent_run(cell):
    aic, mdl, ernet, ecnet = REFERENCE[cell]
    accuracy = score(cell, SHIPPED_FOLDER, 4000, seed=1, field=False)
    assert (accuracy["aic"], accuracy["mdl"]) == pytest.approx((aic, mdl), abs=0.03)
    assert accuracy["ernet"] > ernet - 0.035
    assert accuracy["ecnet"] > ecnet - 0.035


def test_the_card_says_what_the_networks_do():
    card = json.loads((SHIPPED_FOLDER / "card.json").read_text())
    row = card["measured"][0]
    stated = row.pop("accuracy")
    measured = score(Cell(**row), SHIPPED_FOLDER, card["trials"], card["recipe"]["seed"], False)
    assert measured == pytest.approx(stated, abs=0.002)


@pytest.mark.parametrize("gain_db", [-10, 10])
def test_a_change_of_gain_defeats_only_the_published_networks(gain_db):
    before, after = (score(Cell(False, 20, 5, g), SHIPPED_FOLDER, 500, 1) for g in (0, gain_db))
    for name in ("aic", "mdl", "field_ernet", "field_ecnet"):
        assert after[name] == pytest.approx(before[name], abs=0.005)
    assert max(after["ernet"], after["ecnet"]) < 0.3


def test_json_holds_every_figure_and_estimator():
    figures = json.loads(evaluate("--json").stdout)["figures"]
    assert [row["n_snapshots"] for row in figures["figure2"]] == [5, 10, 20, 50, 100, 200]
    assert all(row["coherent"] for row in figures["figure4_n100"])
    assert {tuple(row["accuracy"]) for rows in figures.values() for row in rows} == {tuple(LABELS)}


def test_tables_fit_80_columns_and_the_plot_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    output = evaluate("--plot", tmp_path / "paper.png").stdout
    assert all(f"Figure {number}" in output for number in (2, 3, 4))
    assert "…" not in output
    assert (tmp_path / "paper.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("option", "name", "cause"),
    [
        ("--plot", "paper.doc", "End its name"),
        ("--plot", "nowhere/paper.png", "Make the folder"),
        ("--model", "", "no such file"),
    ],
)
def test_unusable_paths_are_refused(tmp_path, option, name, cause):
    error = evaluate(option, tmp_path / name).exception
    assert isinstance(error, InputError)
    assert cause in str(error)


def test_evaluation_needs_no_torch():
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "from srcnum_hw.cli.evaluate_paper import command\n"
        "command(['--trials', '1', '--json'])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert json.loads(result.stdout)["trials"] == 1
