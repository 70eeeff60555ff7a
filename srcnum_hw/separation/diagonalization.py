"""Joint diagonalization by Jacobi rotations (Cardoso and Souloumiac, 1996)."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from srcnum_hw.separation.moments import Samples, adjoint, power
from srcnum_hw.types import Integers, Real

_MOST_SWEEPS = 20
_SETTLED_RAD = 5e-3
# Chance alone makes a pair's best axis this much stronger than its next; more with few matrices.
_CHANCE_RATIO, _FEW_MATRICES = 4.0, 25


def best_rotation(sets: Iterable[Samples]) -> tuple[Samples, Real]:
    """The unitary that diagonalizes whichever set it suits best, and its `confusion`."""
    trials = []
    for matrices in sets:
        unitary = diagonalize(matrices)
        rotated = adjoint(unitary) @ matrices @ unitary
        sizes = power(rotated).sum(axis=0)
        trials.append((sizes.sum() - sizes.trace(), unitary, rotated))
    _, unitary, rotated = min(trials, key=lambda trial: trial[0])
    return unitary, confusion(rotated)


def diagonalize(matrices: Samples) -> Samples:
    """The unitary U that brings U^H M U nearest to diagonal for every Hermitian M (many, n, n)."""
    n = matrices.shape[-1]
    # With the many matrices on the last axis, a rotation of them all is two plain products.
    stack = np.ascontiguousarray(matrices.transpose(1, 2, 0))
    unitary = np.eye(n, dtype=matrices.dtype)
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for first, second in _rounds(n):
            axis = _pair_axes(stack, first, second)[1][..., -1]
            axis = axis * np.copysign(1, axis[:, :1])
            cosine = np.sqrt((1 + axis[:, 0]) / 2)
            tilt = axis[:, 1] - 1j * axis[:, 2] if np.iscomplexobj(stack) else axis[:, 1]
            sine = tilt / (2 * cosine)
            rotation = np.eye(n, dtype=stack.dtype)
            rotation[first, first] = rotation[second, second] = cosine
            rotation[second, first], rotation[first, second] = sine, -sine.conj()
            stack = rotation.T @ (adjoint(rotation) @ stack.reshape(n, -1)).reshape(stack.shape)
            unitary = unitary @ rotation
            largest = max(largest, np.abs(sine).max())
        if largest < _SETTLED_RAD:
            break
    return unitary


def confusion(matrices: Samples) -> Real:
    """The power (n, n) that each output may hold of each other, judged by what is left over.

    It is 1 for two outputs that the matrices tell apart no better than chance would.
    """
    n = matrices.shape[-1]
    first, second = np.triu_indices(n, 1)
    strengths = _pair_axes(matrices.transpose(1, 2, 0), first, second)[0]
    ratio = np.maximum(strengths[:, -2], 0) / (strengths[:, -1] + 1e-30)
    result = np.zeros((n, n))
    chance = _CHANCE_RATIO * max(1, _FEW_MATRICES / len(matrices))
    result[first, second] = np.where(ratio * chance < 1, ratio / len(matrices), 1)
    return result + result.T


def _pair_axes(stack: Samples, first: Integers, second: Integers) -> tuple[Real, Real]:
    """Principal axes, weakest first, of each pair's 2 x 2 blocks as points in space."""
    cross = 2 * stack[first, second]
    parts = [(stack[first, first] - stack[second, second]).real, cross.real]
    points = np.stack([*parts, cross.imag] if np.iscomplexobj(stack) else parts, axis=1)
    return np.linalg.eigh(points @ points.mT)


@cache
def _rounds(n: int) -> list[tuple[Integers, Integers]]:
    """Every pair once, in rounds of disjoint pairs that can be rotated together."""
    first, second = np.triu_indices(n, 1)
    turn = (first + second) % n
    return [(first[turn == k], second[turn == k]) for k in np.unique(turn)]
