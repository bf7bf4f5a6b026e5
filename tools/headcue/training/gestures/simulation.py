"""Simulated heads: clean gestures of every size and speed, and the motion that is none."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from headcue.arrays import Array
from headcue.training.gestures.clips import CLIP_S, OTHER, Clip, Span, camera, filmed, log_uniform

FINE_HZ = 100
_TIMES_S = np.arange(0, CLIP_S + 0.2, 1 / FINE_HZ)

TEMPO_HZ = ((0.42, 6.5), (0.38, 5.5))
SWING_DEG = ((1.5, 55.0), (2.5, 90.0))
"""The ranges for nods and for shakes. Wider ones cost false alarms on ordinary fidgeting."""
TOP_SPEED_DEG_S = 800.0
SCENES = {"acting": 0.78, "walking": 0.08, "wandering": 0.05, "speaking": 0.04, "still": 0.05}
SPEAKING_SHARE, GLANCE_SHARE = 0.15, 0.45
"""Of acting heads, those that speak meanwhile. Of their looks, those that come straight back."""


def simulated_clip(rng: Generator) -> Clip:
    rate_hz, jitter_deg = camera(rng)
    scene = rng.choice(list(SCENES), p=list(SCENES.values()))
    sway_deg = log_uniform(rng, 0.02, 0.6) * (rng.random() < 0.7)
    angles_deg = _drift(rng, 0.12, 0.3 * sway_deg) + _drift(rng, 0.7, 2 * sway_deg)
    spans: list[Span] = []
    if scene == "still":
        jitter_deg = rng.uniform(0.2, 1)
    elif scene == "walking":
        angles_deg += _walk(rng)
    elif scene == "wandering":
        angles_deg += _wander(rng)
    elif scene == "speaking":
        jitter_deg = log_uniform(rng, 0.01, 0.4)
        angles_deg += _articulation(rng)
    else:
        least_deg = max(5 * jitter_deg, 3.5 * sway_deg)
        if rng.random() < SPEAKING_SHARE:
            angles_deg += _articulation(rng)
            least_deg = max(least_deg, 2)
        time_s = rng.uniform(-0.2, 0.5) if rng.random() < 0.45 else rng.uniform(0.5, 3)
        time_s -= 1.5 * (rng.random() < 0.08)  # the face appears in the middle of it
        while time_s < CLIP_S:
            act = rng.choice([0, 1, OTHER], p=[0.31, 0.25, 0.44])
            if act == OTHER:
                at_once = spans and spans[-1].axis != OTHER and rng.random() < 0.25
                if not at_once and rng.random() < GLANCE_SHARE:
                    motion_deg, span = _glance(rng, time_s)
                else:
                    motion_deg, span = _look(rng, spans[-1].end_s if at_once else time_s)
            else:
                motion_deg, span = _gesture(rng, act, time_s, least_deg, rate_hz)
            angles_deg += motion_deg
            spans.append(span)
            time_s = span.end_s + 0.55 + rng.exponential(0.9)
        if rng.random() < 0.15:
            angles_deg += _wander(rng) * rng.uniform(0.05, 0.5) * (0, 1)
    # A tilted camera, or a pose table without roll, mixes the axes.
    angles_deg += angles_deg[:, ::-1] * rng.normal(0, 0.09, 2) * (rng.random() < 0.6)
    return Clip(filmed(rng, _TIMES_S, angles_deg, rate_hz, jitter_deg), spans)


def _drift(rng: Generator, smooth_s: float, sd_deg: float) -> Array:
    noise = rng.normal(size=(len(_TIMES_S), 2))
    width = smooth_s * FINE_HZ
    scale = sd_deg * np.sqrt(3.5 * width)
    return np.asarray(gaussian_filter1d(noise, width, axis=0, truncate=3) * scale)


def _articulation(rng: Generator) -> Array:
    """The tremor that a moving jaw puts into a pose. A speaker's beats are larger, and are nods."""
    tremor_deg = _drift(rng, rng.uniform(0.03, 0.08), rng.uniform(0.08, 0.22))
    silence_s = rng.choice([-1, 0.2, rng.uniform(0, 6)])
    speaking = np.clip(4 * (_TIMES_S - silence_s), 0, 1)
    return np.asarray(tremor_deg * np.outer(speaking, (1, rng.uniform(0.3, 1))))


