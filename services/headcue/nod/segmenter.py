"""Cutting one head's unbroken motion into gestures."""

from array import array
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.messages.gesture import GestureKind
from headcue.motion.glitches import Sample
from headcue.motion.swings import swings
from headcue.nod.episodes import Episodes
from headcue.nod.kinematics import Kinematics, measure, overlooked, path_deg
from headcue.nod.scorer import AGE_S, CONFIDENCE, TRIGGER, Model
from headcue.nod.velocity import KINDS, Resampler

MAX_AGE_S = 4.0
"""How long before its announcement a gesture may have begun. That much motion is kept."""


@dataclass
class Episode:
    """A gesture. The last two fields are filled in when it is over."""

    kind: GestureKind
    face_id: int
    start_s: float
    detected_s: float
    confidence: float
    first_sample: int
    lead: int = 0
    """Samples before the first in which a slow gesture may have begun."""
    id: int = 0
    end_s: float = 0.0
    kinematics: Kinematics = Kinematics()  # noqa: RUF009 (it is a tuple)

    def fields(self) -> dict[str, Any]:
        """For a message, which takes those that it knows."""
        return vars(self) | self.kinematics._asdict()


class Change(NamedTuple):
    frame: int
    """The number of the frame that brought it about."""
    announced: bool
    """Otherwise it ended."""
    episode: Episode


class Segmenter:
    def __init__(self, face_id: int, first: Sample, model: Model, sensitivity: float) -> None:
        self.face_id = face_id
        self.triggers = [0.0, 0.0]
        self._resampler = Resampler(model.rate_hz, np.array(first))
        self.scorer = model.scorer(sensitivity)
        self._episodes = Episodes(model.rate_hz)
        self._memory = round(MAX_AGE_S * model.rate_hz)
        self._pending: list[Sample] = []
        self._known: list[tuple[int, float]] = []  # the frame and time at which each came
        self._steps_deg = array("d")  # both axes in turn, from sample `_kept_from` on
        self._kept_from = 0
        self._open: dict[int, Episode] = {}
        self._free_from = [0, 0]

    def add(self, frame: int, now_s: float, sample: Sample) -> None:
        """`now_s` is the frame's time, which is later than that of a sample that was held back."""
        self._pending.append(sample)
        self._known.append((frame, now_s))

    def advance(self) -> list[Change]:
        """Work through the samples added since the last call."""
        if not self._pending:
            return []
        pending, known, self._pending, self._known = self._pending, self._known, [], []
        first = self._resampler.count
        steps_deg, rows = self._resampler.push(np.array(pending))
        if not len(rows):
            return []
        self._steps_deg.frombytes(steps_deg[:, :2].tobytes())
        scores = self.scorer.push(steps_deg)
        self.triggers = scores[-1, :, TRIGGER].tolist()
        changes = []
        for index, axis, announced in self._episodes.push(scores, steps_deg).tolist():
            (frame, now_s), sample = known[rows[index]], first + index
            if announced:
                episode = self._begin(axis, sample, now_s, scores[index, axis])
            elif axis in self._open:
                episode = self._end(axis, sample - self._episodes.patience)
            else:
                continue
            changes.append(Change(frame, bool(announced), episode))
        self._forget()
        return changes

    def interrupt(self, frame: int) -> list[Change]:
        """End what is open. Should the poses go on, the same gesture is not announced again."""
        changes = self.advance()
        newest = self._resampler.count - 1
        return changes + [Change(frame, False, self._end(a, newest)) for a in sorted(self._open)]

    def _begin(self, axis: int, sample: int, detected_s: float, scores: Array) -> Episode:
        age = min(round(scores[AGE_S] * self._resampler.rate_hz), self._memory)
        first = max(sample + 1 - max(age, 1), self._free_from[axis])
        start_s = min(self._resampler.time_s(first - 1), detected_s)
        confidence = float(scores[CONFIDENCE])
        episode = Episode(KINDS[axis], self.face_id, start_s, detected_s, confidence, first)
        room = first - max(sample + 1 - self._memory, self._free_from[axis])
        lead = overlooked(self._steps_between(axis, first, sample + 1), self._resampler.rate_hz)
        episode.lead = min(lead, room)
        self._open[axis] = episode
        return episode

    def _end(self, axis: int, last_sample: int) -> Episode:
        episode = self._open.pop(axis)
        steps_deg = self._steps_between(axis, episode.first_sample, last_sample + 1)
        found = swings(path_deg(steps_deg))
        stop = found[-1].stop if found else len(steps_deg)
        self._free_from[axis] = episode.first_sample + stop
        episode.end_s = self._resampler.time_s(episode.first_sample + stop - 1)
        whole_deg = self._steps_between(axis, episode.first_sample - episode.lead, last_sample + 1)
        episode.kinematics = measure(path_deg(whole_deg), axis, self._resampler.rate_hz)
        return episode

    def _steps_between(self, axis: int, first: int, stop: int) -> "array[float]":
        begin, end = first - self._kept_from, stop - self._kept_from
        return self._steps_deg[2 * begin + axis : 2 * end : 2]

    def _forget(self) -> None:
        needed = [episode.first_sample - episode.lead for episode in self._open.values()]
        keep_from = min([self._resampler.count - self._memory, *needed])
        if keep_from > self._kept_from:
            del self._steps_deg[: 2 * (keep_from - self._kept_from)]
            self._kept_from = keep_from
