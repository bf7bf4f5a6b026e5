"""Following each announced gesture through the poses, for as long as it may become an answer."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from headcue.dialogue.features import Features, measure, onset_s, speed_before
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import Poses
from headcue.motion.glitches import Sample
from headcue.motion.trajectories import Trajectories

FIRST_CHECK_S = 0.85
"""A gesture is first measured this long after its start. Sooner, a talker's beat has not yet shown
that the head moves on in other ways."""
CHECK_S = 0.095
"""Between further measurements: three frames at 30 Hz. Less answers sooner, for more CPU."""
MAX_FOLLOW_S = 3.0
"""A gesture is followed for at most this long after its announcement."""
SMOOTHING_S = 0.05
"""The time constant of the low-pass filter that takes a pose engine's jitter out of the speeds."""
HISTORY_S = 12.0
"""Motion is kept for the context, a slow gesture, and a detector that announces late."""
MAX_OPEN = 256
"""Announcements beyond this many at once close the oldest."""


class Check(NamedTuple):
    gesture: Gesture
    time_s: float
    features: Features | None


class Closed(NamedTuple):
    gesture: Gesture
    time_s: float
    seen: bool = True
    """False if the poses hold nothing of that face at that time."""


@dataclass
class _Candidate:
    gesture: Gesture
    samples: list[Sample]
    """The face's trajectory, which goes on growing."""
    before: float
    due_s: float
    checked: bool = False
    ended: bool = False

    @property
    def over(self) -> bool:
        return self.checked and (self.ended or self.due_s > self.gesture.detected_s + MAX_FOLLOW_S)

    def checks(self) -> Iterator[Check]:
        """Those that are due. They depend on the poses' times, and not on when messages came."""
        while self.due_s <= self.samples[-1][0] and not self.over:
            yield self._check(bisect_left(self.samples, (self.due_s,)))

    def close(self) -> Iterator[Check | Closed]:
        if not self.checked:  # the poses broke off
            yield self._check(len(self.samples) - 1)
        yield Closed(self.gesture, self.samples[-1][0])

    def _check(self, newest: int) -> Check:
        samples, gesture = self.samples, self.gesture
        first = min(bisect_left(samples, (onset_s(gesture),)), newest)
        time_s = samples[newest][0]
        # A time in nanoseconds is so large that adding `CHECK_S` does not change it.
        self.checked, self.due_s = True, math.nextafter(time_s + CHECK_S, math.inf)
        features = measure(samples[first : newest + 1], gesture.kind, self.before)
        return Check(gesture, time_s, features if all(map(math.isfinite, features or ())) else None)


class Candidates:
    """Every announcement gets its checks, and is then closed exactly once."""

    def __init__(self, trajectories: Trajectories | None = None) -> None:
        self._trajectories = trajectories or Trajectories()
        self._samples: dict[int, list[Sample]] = {}
        self._open: dict[tuple[str, int | str], _Candidate] = {}

    def add(self, message: Poses | Gesture) -> list[Check | Closed]:
        if isinstance(message, Poses):
            return self._add_poses(message)
        return self._add_gesture(message)

    def _add_poses(self, poses: Poses) -> list[Check | Closed]:
        for face_id, sample in self._trajectories.add(poses):
            if sample is None:
                del self._samples[face_id]
            elif samples := self._samples.get(face_id):
                samples.append(_smoothed(samples[-1], sample))
                if sample[0] - samples[0][0] > 2 * HISTORY_S:
                    del samples[: bisect_left(samples, (sample[0] - HISTORY_S,))]
            else:
                self._samples[face_id] = [sample]
        return self._advance() if self._open else []

    def _add_gesture(self, gesture: Gesture) -> list[Check | Closed]:
        if known := self._open.get(gesture.key):
            known.ended |= isinstance(gesture, GestureEnded)
        elif not isinstance(gesture, GestureEnded):
            samples = self._samples.get(gesture.face_id)
            due_s = max(gesture.detected_s, gesture.start_s + FIRST_CHECK_S)
            if not samples or not (
                samples[0][0] - MAX_FOLLOW_S <= gesture.detected_s
                and samples[0][0] <= due_s <= samples[-1][0] + MAX_FOLLOW_S
            ):
                return [Closed(gesture, gesture.detected_s, seen=False)]
            before = speed_before(samples, gesture)
            self._open[gesture.key] = _Candidate(gesture, samples, before, due_s)
        return self._advance()

    def close(self) -> list[Check | Closed]:
        """The poses have stopped."""
        closed, self._open = self._open.values(), {}
        return [step for candidate in closed for step in candidate.close()]

    def _advance(self) -> list[Check | Closed]:
        steps: list[Check | Closed] = []
        for key, candidate in list(self._open.items()):
            steps += candidate.checks()
            broken = candidate.samples is not self._samples.get(candidate.gesture.face_id)
            if candidate.over or broken or len(self._open) > MAX_OPEN:
                steps += self._open.pop(key).close()
        return steps


def _smoothed(last: Sample, sample: Sample) -> Sample:
    (last_s, a, b, c), (time_s, x, y, z) = last, sample
    kept = math.exp((last_s - time_s) / SMOOTHING_S)
    return time_s, x + kept * (a - x), y + kept * (b - y), z + kept * (c - z)
