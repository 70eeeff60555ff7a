"""Matrices that are diagonal for independent sources, and that tell those sources apart.

Three kinds are taken together, since each is blind to some signals: fourth-order cumulants
(Cardoso and Souloumiac's JADE), covariances by frequency and covariances by time. For a mixture
A s each has the form A D A^H with D diagonal, and steady white Gaussian noise adds nothing to any.
All are scaled to about the same sampling error, so the kinds that inform outweigh the rest.
"""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from srcnum_hw.separation.moments import Samples, adjoint, cells, covariance, excerpt, power

_MOST_SAMPLES = 2**14
_MOST_BINS, _MOST_PERIODS = 32, 16
_CELL_SAMPLES = 128
_FAINTEST_LINE = 0.03


def contrast_sets(samples: Samples) -> Iterator[Samples]:
    """Rival sets of Hermitian matrices (many, n, n) from nearly white (n, samples).

    Two non-circular signals on one carrier, such as BPSK, look dependent unless the cumulants allow
    for E[x x^T] at that carrier. Two carriers either side of it look dependent if they do. So
    where there is such a carrier, both sets are offered.
    """
    is_real = not np.iscomplexobj(samples)
    yield _matrices(samples, circular=not is_real)
    if not is_real and (carrier := _carrier(samples[:, :_MOST_SAMPLES])) is not None:
        mixer = np.exp(-2j * np.pi * carrier * np.arange(samples.shape[1])).astype(samples.dtype)
        yield _matrices(samples * mixer, circular=False)


def _carrier(samples: Samples) -> float | None:
    """Half the frequency of the strongest line in the squared samples, if there is one."""
    size = fft.next_fast_len(samples.shape[1])
    squares = samples * samples
    lines = power(fft.fft(squares, size)).sum(axis=0) / samples.shape[1] ** 2
    return float(lines.argmax() / size / 2) if lines.max() > _FAINTEST_LINE else None


def _matrices(samples: Samples, circular: bool) -> Samples:
    n_bins = int(np.clip(samples.shape[1] // _CELL_SAMPLES, 2, _MOST_BINS))
    runs = excerpt(samples, n_bins, _MOST_SAMPLES)
    periods = cells(runs.reshape(len(runs), -1), min(n_bins, _MOST_PERIODS))
    transform = fft.fft if np.iscomplexobj(samples) else fft.dct
    bins = np.ascontiguousarray(transform(runs, norm="ortho").transpose(2, 0, 1))
    by_time = covariance(periods)
    cumulants = _cumulants(periods, by_time, circular)
    kinds = [cumulants, _deviations(by_time), _deviations(covariance(bins))]
    return np.concatenate(kinds, dtype=np.result_type(samples, np.float64))


def _deviations(covariances: Samples) -> Samples:
    return (covariances - covariances.mean(axis=0)) / np.sqrt(len(covariances))


def _cumulants(periods: Samples, covariances: Samples, circular: bool) -> Samples:
    """cum(x_i, x_j*, x_k*, x_l) as matrices over i and j.

    Each period loses its own Gaussian part. Otherwise bursts that start and stop together would
    look dependent, and a burst that is on half the time would look Gaussian.
    """
    n, n_periods = periods.shape[1], len(periods)
    rows, columns = np.triu_indices(n)
    pair = np.zeros((n, n), int)
    pair[rows, columns] = pair[columns, rows] = np.arange(len(rows))
    # Products x_i x_l are symmetric, which halves the work against x_i x_j*.
    fourth = np.mean([covariance(x[rows] * x[columns]) for x in periods], axis=0)
    tensor = fourth[pair[:, :, None, None], pair].transpose(2, 1, 0, 3)
    gaussian = np.einsum("pij,plk->klij", covariances, covariances)
    gaussian = gaussian + gaussian.transpose(3, 1, 2, 0)
    if not circular:
        pseudo = periods @ periods.mT / periods.shape[-1]
        gaussian += np.einsum("pil,pjk->klij", pseudo, pseudo.conj())
    tensor = tensor - gaussian / n_periods
    matrices = tensor[rows, columns] * np.where(rows == columns, 0.35, 0.5)[:, None, None]
    hermitian = matrices + adjoint(matrices)
    if not np.iscomplexobj(periods):
        return hermitian
    return np.concatenate([hermitian, 1j * (matrices - adjoint(matrices))[rows != columns]])
