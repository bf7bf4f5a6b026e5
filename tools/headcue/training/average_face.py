"""The average face: its shape, its smile and its photo, from frontal portraits."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.face.average import LANDMARK_COUNT, AverageFace
from headcue.face.fit import fit_pose
from headcue.face.networks.detector import FaceDetector
from headcue.face.networks.landmarks import OUTER_EYE_CORNERS, OVAL, LandmarkNetwork, LandmarkResult
from headcue.geometry.camera import Camera
from headcue.geometry.raster import rasterize
from headcue.media.photos import read_photo

MIN_PEOPLE = 20
"""The average of fewer would be somebody's likeness."""
EYE_SPAN_MM = 90.0
"""Between the outer corners of an adult's eyes, which sets the scale."""
PORTRAIT_HFOV_DEG = 20.0
TEXTURE_SIDE_PX = 320
TEXTURE_PX_PER_MM = 1.15
STEADY_MM = 1.5
"""A landmark that a smile moves this far counts half in a pose."""
_RINGS = ((1.05, 1.3, 14), (1.12, 1.6, 40), (1.15, 1.8, 80), (0.95, 1.5, 135), (0, 0, 170))
"""The rest of the head, as copies of the face's outline: width, height above the eyes, depth."""
_FLIP = np.array([-1.0, 1.0, 1.0])
_EVEN = np.full(LANDMARK_COUNT, 1 / LANDMARK_COUNT)


def train_average_face(
    neutral: Iterable[Path], smiling: Iterable[Path], networks: Path
) -> AverageFace:
    """The people look squarely at the camera, which is what defines a pose of zero."""
    photos, plain = _infer_landmarks(neutral, networks)
    mean = np.mean([_unit_size(result.points) for result in plain], 0)
    mean *= EYE_SPAN_MM / np.linalg.norm(np.subtract(*mean[list(OUTER_EYE_CORNERS)]))
    mirror = linear_sum_assignment(cdist(_upright(mean), _upright(mean) * _FLIP) ** 2)[1]
    shape = _symmetric(mean, mirror)

    smiles = _infer_landmarks(smiling, networks)[1]
    weights = _EVEN
    for _ in range(4):  # the smile's displacements and the fit's weights depend on each other
        smile = _mean_shape(smiles, shape, weights) - _mean_shape(plain, shape, weights)
        smile = _symmetric(smile, mirror)
        weights = 1 / (1 + (smile**2).sum(1) / STEADY_MM**2)
        weights /= weights.sum()

    head, triangles = _whole_head(shape)
    texture_px = (_unwrapped(head) - (0, -20)) * TEXTURE_PX_PER_MM + TEXTURE_SIDE_PX / 2
    texture = _mean_photo(photos, plain, texture_px[:LANDMARK_COUNT])
    return AverageFace(head, triangles, mirror, smile, weights, texture, texture_px)


def _infer_landmarks(
    paths: Iterable[Path], networks: Path
) -> tuple[list[Array], list[LandmarkResult]]:
    detector, network = FaceDetector(networks, far=False), LandmarkNetwork(networks)
    photos, results = [], []
    for photo in map(read_photo, paths):
        if boxes := detector.find(photo):
            camera = Camera.with_hfov(photo.shape[1], photo.shape[0], PORTRAIT_HFOV_DEG)
            photos.append(photo)
            results.append(network.infer_recentred(photo, camera, boxes[0], passes=3))
    if len(photos) < MIN_PEOPLE:
        raise UserError(f"Only {len(photos)} photos show a face. Give {MIN_PEOPLE} or more.")
    return photos, results


def _unit_size(points: Array) -> Array:
    centred = points - points.mean(0)
    return np.asarray(centred / np.linalg.norm(centred))


def _upright(shape: Array) -> Array:
    """Turned so that the eyes lie along x, which makes it nearly its own mirror image."""
    across = -np.subtract(*shape[list(OUTER_EYE_CORNERS)])
    across /= np.linalg.norm(across)
    back = np.cross(across, (0, 1, 0))
    back /= np.linalg.norm(back)
    return np.asarray(shape @ np.column_stack([across, np.cross(back, across), back]))


def _symmetric(points: Array, mirror: Array) -> Array:
    return np.asarray((points + points[mirror] * _FLIP) / 2)


def _mean_shape(results: list[LandmarkResult], shape: Array, weights: Array) -> Array:
    fits = [fit_pose(result, shape, weights) for result in results]
    return np.asarray(np.mean([pose.to_head(points) for pose, points in fits], 0))


def _whole_head(shape: Array) -> tuple[Array, Array]:
    outline = shape[list(OVAL)]
    eyes_y = shape[OUTER_EYE_CORNERS[0], 1]
    vertices, triangles = [shape], [Delaunay(shape[:, :2]).simplices]
    inner = np.array(OVAL)
    for width, height, depth_mm in _RINGS:
        ring = outline.copy()
        above = ring[:, 1] - eyes_y
        jaw = np.clip(above / above.max(), 0, 1)
        ring[:, 0] *= width + jaw * (min(width, 0.9) - width)
        ring[:, 1] = eyes_y + above * np.where(above < 0, height, min(1.0, 1.08 - depth_mm / 300))
        share = depth_mm / _RINGS[-1][2]
        ring[:, 2] = ring[:, 2] * (1 - share) + depth_mm
        outer = np.arange(len(ring)) + sum(map(len, vertices))
        triangles += [
            np.column_stack([inner, outer, np.roll(inner, -1)]),
            np.column_stack([np.roll(inner, -1), outer, np.roll(outer, -1)]),
        ]
        vertices.append(ring)
        inner = outer
    return np.concatenate(vertices), np.concatenate(triangles).astype(np.int32)


def _unwrapped(head: Array) -> Array:
    """(V, 2) where each vertex takes its colour in a frontal photo: hair or skin, no backdrop."""
    outline = head[list(OVAL), :2]
    hair = np.clip((head[OUTER_EYE_CORNERS[0], 1] - outline[:, 1:]) / 15 + 0.5, 0, 1)
    rings = [
        outline * (1 + hair * (0.04, 0.2) * min(n + 1, 2) - (1 - hair) * 0.02)
        for n in range(len(_RINGS))
    ]
    return np.concatenate([head[:LANDMARK_COUNT, :2], *rings])


def _mean_photo(photos: list[Array], results: list[LandmarkResult], target_px: Array) -> Array:
    """Each photo is warped piecewise so that its landmarks fall on the average ones."""
    side = TEXTURE_SIDE_PX
    frame = np.array([(u, v) for u in (-1, side / 2, side) for v in (-1, side / 2, side)])
    frame = np.delete(frame, 4, 0)
    corners_px = np.concatenate([target_px, frame])
    triangles = Delaunay(corners_px).simplices.astype(np.int32)
    owner, barycentric = rasterize(
        corners_px, np.full(len(corners_px), 1000.0), triangles, side, side
    )
    with_ones = np.column_stack([corners_px, np.ones(len(corners_px))])
    total = np.zeros((side, side, 3))
    for photo, result in zip(photos, results, strict=True):
        affine = np.linalg.lstsq(with_ones[:LANDMARK_COUNT], result.points_px)[0]
        source = np.concatenate([result.points_px, with_ones[LANDMARK_COUNT:] @ affine])
        places = np.einsum("hwc,hwcd->hwd", barycentric, source[triangles[owner]]).astype(
            np.float32
        )
        total += cv2.remap(photo, places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    return np.asarray(np.round(total / len(photos)), np.uint8)
