"""Gestures in a file, judged by what follows them as well as by what came before.

The live network is run forwards and backwards. The peaks of its smoothed scores are the gestures.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array, kernel
from headcue.config.settings import Settings
from headcue.messages.gesture import GestureEnded
from headcue.messages.pose import Poses
from headcue.motion.glitches import Sample
from headcue.motion.swings import swings
from headcue.nod import storage
from headcue.nod.episodes import TILT_RATIO
from headcue.nod.kinematics import measure, overlooked, path_deg
from headcue.nod.learned import Ensemble
from headcue.nod.scorer import AGE_S, CONFIDENCE, HOLD, TRIGGER, Model
from headcue.nod.segmenter import Episode, Segmenter
from headcue.nod.velocity import KINDS, Resampler
from headcue.offline.people import Tracks

GAIN = 1.5
"""A second forward pass sees the motion mirrored and this much larger, for the smallest nods."""
LAG_S = 0.2
"""The network scores a movement about this long after it, in the direction that it runs."""
SMOOTHING_S = 0.24
"""The SD of the Gaussian. Longer merges neighbours, shorter splits a gesture."""
THRESHOLD = 0.41
"""Of the smoothed trigger. Live it is 1, which one pass need reach for one sample only."""
VALLEY_SHARE = 0.7
"""Two peaks are two gestures if the score between them falls under this share of the lower."""
EDGE_SHARE, CORE_SHARE = 0.6, 0.8
"""Of a peak's score. Ages are read above the first, and the gesture lasts above the second."""
SURE_HOLD = 0.85
"""One pass prolongs a gesture by itself while its hold is above this."""
WINDOW_S, CONTEXT_S = 600.0, 20.0
"""Motion is worked on this much at a time, which bounds memory, with this much to either side."""


class _Span(NamedTuple):
    score: float
    axis: int
    first: int
    clearest: int
    stop: int
    confidence: float


class Reviewer:
    """Follows one head's unbroken motion, and gives its gestures when that ends."""

    def __init__(self, face_id: int, first: Sample, model: Model, sensitivity: float) -> None:
        self._face_id, self._model, self._sensitivity = face_id, model, sensitivity
        # DTW's scores are isolated matches, which cannot be smoothed, so it decides as when live.
        causal = not isinstance(model, Ensemble)
        self._live = Segmenter(face_id, first, model, sensitivity) if causal else None
        self._resampler = Resampler(model.rate_hz, np.array(first))
        self._pending: list[Sample] = []
        self._due_s = first[0] + WINDOW_S
        self._steps_deg = np.empty((0, 3))
        self._done = 0
        """The gestures in this many of `_steps_deg` have been found."""
        self._found: list[Episode] = []

    def add(self, sample: Sample) -> None:
        self._pending.append(sample)
        if sample[0] > self._due_s:
            self._due_s = sample[0] + WINDOW_S
            self._advance(last=False)

    def close(self) -> list[Episode]:
        self._advance(last=True)
        return sorted(self._found, key=lambda episode: episode.start_s)

    def _advance(self, last: bool) -> None:
        pending, self._pending = self._pending, []
        if self._live:
            for sample in pending:
                self._live.add(0, sample[0], sample)
            changes = self._live.interrupt(0) if last else self._live.advance()
            self._found += [change.episode for change in changes if not change.announced]
            return
        if pending:
            new_deg = self._resampler.push(np.array(pending))[0]
            self._steps_deg = np.concatenate([self._steps_deg, new_deg])
        if not len(self._steps_deg):
            return
        spans = _spans(self._steps_deg, self._model, self._sensitivity)
        spans = [span for span in spans if span.clearest >= self._done]
        context = round(CONTEXT_S * self._model.rate_hz)
        until = len(self._steps_deg) - (0 if last else context)
        until = min([until, *(span.first for span in spans if span.stop > until)])
        self._found += [self._episode(span) for span in spans if span.stop <= until]
        self._done = min(max(until, 0), context)
        self._steps_deg = self._steps_deg[max(until - context, 0) :]

    def _episode(self, span: _Span) -> Episode:
        before = self._resampler.count - len(self._steps_deg)
        angles_deg = path_deg(self._steps_deg[span.first : span.stop, span.axis].tolist())
        start, stop = _moving(angles_deg)
        clearest = min(max(span.clearest + 1 - span.first, start), stop)
        start_s, detected_s, end_s = (
            self._resampler.time_s(before + span.first + at - 1) for at in (start, clearest, stop)
        )
        kinematics = measure(angles_deg, span.axis, self._model.rate_hz)
        return Episode(
            KINDS[span.axis], self._face_id, start_s, detected_s, span.confidence,
            first_sample=before + span.first, end_s=end_s, kinematics=kinematics,
        )  # fmt: skip


def review_gestures(
    frames: Iterable[Poses], settings: Settings, tracks: Tracks
) -> list[GestureEnded]:
    """Everybody's gestures, numbered by their start. Fills in `tracks`."""
    model = storage.load(settings.nod)
    reviewers: dict[int, Reviewer] = {}
    found: list[Episode] = []
    for poses in frames:
        for face_id, sample in tracks.add(poses):
            if sample is None:
                found += reviewers.pop(face_id).close()
            elif face_id in reviewers:
                reviewers[face_id].add(sample)
            else:
                reviewers[face_id] = Reviewer(face_id, sample, model, settings.nod.sensitivity)
    for reviewer in reviewers.values():
        found += reviewer.close()
    found.sort(key=lambda episode: (episode.start_s, episode.face_id))
    return [
        GestureEnded(**episode.fields() | {"id": number, "stamp": episode.detected_s})
        for number, episode in enumerate(found, start=1)
    ]


