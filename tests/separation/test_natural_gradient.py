import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.evaluation import separation as paper
from srcnum_hw.evaluation.separation_scenes import crosstalk
from srcnum_hw.separation.natural_gradient import NaturalGradient
from srcnum_hw.separation.step_rules import RULES, Adaptive, Constant, SamplingAdaptive


def draw(kind, rng, n):
    phases = np.exp(2j * np.pi * rng.random(n))
    return {
        "uniform": rng.uniform(-(3**0.5), 3**0.5, n),
        "laplace": rng.laplace(0, 0.5**0.5, n),
        "circle": phases,
        "spiky": phases * rng.exponential(0.5**0.5, n),
    }[kind]


def mixture(kinds, n=40_000):
    rng = np.random.default_rng(1)
    sources = np.array([draw(kind, rng, n) for kind in kinds])
    mixing = np.linalg.qr(rng.standard_normal((len(kinds), len(kinds)))).Q.astype(sources.dtype)
    return mixing, mixing @ sources


@pytest.mark.parametrize("nonholonomic", [False, True])
@pytest.mark.parametrize(
    "kinds",
    [("uniform",) * 3, ("laplace",) * 2, ("uniform", "laplace"), ("circle", "circle", "spiky")],
)
def test_each_output_finds_its_own_score(kinds, nonholonomic):
    mixing, samples = mixture(kinds)
    start = np.eye(len(kinds), dtype=samples.dtype)
    separator = NaturalGradient(start, SamplingAdaptive(), nonholonomic=nonholonomic)
    separator.process(samples)
    assert crosstalk(mixing) > 0.05
    assert crosstalk(separator.weights @ mixing) < 0.005


def test_a_block_of_one_is_the_textbook_update():
    samples = mixture(("circle",) * 2, 300)[1][:, :50]
    separator = NaturalGradient(np.eye(2, dtype=complex), Constant(1e-3), block=1)
    outputs = separator.process(samples)
    weights = np.eye(2, dtype=complex)
    for x, output in zip(samples.T, outputs.T, strict=True):
        y = weights @ x
        np.testing.assert_allclose(output, y)
        weights = weights + 1e-3 * (np.eye(2) - np.outer(y * abs(y) ** 2, y.conj())) @ weights
    np.testing.assert_allclose(separator.weights, weights)


@given(
    rule=st.sampled_from(list(RULES)),
    step=st.sampled_from([1e-4, 10.0]),
    scale=st.sampled_from([0, 1e-9, 1, 1e6]),
    nonholonomic=st.booleans(),
)
def test_no_step_or_level_makes_it_diverge(rule, step, scale, nonholonomic):
    samples = scale * mixture(("laplace", "uniform"), 2000)[1]
    separator = NaturalGradient(np.eye(2), RULES[rule](step), block=16, nonholonomic=nonholonomic)
    assert np.isfinite(separator.process(samples)).all()
    assert np.abs(separator.weights).max() <= 1001


def test_sala_consults_its_rule_seldom_and_moves_smoothly():
    gradient = np.full((2, 2), 0.01)
    sampled, every = SamplingAdaptive(interval=8), Adaptive()
    steps = np.array([sampled(gradient, 32) for _ in range(80)])
    expected = np.array([every(gradient, 32) for _ in range(80)])
    np.testing.assert_allclose(steps[15::8], expected[7:-8:8], rtol=0.01)
    assert (np.diff(steps[7:]) < 0).all()


def test_adaptive_rules_agree_and_beat_every_constant_rate():
    outcomes = paper.compare(paper.five_signal_case(60_000), range(3), block=32)
    summaries = {name: outcome.summary() for name, outcome in outcomes.items()}
    ala, sala = summaries.pop("ALA"), summaries.pop("SALA")
    assert abs(ala["steady_error_db"] - sala["steady_error_db"]) < 1
    for constant in summaries.values():
        for adaptive in ala, sala:
            assert adaptive["steady_error_db"] < constant["steady_error_db"]
            assert adaptive["convergence_updates"] <= 1.5 * (
                constant["convergence_updates"] or np.inf
            )