def _strokes(rng: Generator, knots_s: Array, knots_deg: Array) -> Array:
    """A path that comes to rest at each knot."""
    stroke, share = np.divmod(np.interp(_TIMES_S, knots_s, np.arange(len(knots_s))), 1)
    style = rng.random()
    if style < 0.6:
        share = (1 - np.cos(np.pi * share)) / 2
    elif style < 0.93:
        share = share**3 * (10 - 15 * share + 6 * share**2)  # least jerk
    return np.asarray(np.interp(stroke + share, np.arange(len(knots_s)), knots_deg))


def _gesture(
    rng: Generator, axis: int, start_s: float, least_deg: float, rate_hz: float
) -> tuple[Array, Span]:
    slowest_hz, quickest_hz = TEMPO_HZ[axis]
    tempo_hz = log_uniform(rng, slowest_hz, min(quickest_hz, 0.42 * rate_hz))
    if rng.random() < 0.35:
        tempo_hz = rng.uniform(0.8, min(quickest_hz, 0.42 * rate_hz))
    smallest_deg = max(SWING_DEG[axis][0], least_deg * max(tempo_hz / 3, 1 / tempo_hz, 1))
    largest_deg = min(SWING_DEG[axis][1], TOP_SPEED_DEG_S / np.pi / tempo_hz)
    swing_deg = log_uniform(rng, smallest_deg, max(largest_deg, smallest_deg))
    # One turn and back is a glance, so a shake needs a third stroke.
    strokes = (
        2
        + axis
        + int(rng.exponential(1 + tempo_hz))
        + int(rng.integers(6, 30)) * (rng.random() < 0.08)
    )
    if rng.random() < 0.3:  # the smallest are the hardest, so they get more practice
        swing_deg = smallest_deg * rng.uniform(1, 1.8)
    if rng.random() < 0.45:
        path_deg, end_s, turns_s = _waves(rng, start_s, tempo_hz, max(strokes, 2 + 2 * axis))
    else:
        path_deg, end_s, turns_s = _swings(rng, start_s, tempo_hz, strokes)
    path_deg *= swing_deg / max(np.ptp(path_deg), 0.7) * rng.choice([-1, 1])
    motion_deg = np.zeros((len(_TIMES_S), 2))
    motion_deg[:, axis] = path_deg
    if rng.random() < 0.6:  # real heads move in arcs and loops
        lagged_deg = np.interp(_TIMES_S - rng.uniform(0, 0.25) / tempo_hz, _TIMES_S, path_deg)
        arc = rng.normal(0, 0.12) + rng.normal(0, 0.03 + 0.3 * axis) * lagged_deg / swing_deg
        motion_deg[:, 1 - axis] = lagged_deg * np.clip(arc, -0.4, 0.4)
    during = np.interp(_TIMES_S, [start_s - 0.3, start_s, end_s, end_s + 0.3], [0, 1, 1, 0])
    if swing_deg > 4 and rng.random() < 0.4:  # and unsteadily
        sizes = np.where(np.arange(2) == axis, 0.05, 0.1 + 0.06 * axis) * rng.random(2)
        wobble_deg = _drift(rng, rng.uniform(0.05, 0.2), min(swing_deg, 15))
        motion_deg += wobble_deg * sizes * during[:, None]
    if axis == 0 and swing_deg > 4 and rng.random() < 0.15:  # and turn a little as they nod
        knots_s = start_s + rng.uniform(-0.2, 0.1) + np.cumsum([0, *rng.uniform(0.15, 0.45, 2)])
        turn_deg = rng.uniform(-1, 1) * min(swing_deg, 10)
        motion_deg[:, 1] += _strokes(rng, knots_s, turn_deg * np.array([0, 1, rng.uniform(0.2, 1)]))
    if swing_deg > 8 and rng.random() < 0.4:  # and settle afterwards
        settling = np.interp(_TIMES_S - end_s, [-0.3, 0, rng.uniform(0.7, 1.4)], [0, 1, 0])
        wobble_deg = _drift(rng, rng.uniform(0.04, 0.1), rng.uniform(0.02, 0.09))
        motion_deg += wobble_deg * min(swing_deg, 25) * settling[:, None]
    if strokes > 2 + axis and rng.random() < 0.25:  # and may change posture meanwhile
        shift_deg = rng.normal(0, 0.45, 2) * swing_deg * min(end_s - start_s, 1.5, tempo_hz / 2)
        motion_deg += np.outer(_strokes(rng, np.array([start_s, end_s]), np.arange(2)), shift_deg)
    sure_s = turns_s[axis] + (0.2 if axis == 0 else 0.17) / tempo_hz
    return motion_deg, Span(axis, start_s, end_s, sure_s)


