"""Data augmentation: a portrait is rotated in 3D, reshaped, relit and occluded."""

import cv2
import numpy as np
from numpy.random import Generator

from headcue.arrays import Array, kernel
from headcue.face.average import LANDMARK_COUNT, average_face
from headcue.face.networks.landmarks import OVAL
from headcue.geometry.raster import rasterize
from headcue.tracker.face_crop import (
    MIDDLE_PX,
    PX_PER_MM,
    SHIFT,
    SIDE_PX,
    SWING,
    TWIST,
    rotation_of,
    swing_and_twist,
)
from headcue.tracker.mesh import Mesh
from headcue.training.tracker import degrade
from headcue.training.tracker.portraits import Portrait, StateFitter

TURN_SD_RAD = (0.33, 0.22)
"""Of the added pitch and yaw. More covers more poses, and stretches the photo more."""
MAX_SWING_RAD = 1.15
NEAREST_MM = 400.0
"""The perspective is that of a camera this near, or further."""
_PAINTED = (
    ((0, 37, 39, 40, 72, 73, 74, 11, 16, 17, 84, 85, 180, 181, 90, 91), -0.8, 0.2),  # lips
    ((12, 13, 14, 15, 38, 82, 87, 86, 41, 81, 178, 179, 80, 88), -1.6, 0.9),  # an open mouth, teeth
    ((33, 246, 161, 160, 159, 158, 157, 30, 29, 27, 28, 163, 144, 145, 153), -1.0, 0.3),  # eyes
    ((70, 63, 105, 66, 107, 46, 53, 52, 65, 55), -0.5, 0.6),  # brows
)
"""Landmarks on one side, and the range of the logarithm of their change in brightness."""
_NOSE_BASE = 2
_FAR_MM = 1e4
_FLIP = np.array([-1.0, 1.0, 1.0])


