"""The two cases of Huang and Sun (2018): how fast and how well each step-size rule converges."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from srcnum_hw.errors import InputError
from srcnum_hw.evaluation.separation_scenes import crosstalk, five_signals, standardized
from srcnum_hw.separation.moments import Samples, cells, covariance
from srcnum_hw.separation.natural_gradient import NaturalGradient
from srcnum_hw.separation.sound_file import read_clip
from srcnum_hw.separation.step_rules import Adaptive, Constant, SamplingAdaptive, StepRule
from srcnum_hw.separation.whitening import Subspace
from srcnum_hw.types import Real

CONSTANT_STEPS = (1e-4, 3e-4, 1e-3, 3e-3)
RULES: dict[str, Callable[[], StepRule]] = {
    **{f"CLA {step:g}": partial(Constant, step) for step in CONSTANT_STEPS},
    "ALA": Adaptive,
    "SALA": SamplingAdaptive,
}
CONVERGED_DB = -15.0
_POINT_SAMPLES = 256
# An error counts as converged once it stays under the mark for this many points.
_HELD_POINTS = 16
_SHORTEST_CLIP, _LONGEST_CLIP = 4096, 2**23


@dataclass(frozen=True)
class Case:
    """One of the paper's experiments.

    Attributes:
        draw: Gives one trial's sources (n, samples), each of unit power.
        emphasis: The rules learn from x[t] - emphasis x[t - 1], which has the same mixing. Bass
            notes otherwise look correlated for hundreds of updates, whatever the rule.
    """

    title: str
    draw: Callable[[Generator], Real]
    nonholonomic: bool = False
    emphasis: float = 0.0


@dataclass(frozen=True, eq=False)
class Outcome:
    """One rule over many mixing matrices.

    Attributes:
        updates: (points,), the iteration at which each error was taken.
        errors: (trials, points), the crosstalk in the outputs as a ratio of powers.
        seconds: (trials,), processor time.
    """

    updates: Real
    errors: Real
    seconds: Real

    @property
    def curve_db(self) -> Real:
        """The median error at each point."""
        return 10 * np.log10(np.median(self.errors, axis=0))

    def summary(self) -> dict[str, float | None]:
        """Medians over the trials. Convergence is None if most trials did not get there."""
        under = self.errors < 10 ** (CONVERGED_DB / 10)
        ahead = sliding_window_view(under, min(_HELD_POINTS, under.shape[1] // 2), axis=1)
        reached = ahead.all(axis=-1)
        first = np.median(np.where(reached, self.updates[: reached.shape[1]], np.inf).min(axis=1))
        steady = self.errors[:, self.updates.size // 2 :].mean(axis=1)
        return {
            "convergence_updates": float(first) if np.isfinite(first) else None,
            "steady_error_db": round(float(10 * np.log10(np.median(steady))), 2),
            "time_ms": round(1000 * float(np.median(self.seconds)), 2),
        }


def five_signal_case(n_samples: int) -> Case:
    """Case 1, by the ordinary natural gradient."""
    return Case("Case 1: five sub-Gaussian signals", partial(five_signals, n_samples))


def music_case(paths: Iterable[Path], n_samples: int) -> Case:
    """Case 2, by the nonholonomic form. Each trial takes its own stretch of each clip."""
    clips = {path: np.trim_zeros(read_clip(path, _LONGEST_CLIP)) for path in paths}
    if len(clips) < 2:
        raise InputError("The same clip is named twice. Give two different ones.")
    for path, clip in clips.items():
        if clip.size < _SHORTEST_CLIP or not clip.std() > 0:
            raise InputError(
                f"{path} has under {_SHORTEST_CLIP} samples of sound. Give a longer clip."
            )
    length = min(n_samples, *(clip.size for clip in clips.values()))

    def draw(rng: Generator) -> Real:
        stretches = [
            clip[rng.integers(clip.size - length + 1) :][:length] for clip in clips.values()
        ]
        return standardized(np.array(stretches))

    return Case("Case 2: two sound clips", draw, nonholonomic=True, emphasis=0.95)


def compare(case: Case, seeds: Iterable[int], block: int) -> dict[str, Outcome]:
    """For each seed, mix the sources by a Gaussian matrix, whiten them and run every rule."""
    stride = block * -(-_POINT_SAMPLES // block)
    trials = [_trial(case, np.random.default_rng(seed), block, stride) for seed in seeds]
    errors, seconds = map(np.array, zip(*trials, strict=True))
    updates = stride / block * np.arange(1, errors.shape[-1] + 1)
    return {name: Outcome(updates, errors[:, k], seconds[:, k]) for k, name in enumerate(RULES)}


def _trial(case: Case, rng: Generator, block: int, stride: int) -> tuple[Real, Real]:
    """Errors (rules, points) and times. The rules take turns, so a busy machine slows all alike."""
    sources = case.draw(rng)
    n_sources = len(sources)
    if case.emphasis:
        sources = sources[:, 1:] - case.emphasis * sources[:, :-1]
    mixing: Samples = rng.standard_normal((n_sources, n_sources))
    mixing = Subspace.of(covariance(mixing @ sources), n_sources).whitener @ mixing
    separators = [
        NaturalGradient(np.eye(n_sources), rule(), block=block, nonholonomic=case.nonholonomic)
        for rule in RULES.values()
    ]
    stretches = cells(mixing @ sources, sources.shape[1] // stride)[..., :stride]
    weights = np.zeros((len(RULES), len(stretches), n_sources, n_sources))
    seconds = np.zeros(len(RULES))
    for point, samples in enumerate(stretches):
        for k in rng.permutation(len(RULES)):
            started = time.process_time()
            separators[k].process(samples)
            seconds[k] += time.process_time() - started
            weights[k, point] = separators[k].weights
    return crosstalk(weights @ mixing), seconds