def _spans(steps_deg: Array, model: Model, sensitivity: float) -> list[_Span]:
    """No two overlap: a large shake also bobs the head, and a nod sways it."""
    forward, enlarged, backward = (
        model.scorer(sensitivity).push(np.ascontiguousarray(seen_deg))
        for seen_deg in (steps_deg, -GAIN * steps_deg, steps_deg[::-1])
    )
    backward, rate_hz = backward[::-1], model.rate_hz
    samples, lag = np.arange(len(steps_deg)), round(LAG_S * rate_hz)
    later, earlier = (np.clip(samples + shift, 0, samples[-1]) for shift in (lag, -lag))
    candidates = []
    for axis in range(len(KINDS)):
        ahead, behind = forward[:, axis], backward[:, axis]
        triggers = ahead[later, TRIGGER], enlarged[later, axis, TRIGGER], behind[earlier, TRIGGER]
        # The mean of roots favours what all passes agree on.
        score = _smoothed(np.sqrt(triggers).mean(0), SMOOTHING_S * rate_hz) ** 2
        for low, peak, high in _hills(score):
            first, stop = _extent(score[low:high], ahead[low:high], behind[low:high], rate_hz)
            margin = overlooked(steps_deg[low + first : low + stop, axis].tolist(), rate_hz)
            first, stop = max(first - margin, 0), min(stop + margin, high - low)
            confidence = max(scores[low:high, CONFIDENCE].max() for scores in (ahead, behind))
            travel_deg = abs(steps_deg[low + first : low + stop]).sum(0)
            if travel_deg[2] < TILT_RATIO * travel_deg[axis]:
                span = _Span(score[peak], axis, low + first, peak, low + stop, float(confidence))
                candidates.append(span)
    taken, spans = np.zeros(len(samples), bool), []
    for span in sorted(candidates, reverse=True):
        if not taken[span.clearest]:
            first, stop = _run_around(~taken[span.first : span.stop], span.clearest - span.first)
            spans.append(span._replace(first=span.first + first, stop=span.first + stop))
            taken[spans[-1].first : spans[-1].stop] = True
    return spans


def _smoothed(values: Array, sd: float) -> Array:
    size = 2 * round(4 * sd) + 1
    return cv2.GaussianBlur(values[None], (size, 1), sd, borderType=cv2.BORDER_REPLICATE).ravel()


def _hills(score: Array) -> Iterator[tuple[int, int, int]]:
    """Each peak, between the lowest points that part it from its neighbours."""
    peaks = _peaks(score, THRESHOLD, VALLEY_SHARE).tolist()
    valleys = [left + int(score[left:right].argmin()) for left, right in pairwise(peaks)]
    return zip([0, *valleys], peaks, [*valleys, len(score)], strict=False)


@kernel
def _peaks(score: Array, threshold: float, valley_share: float) -> Array:
    peaks, count, lowest = np.empty(len(score), np.int64), 0, 0.0
    for sample in range(len(score)):
        height = score[sample]
        lowest = min(lowest, height)
        if height < threshold:
            continue
        if count == 0 or lowest < valley_share * min(height, score[peaks[count - 1]]):
            count += 1
        elif height <= score[peaks[count - 1]]:
            continue
        peaks[count - 1], lowest = sample, height
    return peaks[:count]


def _extent(score: Array, ahead: Array, behind: Array, rate_hz: float) -> tuple[int, int]:
    """Where the gesture on one hill starts and stops.

    Each pass says how long ago it began, which for the backward pass is its end. That is averaged
    with the time for which the two passes hold it.
    """
    peak = int(score.argmax())
    first, stop = _run_around(score > EDGE_SHARE * score[peak], peak)
    aged = (
        first + _start(ahead[first:stop], rate_hz),
        stop - _start(behind[first:stop][::-1], rate_hz),
    )
    holding = _smoothed(ahead[:, HOLD] + behind[:, HOLD], 2) > 1
    held = _run_around(holding | (score > CORE_SHARE * score[peak]), peak)
    first, stop = (round((one + other) / 2) for one, other in zip(aged, held, strict=True))
    # A slow gesture is recognised late, so at each end only the pass that arrives there holds it.
    first -= _held_for(behind[: max(first, 0), HOLD][::-1])
    stop += _held_for(ahead[max(stop, 0) :, HOLD])
    return min(max(first, 0), peak), min(max(stop, peak + 1), len(score))


def _moving(angles_deg: list[float]) -> tuple[int, int]:
    """Without the rest at either end. A swing's slowest sample counts as rest, and is put back."""
    found, last = swings(angles_deg), len(angles_deg) - 1
    return (max(found[0].start - 1, 0), min(found[-1].stop + 1, last)) if found else (0, last)


def _held_for(holds: Array) -> int:
    return int(np.argmin(np.append(holds > SURE_HOLD, False)))


def _start(scores: Array, rate_hz: float) -> float:
    """By the ages at the first samples that are confident. Later ones have lost count."""
    confidence = scores[:, CONFIDENCE] + 1e-9
    starts = np.arange(1, len(scores) + 1) - rate_hz * scores[:, AGE_S]
    return float(np.average(starts, weights=confidence * np.exp(-confidence.cumsum() / 2)))


def _run_around(mask: Array, index: int) -> tuple[int, int]:
    """The start and stop of the run of true values that holds this index."""
    gaps = np.r_[-1, np.flatnonzero(~mask), len(mask)]
    after = int(gaps.searchsorted(index))
    return int(gaps[after - 1]) + 1, int(gaps[after])
