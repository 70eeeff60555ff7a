"""Evidence from an island's own samples: whether they follow, copy or mirror a stronger signal."""

import numpy as np

from srcnum_hw.counting.islands import Islands
from srcnum_hw.counting.survey import Survey
from srcnum_hw.types import Complex, Real

_AROUND = np.array([-1, 0, 1])
_RUN = 8
_TINY = 1e-20


def dependence(view: Survey, islands: Islands, vectors: Complex) -> tuple[Real, Real]:
    """How each island's own samples depend on stronger ones, and its envelope."""
    levelled, rows = view.levelled, np.arange(len(islands))
    bins = (islands.peak[:, None] + _AROUND) % levelled.n_bins
    mirror = -islands.peak % levelled.n_bins
    samples = levelled.bins.kept[np.column_stack([bins, mirror])]
    beams = vectors.conj().mT[:, None] @ levelled.whitener[bins]
    outputs = beams.astype(np.complex64) @ samples[:, :3]
    powers = outputs.real**2 + outputs.imag**2
    own, own_power = outputs[rows, 1, islands.level], powers[rows, :, islands.level]
    stronger = (np.arange(levelled.n_channels) < islands.level[:, None]).astype(np.float32)
    stronger_power = (stronger[:, None, None] @ powers)[:, :, 0]
    energy = own_power[:, 1].sum(axis=-1) + _TINY

    # Skew and echoes leak the slope of a stronger signal, which its neighbouring bins predict.
    slopes = np.abs(np.vecdot(outputs[:, ::2], own[:, None, None])) ** 2
    slopes /= powers[:, ::2].sum(axis=-1) + _TINY
    # An IQ image is the conjugate of what the mirror bin holds.
    images = np.abs(np.vecdot(samples[:, 3], own.conj()[:, None])) ** 2
    images /= np.vecdot(samples[:, 3], samples[:, 3]).real + _TINY
    # Drifting phases and moving echoes copy a stronger signal, for a moment at a time.
    cross = _run_sums(outputs * outputs[rows, :, islands.level, None].conj())
    run_powers = _run_sums(powers) + _TINY
    copied = (np.abs(cross) ** 2 / run_powers).sum(axis=-1) * stronger
    # Bursts that take turns do so too, but with one phase or its opposite, and with pauses.
    closest = cross[rows, copied.argmax(axis=1)]
    steadiness = np.abs(np.vecdot(closest.conj(), closest)) / (
        np.vecdot(closest, closest).real + _TINY
    )
    together = run_powers[rows, islands.level] + (stronger[:, None] @ run_powers)[:, 0]
    envelope = own_power.sum(axis=1)
    copied /= envelope.sum(axis=1, keepdims=True) + _TINY
    standard = _standardised(envelope)
    columns = [
        np.sqrt((slopes.sum(axis=1) * stronger).sum(axis=1) / energy),
        np.sqrt(images.max(axis=1) / energy),
        copied.sum(axis=1),
        copied.max(axis=1),
        steadiness,
        np.log(together / together.mean(axis=1, keepdims=True) + 1e-3).mean(axis=1),
        # Phase noise and compression come and go with the signal that drives them.
        np.vecdot(_standardised(own_power), _standardised(stronger_power)).mean(axis=1),
        np.vecdot(standard, _standardised(stronger_power.sum(axis=1))),
        np.log(envelope.std(axis=1) / (envelope.mean(axis=1) + _TINY) + 0.02),
        np.vecdot(standard[:, 2:], standard[:, :-2]),
        np.log(
            stronger_power.std(axis=2)[:, 1] / (stronger_power[:, 1].mean(axis=1) + _TINY) + 0.1
        ),
    ]
    return np.column_stack(columns), standard


def _run_sums(values: Complex | Real) -> Real:
    """Sums of (islands, bins, M, segments) over the bins and over short runs of segments."""
    starts = np.arange(0, values.shape[-1] - _RUN // 2, _RUN)
    return np.add.reduceat(values.sum(axis=1), starts, axis=-1)


def _standardised(series: Real) -> Real:
    """Zero mean and unit length, so that a dot product is a correlation."""
    centred = series - series.mean(axis=-1, keepdims=True)
    return centred / (np.sqrt(np.vecdot(centred, centred))[..., None] + _TINY)
