import numpy as np
import pytest

from headcue.robot.camera_delay import DelayEstimator

DELAYS_S = np.arange(-10, 41) / 100


def measurement(delay_s, sigma_s):
    return ((DELAYS_S - delay_s) / sigma_s) ** 2 / 2


def test_measurements_and_the_prior_combine_as_gaussians():
    estimator = DelayEstimator(DELAYS_S, mean_s=0.1, sigma_s=0.04)
    for _ in range(3):
        estimator.update(measurement(0.18, 0.04))
    found = (estimator.best_s, estimator.mean_s, estimator.sigma_s)
    assert found == pytest.approx((0.16, 0.16, 0.02))


@pytest.mark.parametrize(("memory", "expected_s"), [(1.0, 0.15), (0.8, 0.25)])
def test_forgetting_follows_a_delay_that_changes(memory, expected_s):
    estimator = DelayEstimator(DELAYS_S, mean_s=0, sigma_s=1, memory=memory)
    for delay_s in [0.05] * 30 + [0.25] * 30:
        estimator.update(measurement(delay_s, 0.02))
    assert estimator.best_s == pytest.approx(expected_s)
