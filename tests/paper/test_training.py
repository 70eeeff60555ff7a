import json

import numpy as np
import pytest
from click.testing import CliRunner

from srcnum_hw.cli import train_paper
from srcnum_hw.errors import InputError, SrcnumError
from srcnum_hw.training import paper
from srcnum_hw.training.fitting import cross_entropy, fit, fit_many, squared_error
from srcnum_hw.training.paper_networks import SHIPPED_FOLDER
from srcnum_hw.training.recipe import Recipe

FEATURES = np.random.default_rng(0).uniform(-1, 1, (512, 2))
RECIPE = Recipe((16,), epochs=40, learning_rate=0.03, anneal=True)


def test_networks_side_by_side_each_learn_their_own_task():
    x, y = FEATURES.T
    targets = np.stack([x * y > 0, x > y]).astype(int)
    networks = fit_many(np.stack([FEATURES] * 2), targets, 2, cross_entropy, RECIPE, "test")
    for network, wanted in zip(networks, targets, strict=True):
        assert np.mean(network(FEATURES).argmax(axis=1) == wanted) > 0.95


def test_regression_fits_and_the_seed_repeats_it():
    wanted = np.abs(FEATURES).sum(axis=1)
    first, second = (fit(FEATURES, wanted, 1, squared_error, RECIPE, "test") for _ in range(2))
    assert np.std(first(FEATURES)[:, 0] - wanted) < 0.25 * np.std(wanted)
    np.testing.assert_array_equal(first(FEATURES), second(FEATURES))


def test_a_diverged_network_is_never_returned():
    with pytest.raises(SrcnumError, match="diverged"):
        fit(FEATURES * 1e30, FEATURES[:, 0], 1, squared_error, RECIPE, "test")


def test_the_command_makes_what_is_shipped_and_does_not_overwrite_it(tmp_path, monkeypatch):
    monkeypatch.setattr(paper, "N_SCENES", 256)
    monkeypatch.setattr(train_paper, "_CARD_TRIALS", 50)
    folder = tmp_path / "new" / "networks"
    arguments = ["--output", str(folder), "--epochs", "2", "--seed", "7"]
    assert CliRunner().invoke(train_paper.command, arguments).exit_code == 0
    assert {p.name for p in folder.iterdir()} == {p.name for p in SHIPPED_FOLDER.iterdir()}
    card = json.loads((folder / "card.json").read_text())
    assert (card["recipe"]["seed"], card["recipe"]["epochs"]) == (7, 2)
    assert isinstance(CliRunner().invoke(train_paper.command, arguments).exception, InputError)
