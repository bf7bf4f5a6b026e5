"""Many photos from one portrait: turned in 3D, reshaped, relit, and with things in the way."""

import cv2
import numpy as np
from numpy.random import Generator

from headcue.arrays import Array
from headcue.face.average import LANDMARK_COUNT, average_face
from headcue.face.raster import rasterize
from headcue.tracker.mesh import Mesh
from headcue.tracker.view import MIDDLE_PX, PX_PER_MM, SHIFT, SIDE_PX, rotation_of, swing_and_twist
from headcue.training.tracker import degrade
from headcue.training.tracker.portraits import Portrait, StateFitter

TURN_SD_RAD = (0.28, 0.2)
"""Of the added pitch and yaw. More covers more poses, and stretches the photo more."""
MAX_SWING_RAD = 1.15
_FAR_MM = 1e4
_FLIP = np.array([-1.0, 1.0, 1.0])


class Variants:
    def __init__(self, mesh: Mesh, rng: Generator):
        self._fit, self._rng, self._face = StateFitter(mesh), rng, average_face()

    def __call__(self, portrait: Portrait) -> tuple[Array, Array]:
        """A view's image, and the face's state in it."""
        rng = self._rng
        image, points_mm, rotation = portrait
        if rng.random() < 0.5:
            image, points_mm = image[:, ::-1], points_mm[self._face.mirror] * _FLIP
            rotation = rotation * _FLIP * _FLIP[:, None]
        skull_mm = self._face.head_mm[LANDMARK_COUNT:] * rng.uniform(0.97, 1.15, 3)
        head_mm = np.concatenate([points_mm @ rotation, skull_mm])
        turned = self._turn(rotation)
        seen_mm = self._reshape(head_mm) @ turned.T * np.exp(rng.normal(0, 0.08))
        seen_mm[:, :2] += rng.normal(0, 4, 2)
        state = self._fit(seen_mm[:LANDMARK_COUNT], turned)
        image = self._render(image.astype(np.float32), head_mm @ rotation.T, seen_mm)
        centre_px = _to_px(state[SHIFT])
        if rng.random() < 0.2:
            image = self._with_glasses(image, seen_mm[:LANDMARK_COUNT], turned)
        if rng.random() < 0.35:
            image = degrade.with_hair(image, _to_px(seen_mm), rng)
        if rng.random() < 0.25:
            image = degrade.with_shadow(image, centre_px, rng)
        if rng.random() < 0.3:
            image = degrade.with_cover(image, centre_px, self._face.width_mm * PX_PER_MM, rng)
        return degrade.through_camera(image, rng), state

    def _turn(self, rotation: Array) -> Array:
        rng, turns = self._rng, np.array(swing_and_twist(rotation))
        swing = turns[:2] + rng.normal(0, TURN_SD_RAD) * (rng.random() < 0.65)
        if np.hypot(*swing) < MAX_SWING_RAD:
            turns[:2] = swing
        turns[2] = rng.normal(0, 0.2)
        return rotation_of(turns)

    def _reshape(self, head_mm: Array) -> Array:
        """Another person's proportions, and an expression."""
        rng, surface = self._rng, self._fit.surface
        actions = rng.uniform((0, 0, -0.4, -0.4, -0.7, 0), (0.5, 0.8, 0.8, 0.5, 0.3, 0.5))
        moves = np.tensordot(actions * (rng.random(6) < 0.25), surface.actions_mm, 1)
        moves += np.tensordot(rng.normal(0, 0.13, 6), surface.shapes_mm, 1)
        head_mm = head_mm * np.exp(rng.normal(0, (0.03, 0.03, 0.08)))
        head_mm[:LANDMARK_COUNT] += moves.T
        return np.asarray(head_mm)

    def _render(self, image: Array, was_mm: Array, now_mm: Array) -> Array:
        rng, triangles = self._rng, self._face.head_triangles
        was_px, now_px = _to_px(was_mm), _to_px(now_mm)
        owner, shares = rasterize(now_px, now_mm[:, 2] + _FAR_MM, triangles, SIDE_PX, SIDE_PX)
        on_head = owner >= 0
        corners = np.column_stack([was_px, now_mm[:, 2]]).astype(np.float32)[triangles]
        flat = np.linalg.lstsq(np.column_stack([now_px, np.ones(len(now_px))]), was_px)[0]
        maps = np.full((SIDE_PX, SIDE_PX, 3), 120, np.float32)
        maps[..., :2] = _PIXELS @ flat
        maps[on_head] = np.einsum("nc,ncd->nd", shares[on_head], corners[owner[on_head]])
        image = cv2.remap(
            image, maps[..., :2].copy(), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        if rng.random() < 0.6:
            image = image * self._shading(maps[..., 2] * PX_PER_MM)
        if rng.random() < 0.7:
            near = cv2.blur(on_head.astype(np.float32), (9, 9))
            outside = 4 * (rng.uniform(0.2, 0.8) - near + 0.12 * degrade.blobs(SIDE_PX, 9, rng))
            neck = np.abs(_PIXELS[..., 0] - now_px[152, 0]) < rng.uniform(0, 30)
            outside[neck & (_PIXELS[..., 1] > MIDDLE_PX)] = 0
            image = degrade.blend(image, degrade.clutter(SIDE_PX, rng), outside)
        return image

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
