"""Clips with known truth: frozen faces, rendered motion, and occlusion."""

import math
from collections.abc import Callable, Iterable

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench.accuracy import Clip
from headcue.face.networks.landmarks import OUTER_EYE_CORNERS
from headcue.geometry.angles import head_rotation
from headcue.messages.pose import Face
from headcue.synthetic.person import RenderedHead

FPS = 30
NOISE_LEVELS = 3.0
"""The SD of a webcam's noise indoors."""
Motion = Callable[[float], tuple[float, float, float]]
OCCLUDERS = {
    "card": (None, (0.45, 0.6), (-1.1, -0.2), (1.1, -0.2), 2.0),
    "dark bar": ((30, 30, 30), (0.3, 2.0), (1.0, 0.0), (-1.0, 0.0), 1.5),
    "arm": ((110, 135, 190), (1.3, 0.4), (0.0, -1.2), (0.0, 1.2), 2.5),
    "book": (None, (0.8, 1.0), (-1.2, 0.0), (1.2, 0.0), 1.5),
}
"""Colour (None is a pattern), then size, start and end in face widths, and seconds."""
EXPRESSIONS = {
    "raised brows": [(105, (0, -6), (20, 10)), (334, (0, -6), (20, 10))],
    "smile": [(61, (-6, -5), (13, 13)), (291, (6, -5), (13, 13))],
    "talking": [(17, (0, 6), (22, 7)), (152, (0, 7), (35, 16))],
}
"""Landmarks, how far each moves and how far around it the skin follows, in millimetres."""


def noisy(frames: Iterable[Array], fps: float = FPS, levels: float = NOISE_LEVELS) -> Clip:
    cv2.setRNGSeed(0)
    result = []
    for frame in frames:
        noise = np.empty((frame.shape[0], frame.shape[1] * 3), np.int16)
        cv2.randn(noise, np.zeros(1), np.full(1, levels))
        result.append(cv2.add(frame, noise.reshape(frame.shape), dtype=cv2.CV_8U))
    return Clip(result, [index / fps for index in range(len(result))])


def frozen(image: Array, seconds: float) -> Clip:
    return noisy([image] * round(seconds * FPS))


def acted(
    head: RenderedHead, motion: Motion, seconds: float, fps: float = FPS, distance_mm: float = 550
) -> tuple[Clip, list[Array]]:
    """The clip, and the true rotation in each frame."""
    angles = [motion(index / fps) for index in range(round(seconds * fps))]
    clip = noisy((head.render(*a, place_mm=(0, 0, distance_mm)) for a in angles), fps)
    return clip, [head_rotation(*a) for a in angles]


def nodding(size_deg: float, rate_hz: float) -> Motion:
    """`size_deg` is peak to peak."""
    return lambda time_s: (0, size_deg / 2 * math.sin(2 * math.pi * rate_hz * time_s), 0)


def gain_and_lag_ms(
    pitch_deg: Array, times_s: list[float], size_deg: float, rate_hz: float
) -> tuple[float, float]:
    """Of a measured pitch against `nodding`, from the sinusoid that fits it best."""
    phase = 2 * math.pi * rate_hz * np.array(times_s)
    waves = np.column_stack([np.sin(phase), np.cos(phase), np.ones_like(phase)])
    sine, cosine, _ = np.linalg.lstsq(waves, pitch_deg)[0]
    lag_s = math.atan2(-cosine, sine) / (2 * math.pi * rate_hz)
    return math.hypot(sine, cosine) / (size_deg / 2), 1000 * lag_s


def occluded(image: Array, face: Face, name: str) -> Clip:
    """A frozen picture, with one of `OCCLUDERS` sliding right across the face."""
    colour, size, start, end, seconds = OCCLUDERS[name]
    patch = np.random.default_rng(0).integers(0, 255, (12, 12, 3)) if colour is None else [[colour]]
    width, height = (round(side * face.width_px) for side in size)
    occluder = cv2.resize(np.array(patch, np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    frames, corner_px = [], (face.u_px - width / 2, face.v_px - height / 2)
    for offset in np.linspace(start, end, round(seconds * FPS)) * face.width_px:
        shift = np.column_stack([np.eye(2), np.add(offset, corner_px)])
        size_px, keep = (image.shape[1], image.shape[0]), cv2.BORDER_TRANSPARENT
        frames.append(cv2.warpAffine(occluder, shift, size_px, image.copy(), borderMode=keep))
    return noisy([image] * 10 + frames + [image] * 10)


def with_expression(image: Array, landmarks_px: Array, name: str) -> Clip:
    """A frozen picture, warped into one of `EXPRESSIONS` and back, twice."""
    px_per_mm = math.dist(*landmarks_px[list(OUTER_EYE_CORNERS)]) / 90
    grid = np.ascontiguousarray(np.indices(image.shape[1::-1]).T, np.float32)
    flow = np.zeros_like(grid)
    for landmark, move_mm, reach_mm in EXPRESSIONS[name]:
        apart = (grid - landmarks_px[landmark]) / (np.array(reach_mm) * px_per_mm)
        flow += np.exp(-(apart**2).sum(2, keepdims=True) / 2) * move_mm * px_per_mm
    amounts = [math.sin(math.pi * index / 20) ** 2 for index in range(41)]
    return noisy(
        cv2.remap(image, grid - amount * flow, None, cv2.INTER_CUBIC) for amount in amounts
    )


def put_on_glasses(head: RenderedHead) -> None:
    """Thick dark rims, 17 mm in front of the eyes, and arms back to the ears."""
    turn = np.linspace(0, 2 * math.pi, 25)
    rim = np.column_stack([27 * np.cos(turn), 19 * np.sin(turn), 3 * np.cos(turn)])
    wires = [np.array([(-7, -36, -20), (7, -36, -20)], float)]
    for side in (-1, 1):
        wires.append(np.add(rim, (34, -30, -16)) * (side, 1, 1))
        wires.append(np.array([(60, -36, -13), (72, -36, -8), (80, -30, 95)]) * (side, 1, 1))
    bars = np.concatenate([np.stack([wire[:-1], wire[1:]], 1) for wire in wires])
    # Each bar is three crossed ribbons, so that it is thick from every side.
    edges = 2.8 * np.eye(3)[:, None, None, :] * np.array([-1, 1])[:, None]
    vertices = (bars[:, None, :, None, :] + edges).reshape(-1, 3)
    quads = len(head.vertices_mm) + np.arange(len(vertices)).reshape(-1, 4)
    triangles = quads[:, [[0, 1, 2], [1, 3, 2]]].reshape(-1, 3).astype(np.int32)
    head.vertices_mm = np.concatenate([head.vertices_mm, vertices])
    head.triangles = np.concatenate([head.triangles, triangles])
    head.corners = np.concatenate([head.corners, np.full((len(triangles), 3, 3), (9, 9, 0.12))])
