"""Short scenes: real people who are not answering, and simulated answers laid on them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from headcue.arrays import Array
from headcue.dialogue.features import LEAST_SWINGS
from headcue.evaluation.recordings import Stretch
from headcue.messages.gesture import GestureKind
from headcue.nod.velocity import KINDS
from headcue.training.gestures.clips import log_uniform, resampled

SCENE_S = 8.0
SIZE_FACTOR, TEMPO_FACTOR = 1.5, 1.25
"""Scenes are up to this much larger, smaller, quicker or slower than they were recorded."""

SWING_DEG = {"nod": (12.0, 5.0), "shake": (18.0, 6.0)}
"""An answer's largest swing: the median, and the least. This is what "clear" means."""
SWING_SPREAD = 0.55
"""The SD of its logarithm."""
FEEDBACK_DEG = {"nod": (1.5, 3.5), "shake": (2.5, 5.0)}
"""A gesture this small is a listener's feedback, however clean it is."""
SINGLE_SHARE = 0.35
"""Of answers, those with the fewest swings that make the gesture."""
REPEAT_SHARE = 0.25
"""Of answers, those that closely follow another, as in a run of questions."""
CALM = (0.05, 0.8)
"""Someone who answers moves from this little to this much of what the recorded person did."""


class Scene(NamedTuple):
    times_s: Array
    angles_deg: Array
    """(n, 3) about the axes of nodding, shaking and tilting."""
    gestures: list[tuple[GestureKind, float, float]]
    """The kind, start and end of each known gesture in it."""


def recorded(rng: Generator, stretch: Stretch) -> Scene:
    """A random part, at another size, tempo and frame rate, and perhaps mirrored."""
    times_s, angles_deg = stretch.samples[:, 0], stretch.samples[:, 1:]
    tempo = log_uniform(rng, 1 / TEMPO_FACTOR, TEMPO_FACTOR)
    length_s = min(SCENE_S * tempo, times_s[-1] - times_s[0])
    from_s = times_s[0] + rng.random() * (times_s[-1] - times_s[0] - length_s)
    frames_s = np.arange(0, length_s / tempo, 1 / rng.choice([15, 25, 30]))
    seen_deg = resampled(from_s + frames_s * tempo, times_s, angles_deg)
    mirror = rng.choice([-1, 1])
    scale = np.array([1, mirror, mirror]) * log_uniform(rng, 1 / SIZE_FACTOR, SIZE_FACTOR)
    gestures = [
        (x.kind, (x.start_s - from_s) / tempo, (x.end_s - from_s) / tempo)
        for x in stretch.labels
        if x.kind in KINDS and from_s - 1 < x.end_s and x.start_s < from_s + length_s
    ]
    return Scene(frames_s, (seen_deg - seen_deg.mean(0)) * scale, gestures)


def answering(rng: Generator, background: Scene, kind: GestureKind) -> Scene:
    scene = _gesturing(rng, background, kind, _clear_deg(rng, kind))
    if rng.random() < REPEAT_SHARE:  # played backwards from a moment before this one
        earlier = kind if rng.random() < 0.7 else KINDS[1 - KINDS.index(kind)]
        before_s = scene.gestures[0][1] - rng.uniform(0.6, 2) - scene.times_s
        scene.angles_deg[:, :2] += _gesture(rng, earlier, _clear_deg(rng, earlier), before_s)[0][
            :, :2
        ]
    return scene


def listening(rng: Generator, background: Scene, kind: GestureKind) -> Scene:
    still = background._replace(angles_deg=background.angles_deg * rng.random() ** 3)
    return _gesturing(rng, still, kind, rng.uniform(*FEEDBACK_DEG[kind]))._replace(gestures=[])


def _clear_deg(rng: Generator, kind: GestureKind) -> float:
    median_deg, least_deg = SWING_DEG[kind]
    return max(median_deg * rng.lognormal(0, SWING_SPREAD), least_deg)


def _gesturing(rng: Generator, background: Scene, kind: GestureKind, size_deg: float) -> Scene:
    times_s = background.times_s
    start_s = rng.uniform(0, max(times_s[-1] - 2, 0.3))
    calm = np.interp(times_s, [start_s - 0.4, start_s], rng.uniform(*CALM, 2))
    steps_deg = np.diff(background.angles_deg, axis=0, prepend=background.angles_deg[:1])
    motion_deg, length_s = _gesture(rng, kind, size_deg, times_s - start_s)
    angles_deg = np.cumsum(steps_deg * calm[:, None], axis=0) + motion_deg
    angles_deg += rng.normal(0, log_uniform(rng, 0.02, 0.4), angles_deg.shape)
    angles_deg[:, 2] *= background.angles_deg[:, 2].any()  # a table may have no roll
    return Scene(times_s, angles_deg, [(kind, start_s, start_s + length_s)])


def _gesture(
    rng: Generator, kind: GestureKind, size_deg: float, times_s: Array
) -> tuple[Array, float]:
    """The (n, 3) motion of a gesture that starts at time zero, and its length."""
    axis = KINDS.index(kind)
    count = LEAST_SWINGS[kind] + (0 if rng.random() < SINGLE_SHARE else int(rng.integers(1, 6)))
    sizes = rng.lognormal(0, 0.2, count) * np.exp(-rng.uniform(0, 0.3) * np.arange(count))
    if count > 2:  # it starts from the middle, or with a small lift
        sizes[0] *= rng.uniform(0.4, 1)
        sizes[-1] *= rng.uniform(0.5, 1)
    swing_s = 0.26 * (size_deg / SWING_DEG[kind][0]) ** 0.3 * rng.lognormal(0, 0.4)
    lengths_s = swing_s * rng.lognormal(0, 0.15, count)
    path_deg = _path(times_s, lengths_s, sizes * size_deg / sizes.max() * rng.choice([-1, 1]))
    coupling = rng.normal(0, (0.13, 0.13, 0.1 + 0.1 * axis))  # real heads move in arcs
    coupling[axis] = 1
    return np.outer(path_deg, coupling), float(lengths_s.sum())


def _path(times_s: Array, lengths_s: Array, sizes_deg: Array) -> Array:
    """Swings in turn to either side, each from rest to rest."""
    knots_deg = np.append(0, np.cumsum(sizes_deg * (-1) ** np.arange(len(sizes_deg))))
    knots = np.arange(len(knots_deg))
    swing, share = np.divmod(np.interp(times_s, np.append(0, np.cumsum(lengths_s)), knots), 1)
    return np.asarray(np.interp(swing + (1 - np.cos(np.pi * share)) / 2, knots, knots_deg))
