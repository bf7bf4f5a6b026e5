"""Head pose: the service, its engines, and `PoseEstimator` for use without the bus."""

from headcue.pose.estimator import PoseEstimator

__all__ = ["PoseEstimator"]