def _waves(
    rng: Generator, start_s: float, tempo_hz: float, strokes: int
) -> tuple[Array, float, Array]:
    """A sine, as robots and animations make it. Gives the path, its end and its first turns."""
    cycles = np.ceil(strokes / 2) if rng.random() < 0.7 else strokes / 2
    length_s = cycles / tempo_hz
    share = np.clip((_TIMES_S - start_s) / length_s, 0, 1)
    phase = 2 * np.pi * cycles * share
    turns = np.array([0.25, 0.75])
    form = rng.integers(4)
    if form == 0:
        path, turns = (1 - np.cos(phase)) / 2, turns + 0.25
    elif form == 1:
        path = np.sin(phase) / 2 * np.exp(-rng.uniform(0, 1.3) * share * rng.integers(2))
    else:
        ramp = np.clip(np.minimum(share, 1 - share) / (0.5 if form == 2 else 0.2), 0, 1)
        path = np.sin(phase) / 2 * np.sin(np.pi / 2 * ramp) ** rng.integers(1, 3)
        turns += 0.12 * cycles
    return path, start_s + length_s, start_s + turns / tempo_hz


def _swings(
    rng: Generator, start_s: float, tempo_hz: float, strokes: int
) -> tuple[Array, float, Array]:
    """Uneven strokes that shrink, as people make them. Gives the same as `_waves`."""
    sizes = np.exp(rng.normal(0, 0.2, strokes) - rng.uniform(0, 1.2) * np.arange(strokes) / strokes)
    if strokes > 6:  # a long gesture swells and fades
        sizes *= np.exp(rng.uniform(0, 0.6) * np.sin(np.arange(strokes) / 1.5 + rng.uniform(0, 7)))
    if strokes > 2:
        sizes[0] *= rng.uniform(0.25, 1)
        sizes[-1] *= rng.uniform(0.4, 1)
    lengths_s = np.exp(rng.normal(0, 0.13, strokes)) * sizes**0.25 / tempo_hz / 2
    knots_s = start_s + np.append(0, np.cumsum(lengths_s))
    knots_deg = np.append(0, np.cumsum(sizes * (-1) ** np.arange(strokes)))
    turns_s = knots_s[1:3] if sizes[0] > 0.5 or strokes < 4 else knots_s[[2, 2]]
    return _strokes(rng, knots_s, knots_deg), knots_s[-1], turns_s


