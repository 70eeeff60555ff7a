import numpy as np
import pytest

from srcnum_hw.calibration.model import Calibration
from srcnum_hw.calibration.noise import NoiseSurvey
from srcnum_hw.calibration.reference import UnusableReferenceError
from srcnum_hw.calibration.spectra import coherence, powers
from srcnum_hw.simulation.receiver import Impairments
from srcnum_hw.simulation.scene import Emitter, make_scene
from srcnum_hw.simulation.simulator import simulate


def hear(*emitters, n_channels=2, **flaws):
    impairments = Impairments(**{"dc_db": None, "noise_db": 4} | flaws)
    return simulate(make_scene(*emitters, n_channels=n_channels, impairments=impairments), 2**18)


def stored(noise):
    return Calibration(*np.zeros((3, noise.shape[1])), noise=noise)


@pytest.mark.parametrize("n_channels", [2, 5])
def test_plain_noise_is_measured_at_its_own_scale(n_channels):
    iq = hear(n_channels=n_channels)
    survey = NoiseSurvey(iq)
    assert survey.coherent == []
    assert survey.covariance().mean(axis=0) == pytest.approx(np.cov(iq), abs=0.01 * float(iq.var()))


@pytest.mark.parametrize("snr_db", [-3, 25])
def test_a_transmitter_is_kept_out_unless_it_is_vouched_for(snr_db):
    survey = NoiseSurvey(hear(Emitter("qpsk", 480e3, 200e3, snr_db, 50), image_db=None))
    (signal,) = survey.coherent
    assert signal.edges == pytest.approx((0.15, 0.25), abs=0.025)

    def level(noise):
        return powers(stored(noise).noise_covariance(np.array([0.2, 0.21]))).mean()

    clean = level(NoiseSurvey(hear()).covariance())
    assert level(survey.covariance()) == pytest.approx(clean, rel=0.1)
    assert level(survey.covariance([signal])) > 1.3 * clean


def test_coherence_over_the_whole_span_needs_vouching_too():
    survey = NoiseSurvey(hear(Emitter("noise", 0, 2.9e6, -3)))
    assert [signal.fills_span for signal in survey.coherent] == [True]
    assert not survey.covariance()[:, 0, 1].any()
    own = coherence(survey.covariance(survey.coherent).mean(axis=0))
    assert abs(own[0, 1]) > 0.1


@pytest.mark.parametrize("bandwidth_hz", [2.3e6, 2.9e6])
def test_a_signal_that_hides_the_noise_is_refused(bandwidth_hz):
    survey = NoiseSurvey(hear(Emitter("noise", 0, bandwidth_hz, 12)))
    with pytest.raises(UnusableReferenceError, match="whole span"):
        survey.covariance()


@pytest.mark.parametrize("n_bins", [1, 8, 64, 256, 1024])
def test_a_spur_keeps_its_power_on_any_grid(n_bins):
    noise = np.tile(np.eye(2) + 0j, (256, 1, 1))
    noise[77] *= 257
    seen = stored(noise).noise_covariance(np.fft.fftfreq(n_bins))
    assert powers(seen).mean() == pytest.approx(2, rel=0.1)
