"""Examples from scenes, by the live classes, and the logistic regressions fitted to them."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from headcue.arrays import Array
from headcue.dialogue.candidates import Candidates, Check
from headcue.dialogue.features import Features
from headcue.dialogue.model import AnswerModel, Regression
from headcue.errors import UserError
from headcue.evaluation.answers import WAIT_S
from headcue.evaluation.recordings import Stretch
from headcue.evaluation.scoring import EARLY_S, LATE_S
from headcue.messages.gesture import GestureKind
from headcue.messages.pose import FACE_COLUMNS, Poses
from headcue.nod.detector import Detector
from headcue.nod.scorer import Model
from headcue.nod.velocity import KINDS
from headcue.training.answers import scenes

SCENES = 14000
ANSWERING_SHARE, LISTENING_SHARE = 0.35, 0.06
"""Of the scenes. The rest are as recorded."""
LEAST_STRETCH_S = 2.0
FOLDS = 4
BANDS = (0.25, 0.5, 0.75, 0.9, 0.97)
RIDGE = 1e-4
_SIGNS = Features(largest=1, size=1, repetition=1, speed=1, off_axis=-1, before=-1)
"""No weight may have another sign, so that a clearer gesture is never a less probable answer."""
_BLANK = dict.fromkeys(FACE_COLUMNS, 0)


class Example(NamedTuple):
    """What one scene teaches."""

    person: str
    answered: bool
    seconds: float
    checks: dict[GestureKind, list[Features]]
    """Of its answer, if it has one. Otherwise of every gesture that is not labelled."""


def fold_of(person: str) -> int:
    return zlib.crc32(person.encode()) % FOLDS


def examples(
    stretches: Sequence[Stretch],
    detector: Model,
    count: int = SCENES,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Iterator[Example]:
    """A person's share of the scenes grows with the square root of their recorded time."""
    usable = [s for s in stretches if _length_s(s) >= LEAST_STRETCH_S]
    if not usable:
        raise UserError(f"No face is in view for {LEAST_STRETCH_S:g} s. Give longer recordings.")
    totals_s: defaultdict[str, float] = defaultdict(float)
    for stretch in usable:
        totals_s[stretch.person] += _length_s(stretch)
    odds = np.array([_length_s(s) / totals_s[s.person] ** 0.5 for s in usable])
    rng = np.random.default_rng(0)
    for index in progress(range(count)):
        stretch, draw = usable[rng.choice(len(usable), p=odds / odds.sum())], rng.random()
        scene, answered = scenes.recorded(rng, stretch), draw < ANSWERING_SHARE
        if answered:
            scene = scenes.answering(rng, scene, KINDS[index % 2])
        elif draw < ANSWERING_SHARE + LISTENING_SHARE:
            scene = scenes.listening(rng, scene, KINDS[index % 2])
        checks = _checks(scene, detector, answered)
        yield Example(stretch.person, answered, float(scene.times_s[-1]), checks)


def fit(examples: Sequence[Example]) -> AnswerModel:
    """One answer weighs as much as one wait with none, which is what the probability means."""
    of_answer, of_other = _weights(examples)
    kinds = {}
    for kind in KINDS:
        rows = [(*features, e.answered) for e in examples for features in e.checks[kind]]
        if len({row[-1] for row in rows}) < 2:
            raise UserError(f"These people make no {kind} that is no answer. Give more recordings.")
        features, answered = np.array(rows)[:, :-1], np.array(rows)[:, -1] > 0
        kinds[kind] = _regression(features, answered, np.where(answered, of_answer, of_other))
    return AnswerModel(kinds=kinds)


def calibration(
    examples: Sequence[Example], models: Mapping[int, AnswerModel]
) -> Iterator[tuple[float, float]]:
    """For each band of `BANDS`, the mean stated probability and the true share of answers.

    `models` has, for each fold, the model that was fitted without it.
    """
    weights = _weights(examples)
    rows = [
        (models[fold_of(e.person)].kinds[kind].probability(f), e.answered, weights[not e.answered])
        for e in examples
        for kind in KINDS
        for f in e.checks[kind]
    ]
    table = np.array(rows)
    bands = np.digitize(table[:, 0], BANDS)
    for band in np.unique(bands):
        own = table[bands == band]
        stated, true = np.average(own[:, :2], axis=0, weights=own[:, 2])
        yield float(stated), float(true)


def _weights(examples: Sequence[Example]) -> tuple[float, float]:
    """Of a check in a scene with an answer, and in one without."""
    waits = sum(e.seconds for e in examples if not e.answered) / WAIT_S
    return 1 / max(sum(e.answered for e in examples), 1), 1 / max(waits, 1)


def _length_s(stretch: Stretch) -> float:
    return float(stretch.samples[-1, 0] - stretch.samples[0, 0])


def _checks(
    scene: scenes.Scene, detector: Model, answered: bool
) -> dict[GestureKind, list[Features]]:
    faces = (
        _BLANK | {"pitch_deg": pitch, "yaw_deg": yaw, "roll_deg": roll}
        for pitch, yaw, roll in scene.angles_deg.tolist()
    )
    frames = (
        Poses.model_validate({"stamp": time_s, "time_s": time_s, "faces": [face]})
        for time_s, face in zip(scene.times_s.tolist(), faces, strict=True)
    )
    candidates = Candidates()
    checks: dict[GestureKind, list[Features]] = {kind: [] for kind in KINDS}
    for message in Detector(detector, 0.5).interleave(frames):
        for step in candidates.add(message):
            if isinstance(step, Check) and step.features:
                gesture = step.gesture
                known = any(
                    kind == gesture.kind
                    and start_s - EARLY_S <= gesture.detected_s <= end_s + LATE_S
                    for kind, start_s, end_s in scene.gestures
                )
                if known == answered:
                    checks[gesture.kind].append(step.features)
    return checks


def _regression(features: Array, answered: Array, weights: Array) -> Regression:
    typical, weights = features[answered].mean(0), weights / weights.sum()
    centred = features - typical

    def loss(parameters: Array) -> tuple[float, Array]:
        slopes, logits = parameters[1:], parameters[0] + centred @ parameters[1:]
        errors = weights * (expit(logits) - answered)
        entropy = weights @ (np.logaddexp(0, logits) - answered * logits)
        gradient = np.append(errors.sum(), errors @ centred + RIDGE * slopes)
        return entropy + RIDGE / 2 * slopes @ slopes, gradient

    bounds = [(None, None), *((0, None) if sign > 0 else (None, 0) for sign in _SIGNS)]
    logit, *slopes = (
        minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(3).tolist()
    )
    return Regression(
        typical=Features(*typical.round(3).tolist()), logit=logit, weights=Features(*slopes)
    )
