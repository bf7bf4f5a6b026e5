"""Grid search, three-fold cross-validated on evenly spread angles (Wall et al. 2017, III-B)."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.svm import LinearSVR

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.pose.dlib_engine.svr import ANGLES, PoseSvr
from headcue.training.svr.samples import Samples

FOLDS = 3
GRID = {"C": [0.01, 0.03, 0.09, 0.3, 1.0, 3.0], "epsilon": [1.0, 2.0, 3.5]}
"""epsilon is the error that costs nothing, in degrees. The paper chose C 0.09, and 3 or 3.5."""
BIN_DEG = 5.0
MIN_SAMPLES = 30
MIN_RANGE_DEG = 15.0
"""Of the middle 90% of an angle. From less, the model would learn people instead of poses."""


class Choice(NamedTuple):
    """What the search found for one angle."""

    angle: str
    people: int
    samples: int
    cost: float
    epsilon_deg: float
    error_sd_deg: float
    """On the people left out of each fold."""


def train_svr(samples: Samples) -> tuple[PoseSvr, list[Choice]]:
    if len(samples.people) < MIN_SAMPLES:
        raise UserError(
            f"dlib found a face in only {(len(samples.people) + 1) // 2} pictures. "
            f"Give {MIN_SAMPLES // 2} at the very least, and thousands for a good model."
        )
    weights, biases_deg, choices = zip(*(_train(samples, a) for a in ANGLES), strict=True)
    return PoseSvr(np.array(weights), np.array(biases_deg)), list(choices)


def evenly_spread(angles_deg: Array) -> Array:
    """Indices that leave no 5° bin with more than the mean of the occupied bins."""
    order = np.random.default_rng(0).permutation(len(angles_deg))
    bins = np.round(angles_deg[order] / BIN_DEG)
    occupied = np.unique(bins)
    most = -(-len(bins) // len(occupied))
    return np.concatenate([order[bins == value][:most] for value in occupied])


def _train(samples: Samples, angle: str) -> tuple[Array, float, Choice]:
    angles_deg = samples.angles_deg[:, ANGLES.index(angle)]
    # What the eye line leaves of the roll is small, and grows with the yaw.
    spread_deg = samples.angles_deg[:, 0] if angle == "roll" else angles_deg
    range_deg = np.ptp(np.percentile(spread_deg, (5, 95)))
    if range_deg < MIN_RANGE_DEG:
        raise UserError(f"The {angle} varies by only {range_deg:.0f}°. Add pictures that vary it.")
    kept = evenly_spread(spread_deg)
    features, angles_deg, people = samples.features[kept], angles_deg[kept], samples.people[kept]
    people_count = len(set(people))
    if people_count < FOLDS:
        raise UserError(
            f"Cross-validation needs {FOLDS} people, and the pictures show {people_count}. "
            "Give each person a folder, or start their files' names with a number and _."
        )
    # One scale for all: scaling each feature alone would magnify those that are only noise.
    mean, scale, mean_deg = features.mean(0), np.sqrt(features.var(0).mean()), angles_deg.mean()
    inputs, targets = (features - mean) / scale, angles_deg - mean_deg
    folds = list(GroupKFold(FOLDS).split(inputs, groups=people))
    search = GridSearchCV(
        LinearSVR(random_state=0), GRID, scoring="neg_root_mean_squared_error", cv=folds
    )
    with warnings.catch_warnings():
        # The largest costs may stop short of their optimum. They are judged as they stand.
        warnings.simplefilter("ignore", ConvergenceWarning)
        best = search.fit(inputs, targets).best_estimator_
        errors_deg = cross_val_predict(best, inputs, targets, cv=folds) - targets
    weights = best.coef_ / scale
    choice = Choice(angle, people_count, len(kept), best.C, best.epsilon, float(errors_deg.std()))
    return weights, best.intercept_[0] + mean_deg - weights @ mean, choice