def _look(rng: Generator, start_s: float) -> tuple[Array, Span]:
    """A look down, up or aside, which stays there or comes back after a while."""
    size_deg = log_uniform(rng, 3, 60)
    direction = rng.choice([0, 0, np.pi, np.pi / 2, -np.pi / 2, rng.uniform(0, 2 * np.pi)])
    direction += rng.normal(0, 0.15) * rng.integers(2)
    aside = abs(np.sin(direction)) > 0.9
    lengths_s = [log_uniform(rng, 0.12, 1.6)]
    shares = [0.0, 1.0]
    if rng.random() < 0.3:  # it overshoots a little, and settles
        lengths_s.append(rng.uniform(0.2, 0.6))
        shares.append(1 - rng.uniform(0, 0.12))
    if rng.random() < 0.5:
        lengths_s += [rng.uniform(0 if aside else 0.6, 1.8), log_uniform(rng, 0.25, 1.3)]
        shares += [shares[-1], rng.uniform(-1, 0.3) if aside else rng.normal(0, 0.15)]
    knots_s = start_s + np.append(0, np.cumsum(lengths_s))
    path_deg = _strokes(rng, knots_s, size_deg * np.array(shares))
    motion_deg = np.outer(path_deg, [np.cos(direction), np.sin(direction)])
    if aside and rng.random() < 0.5:  # without roll, a high camera bends a turn into an arc
        motion_deg[:, 0] += rng.normal(0, 0.003) * (path_deg - rng.random() * size_deg) ** 2
    return motion_deg, Span(OTHER, start_s, knots_s[-1])


def _glance(rng: Generator, start_s: float) -> tuple[Array, Span]:
    """Aside and straight back, which is the first two strokes of a shake and no more."""
    out_s = log_uniform(rng, 0.14, 1)
    lengths_s = [out_s, rng.uniform(1e-3, 0.3) if rng.random() < 0.3 else 1e-3]
    lengths_s += [out_s * log_uniform(rng, 0.7, 1.5), rng.uniform(0.2, 0.6)]
    back = rng.normal(0, 0.1) * rng.integers(2)
    shares = np.array([0, 1, 1, back, back + rng.uniform(0, 0.08) * rng.integers(2)])
    knots_s = start_s + np.append(0, np.cumsum(lengths_s))
    path_deg = _strokes(rng, knots_s, rng.choice([-1, 1]) * log_uniform(rng, 3, 60) * shares)
    dip = np.clip(rng.normal(0, 0.15), -0.3, 0.3) * rng.integers(2)
    return np.outer(path_deg, [dip, 1]), Span(OTHER, start_s, knots_s[3])


def _walk(rng: Generator) -> Array:
    """The head pitches with each step, and sways with each pair of steps."""
    steps = rng.uniform(1.4, 2.3) * _TIMES_S + rng.uniform(0, 2)
    steps += _drift(rng, 0.6, 0.08 * rng.integers(2))[:, 0]
    bob_deg = log_uniform(rng, 0.3, 1.8)
    sway_deg = np.clip(bob_deg * rng.uniform(0.6, 2), 0.7, 2.2)
    pitch = np.sin(2 * np.pi * steps) + rng.uniform(0, 0.4) * np.sin(
        4 * np.pi * steps + rng.uniform(0, 7)
    )
    yaw = np.sin(np.pi * steps + rng.uniform(0, 7))
    gait_deg = np.stack([bob_deg * pitch, sway_deg * yaw], axis=1)
    return np.asarray(gait_deg + _drift(rng, 0.5, rng.uniform(0, 2.5) * rng.integers(2)))


def _wander(rng: Generator) -> Array:
    """Turning slowly to and fro."""
    tempo_hz = np.array([log_uniform(rng, 0.03, 0.22), log_uniform(rng, 0.03, 0.27)])
    size_deg = np.array([log_uniform(rng, 1, 25) * rng.integers(2), log_uniform(rng, 4, 50)])
    waves_deg = size_deg * np.sin(2 * np.pi * tempo_hz * _TIMES_S[:, None] + rng.uniform(0, 7, 2))
    waves_deg[:, 0] += rng.normal(0, 0.002) * waves_deg[:, 1] ** 2
    return np.asarray(waves_deg)
