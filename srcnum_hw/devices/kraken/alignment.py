"""Aligns and calibrates the tuners on USB against the built-in noise source."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from srcnum_hw.calibration.measure import MAX_DELAY_SAMPLES, measure, whole_lags
from srcnum_hw.calibration.model import Calibration, shift
from srcnum_hw.calibration.reference import UnusableReferenceError
from srcnum_hw.devices.kraken.slips import LOOK_SAMPLES, Look
from srcnum_hw.devices.kraken.streams import Streams
from srcnum_hw.devices.kraken.tuners import POWER_ADVICE, Tuners
from srcnum_hw.devices.kraken.tuning import nearest_gain_db
from srcnum_hw.errors import DeviceError
from srcnum_hw.sample_format import RTL_BYTES
from srcnum_hw.types import Complex, Integers

SETTLE_S = 0.25

_log = logging.getLogger(__name__)
_SAMPLES = 2 * MAX_DELAY_SAMPLES
_ATTEMPTS, _REPEATS = 12, 4
_GAIN_STEP_DB = 6.0
_FAINT_RMS, _LOUD_RMS = 0.2, 0.45


@dataclass(frozen=True, eq=False)
class Alignment:
    """What the noise source showed.

    Attributes:
        lags: The whole samples that were shifted out of each stream.
        calibration: The errors that are left. None if the source was too poor to show them.
        gain_db: The gain at which it was measured.
        look: How the aligned noise source looks.
    """

    lags: Integers
    calibration: Calibration | None
    gain_db: float
    look: Look


def align(tuners: Tuners, streams: Streams, gain_db: float) -> Alignment:
    """Shift the streams into step. On return they carry the antennas again, at `gain_db`."""
    alignment = _measure_noise(tuners, streams, gain_db)
    streams.shift(alignment.lags - alignment.lags.min())
    switch_noise_off(tuners, streams, alignment.look)
    if alignment.gain_db != gain_db:
        tuners.set_gain(gain_db)
        streams.settle(SETTLE_S)
    return alignment


def switch_noise_off(tuners: Tuners, streams: Streams, noise: Look) -> None:
    """Return once the samples show the source gone. The library reports no failed GPIO write."""
    for _ in range(_ATTEMPTS):
        tuners.set_noise(False)
        streams.settle(SETTLE_S)
        if not next_look(streams).resembles(noise):
            return
    raise DeviceError("The KrakenSDR's noise source does not switch off. Cycle its power.")


def next_look(streams: Streams) -> Look:
    """Take enough samples for a `Look`."""
    return Look(RTL_BYTES.decode(streams.take(LOOK_SAMPLES)))


def _measure_noise(tuners: Tuners, streams: Streams, gain_db: float) -> Alignment:
    """Measure at the working gain, since phase depends on it, or else as near to it as works."""
    found, n_repeats = None, 0
    for attempt in range(_ATTEMPTS):
        tuners.set_noise(True)
        streams.settle(SETTLE_S)
        iq = RTL_BYTES.decode(streams.take(_SAMPLES))
        rms = float(iq[:, -LOOK_SAMPLES:].std(axis=1).max())
        if (rms <= _LOUD_RMS or gain_db == 0) and (seen := _examine(iq, gain_db)):
            found = seen
            if found.calibration is not None:
                return found
        # The source may only be late, so the gain is not raised at once.
        step = -1 if rms > _LOUD_RMS else int(rms < _FAINT_RMS and attempt > 0)
        if (new_db := nearest_gain_db(gain_db + step * _GAIN_STEP_DB)) != gain_db:
            tuners.set_gain(gain_db := new_db)
        elif (n_repeats := n_repeats + 1) == _REPEATS:
            break
    if found is None:
        raise DeviceError(
            f"The KrakenSDR's noise source does not reach every tuner. {POWER_ADVICE} "
            "On a KerberosSDR, unplug the antennas."
        )
    return replace(found, gain_db=gain_db)


def _examine(iq: Complex, gain_db: float) -> Alignment | None:
    """None unless the noise source is in every channel from the first sample to the last."""
    lags = whole_lags(iq)
    iq = shift(iq, lags)
    if iq.shape[1] < LOOK_SAMPLES:
        return None
    look = Look(iq[:, -LOOK_SAMPLES:])
    if not look.is_broadband() or not Look(iq[:, :LOOK_SAMPLES]).resembles(look):
        return None
    try:
        calibration = measure(iq)
    except UnusableReferenceError as error:
        _log.debug("At a gain of %g dB: %s", gain_db, error)
        return Alignment(lags, None, gain_db, look)
    whole = calibration.whole_delays
    fractions = np.clip(calibration.delay_samples - whole, -0.4999, 0.4999)
    calibration = replace(calibration, delay_samples=fractions, reference="noise source")
    return Alignment(lags + whole, calibration, gain_db, look)
