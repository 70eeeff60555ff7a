import json

import numpy as np
import pytest
from click.testing import CliRunner

from srcnum_hw import count, count_batch
from srcnum_hw.cli.main import cli
from srcnum_hw.counting.covariance import eigenvalues
from srcnum_hw.estimators.criteria import aic_and_mdl
from srcnum_hw.evaluation.peers import vendor_rule
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate
from srcnum_hw.simulation.snapshots import draw_snapshots


def invoke(command, *more):
    return CliRunner().invoke(cli, [*command.split(), *map(str, more)], catch_exceptions=False)


def test_the_shipped_networks_count_the_families_and_the_peers_do_not():
    result = json.loads(invoke("evaluate field --trials 8 --seed 11 --jobs 1 --json").stdout)
    assert result["overall"]["ecnet"] >= 0.96
    assert result["overall"]["ernet"] >= 0.94
    assert result["families"]["quiet"]["ecnet"] == 1
    assert result["overall"]["span_mdl"] < result["overall"]["vendor"] < 0.7


def test_the_table_has_a_row_for_each_family():
    table = invoke("evaluate field --trials 1 --frame 2000 --jobs 1 --family weak --family at-dc")
    assert [line.split()[0] for line in table.stdout.splitlines() if ".0 " in line][:3] == [
        "weak",
        "overall",
        "at-dc",
    ]
    assert "not a family" in invoke("evaluate field --family loud").stderr


def test_bearings_are_within_their_target():
    result = json.loads(invoke("evaluate bearings --trials 12 --jobs 1 --json").stdout)
    assert result["bearings"] >= 0.8 * result["transmitters"]
    assert result["median_deg"] < 0.5
    assert result["p90_deg"] < 2


@pytest.mark.parametrize("snr_db", [0, 5])
def test_twenty_snapshots_at_an_unknown_gain_are_counted_as_well_as_by_mdl(snr_db):
    rng = np.random.default_rng(snr_db)
    scenes = draw_snapshots(rng, 5000, 20, snr_db)
    _, mdl = aic_and_mdl(eigenvalues(scenes.covariances()), 20)
    ours = count_batch(scenes.iq * 10 ** rng.uniform(-3, 3, (5000, 1, 1)))
    assert np.mean(ours == scenes.counts) >= np.mean(mdl == scenes.counts)


@pytest.mark.parametrize(
    ("values_db", "expected"), [([0, 0, 5], 0), ([0, 0, 7], 1), ([0, 10, 21], 2), ([0, 10, 23], 1)]
)
def test_the_vendors_rule(values_db, expected):
    assert vendor_rule(np.diag(10 ** (np.array(values_db) / 10))) == expected


def test_networks_trained_for_ones_own_array_load_and_are_not_overwritten(tmp_path):
    command = "train field --effort 0.012 --jobs 1 --array ula:0.3 --channels 3 --seed 5 --output"
    assert invoke(command, tmp_path).exit_code == 0
    card = json.loads((tmp_path / "card.json").read_text())
    assert (card["seed"], card["measured"]["channels"]) == (5, 3)
    iq = simulate(make_scene(Emitter("qpsk", 3e5, 2e5, 20), n_channels=3), 16384)
    assert count(iq, model=tmp_path).count == 1
    assert "--overwrite" in invoke(command, tmp_path).stderr
