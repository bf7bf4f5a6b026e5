"""What the two detectors have in common."""

from typing import Protocol

from headcue.arrays import Array

TRIGGER, HOLD, AGE_S, CONFIDENCE = range(4)
"""The last axis of an array of scores, whose shape is (samples, kinds, 4).

A gesture is announced when its trigger reaches 1, and lasts while its hold is 0.5 or more.
Its age is how long ago it began, and its confidence runs from 0 to 1.
"""


class Scorer(Protocol):
    """Follows one head. How the samples are split between calls makes no difference."""

    def push(self, steps_deg: Array) -> Array:
        """Scores for steps from a `Resampler`, of which the first two columns count."""

    def tune(self, sensitivity: float) -> None:
        """Go on with another sensitivity."""


class Model(Protocol):
    @property
    def rate_hz(self) -> float: ...

    def scorer(self, sensitivity: float) -> Scorer: ...