class Augmenter:
    def __init__(self, mesh: Mesh, rng: Generator):
        self._fit, self._rng, self._face = StateFitter(mesh), rng, average_face()
        outline_mm = self._face.shape_mm[list(OVAL), None]
        self._inner = (np.linalg.norm(self._face.shape_mm - outline_mm, axis=2).min(0) / 20).clip(
            0, 1
        )

    def __call__(self, portrait: Portrait, other: Portrait, harsh: bool) -> tuple[Array, Array]:
        """A crop's image, and the face's state in it. `other`, in a similar pose, is blended in.

        Unless it is `harsh`, glasses are the only occlusion.
        """
        rng = self._rng
        if rng.random() < 0.5:
            portrait, other = self._mirrored(portrait), self._mirrored(other)
        skull_mm = self._face.head_mm[LANDMARK_COUNT:] * rng.uniform(0.97, 1.15, 3)
        heads_mm = [np.concatenate([p.points_mm @ p.rotation, skull_mm]) for p in (portrait, other)]
        rotated = self._rotate(portrait.rotation)
        seen_mm = self._reshape(heads_mm[0]) @ rotated.T
        seen_mm[:, :2] /= 1 + seen_mm[:, 2:] * rng.uniform(0, 1 / NEAREST_MM)
        seen_mm *= np.exp(rng.normal(0, 0.08))
        seen_mm[:, :2] += rng.normal(0, 4, 2)
        state = self._fit(seen_mm[:LANDMARK_COUNT], rotated)
        sources = [
            (p.image, _to_px(head_mm @ p.rotation.T))
            for p, head_mm in zip((portrait, other), heads_mm, strict=True)
        ]
        image = self._render(sources, heads_mm[0], seen_mm, harsh)
        centre_px = _to_px(state[SHIFT])
        if rng.random() < 0.2:
            image = self._with_glasses(image, seen_mm[:LANDMARK_COUNT], rotated)
        if harsh and rng.random() < 0.3:
            image = degrade.with_hair(image, _to_px(seen_mm), rng)
        if harsh and rng.random() < 0.25:
            image = degrade.with_shadow(image, centre_px, rng)
        if harsh and rng.random() < 0.4:
            image = degrade.with_occluder(image, centre_px, self._face.width_mm * PX_PER_MM, rng)
        return degrade.through_camera(image, rng), state

    def _mirrored(self, portrait: Portrait) -> Portrait:
        image, points_mm, rotation = portrait
        points_mm = points_mm[self._face.mirror] * _FLIP
        return Portrait(image[:, ::-1], points_mm, rotation * _FLIP * _FLIP[:, None])

    def _rotate(self, rotation: Array) -> Array:
        rng, angles_rad = self._rng, np.array(swing_and_twist(rotation))
        swing = angles_rad[SWING] + rng.normal(0, TURN_SD_RAD) * (rng.random() < 0.7)
        if np.hypot(*swing) < MAX_SWING_RAD:
            angles_rad[SWING] = swing
        angles_rad[TWIST] = rng.normal(0, 0.2)
        return rotation_of(angles_rad)

    def _reshape(self, head_mm: Array) -> Array:
        """Another person's proportions, and an expression."""
        rng, surface = self._rng, self._fit.surface
        actions = rng.uniform((0, 0, -0.4, -0.4, -0.7, 0), (0.5, 0.8, 0.8, 0.5, 0.3, 0.5))
        moves = np.tensordot(actions * (rng.random(6) < 0.25), surface.actions_mm, 1)
        moves += np.tensordot(rng.normal(0, 0.13, 6), surface.shapes_mm, 1)
        head_mm = head_mm * np.exp(rng.normal(0, (0.03, 0.03, 0.08)))
        head_mm[:LANDMARK_COUNT] += moves.T
        return np.asarray(head_mm)

    def _render(
        self, sources: list[tuple[Array, Array]], head_mm: Array, seen_mm: Array, harsh: bool
    ) -> Array:
        """Each source is an image, and where the head's vertices are in it."""
        rng, triangles, now_px = self._rng, self._face.head_triangles, _to_px(seen_mm)
        owner, barycentric = rasterize(now_px, seen_mm[:, 2] + _FAR_MM, triangles, SIDE_PX, SIDE_PX)
        (image, was_px), (other, other_px) = sources
        flat = np.linalg.lstsq(np.column_stack([now_px, np.ones(len(now_px))]), was_px)[0]
        maps = np.zeros((7, SIDE_PX, SIDE_PX), np.float32)
        own_map, other_map, (depth_mm, blend_weight, log_gain) = np.split(maps, [2, 4])
        own_map[:], depth_mm[:] = (_PIXELS @ flat).transpose(2, 0, 1), 120
        fields = np.column_stack([was_px, other_px, seen_mm[:, 2], self._blend_and_gain(head_mm)])
        _interpolate(owner, barycentric, triangles, fields, maps)
        image, other = (
            cv2.remap(source.astype(np.float32), u, v, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            for source, (u, v) in ((image, own_map), (other, other_map))
        )
        on_head = owner >= 0
        if blend_weight.any():
            other *= np.vdot(image, blend_weight) / (np.vdot(other, blend_weight) + 1e-6)
            image = degrade.blend(image, other, blend_weight)
        image *= np.exp(log_gain * (1 + 0.3 * degrade.blobs(SIDE_PX, 70, rng)))
        if rng.random() < (0.6 if harsh else 0.3):
            image = image * self._shading(depth_mm * PX_PER_MM)
        if rng.random() < 0.7:
            near = cv2.blur(on_head.astype(np.float32), (9, 9))
            outside = 4 * (rng.uniform(0.2, 0.8) - near + 0.12 * degrade.blobs(SIDE_PX, 9, rng))
            neck = np.abs(_PIXELS[..., 0] - now_px[degrade.CHIN, 0]) < rng.uniform(0, 30)
            outside[neck & (_PIXELS[..., 1] > MIDDLE_PX)] = 0
            image = degrade.blend(image, degrade.clutter(SIDE_PX, rng), outside)
        return image

    def _blend_and_gain(self, head_mm: Array) -> Array:
        """(V, 2) how much of the other face shows, and the logarithm of a change in brightness."""
        rng, fields = self._rng, np.zeros((len(head_mm), 2))
        _, down_mm, _ = head_mm[:LANDMARK_COUNT].T
        blend_weight, log_gain = fields[:LANDMARK_COUNT].T
        if rng.random() < 0.5:
            blend_weight[:] = np.interp(down_mm, (-55, -25, 5, 35, 65), rng.uniform(-0.5, 1.5, 5))
            blend_weight[:] = blend_weight.clip(0, 1) * self._inner
        if rng.random() < 0.15:  # a beard
            line_mm = head_mm[_NOSE_BASE, 1] + rng.uniform(0, 10)
            log_gain += rng.uniform(-1.4, 0.4) * ((down_mm - line_mm) / 8).clip(0, 1)
        for landmarks, least, most in _PAINTED:
            if rng.random() < 0.25:
                log_gain[list(landmarks)] = log_gain[self._face.mirror[list(landmarks)]] = (
                    rng.uniform(least, most)
                )
        return fields

    def _shading(self, depth_px: Array) -> Array:
        """A lamp from anywhere in front, with the shadows that it casts."""
        rng = self._rng
        depth_px = cv2.GaussianBlur(depth_px, (0, 0), 0.8)
        down, across = np.gradient(depth_px)
        lamp_x, lamp_y = rng.normal(0, 1.3), rng.normal(-0.5, 0.9)
        lit = ((across * lamp_x + down * lamp_y + 1) / np.sqrt(across**2 + down**2 + 1)).clip(0)
        slant = np.hypot(lamp_x, lamp_y)
        for reach_px in (3, 6, 10):
            shift = (-round(reach_px * lamp_y / slant), -round(reach_px * lamp_x / slant))
            clearance = np.roll(depth_px, shift, (0, 1)) + reach_px / slant - depth_px
            lit *= (1 + clearance / 2).clip(0, 1)
        ambient = rng.uniform(0.12, 0.9)
        return np.asarray(ambient + (1 - ambient) * lit, np.float32)

    def _with_glasses(self, image: Array, points_mm: Array, rotation: Array) -> Array:
        rng, turn = self._rng, np.linspace(0, 2 * np.pi, 16)
        waves = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
        rim = np.sign(waves) * np.abs(waves) ** rng.uniform(0.5, 1) * (26, rng.uniform(13, 23), 0)
        rim += (0, rng.uniform(0, 6), -rng.uniform(13, 21))
        eyes = (points_mm[list(corners)].mean(0) for corners in ((33, 133), (263, 362)))
        rims = [(16 * _to_px(eye + rim @ rotation.T)).astype(np.int32) for eye in eyes]
        lenses, frame = np.zeros((2, SIDE_PX, SIDE_PX), np.uint8)
        cv2.fillPoly(lenses, rims, 255, cv2.LINE_AA, 4)
        bridge = np.array([rims[0][0], rims[1][8]])
        cv2.polylines(frame, [*rims, bridge], False, 255, 1, cv2.LINE_AA, 4)
        image = degrade.blend(image, 20, lenses / 255 * rng.choice((0, 0.1, 0.6, 0.95)))
        return degrade.blend(image, 200 * rng.uniform() ** 3, frame / 255 * rng.uniform(0.4, 1.6))


_PIXELS = np.dstack([*np.indices((SIDE_PX, SIDE_PX))[::-1], np.ones((SIDE_PX, SIDE_PX))])


def _to_px(points_mm: Array) -> Array:
    return np.asarray(points_mm[..., :2] * PX_PER_MM + MIDDLE_PX)


@kernel
def _interpolate(
    owner: Array, barycentric: Array, triangles: Array, fields: Array, maps: Array
) -> None:
    """Fill (F, height, width) from (V, F) values at the vertices, wherever a triangle shows."""
    for y in range(owner.shape[0]):
        for x in range(owner.shape[1]):
            if owner[y, x] >= 0:
                for field in range(len(maps)):
                    total = 0.0
                    for corner in range(3):
                        total += (
                            barycentric[y, x, corner]
                            * fields[triangles[owner[y, x], corner], field]
                        )
                    maps[field, y, x] = total
