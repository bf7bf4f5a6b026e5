"""Drawing triangles: which one covers each pixel, and textured meshes."""

import cv2
import numpy as np

from headcue.arrays import Array, kernel
from headcue.geometry.camera import Camera

NEAREST_MM = 10.0


@kernel
def rasterize(
    pixels: Array, depths: Array, triangles: Array, height: int, width: int
) -> tuple[Array, Array]:
    """For vertices at `pixels` (V, 2) and `depths` (V,): the nearest triangle at each pixel.

    Gives its index (height, width), or -1, and the barycentric coordinates (height, width, 3).
    """
    owner = np.full((height, width), -1, np.int32)
    barycentric = np.empty((height, width, 3), np.float32)
    inverse_depth = np.zeros((height, width), np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay, bx, by = pixels[a, 0], pixels[a, 1], pixels[b, 0], pixels[b, 1]
        cx, cy = pixels[c, 0], pixels[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-9 or min(depths[a], depths[b], depths[c]) < NEAREST_MM:
            continue
        top, bottom = int(np.ceil(min(ay, by, cy))), int(np.floor(max(ay, by, cy)))
        left, right = int(np.ceil(min(ax, bx, cx))), int(np.floor(max(ax, bx, cx)))
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                of_a = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                of_b = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                of_c = 1 - of_a - of_b
                if min(of_a, of_b, of_c) < -1e-7:
                    continue
                of_a, of_b, of_c = of_a / depths[a], of_b / depths[b], of_c / depths[c]
                near = of_a + of_b + of_c
                if near > inverse_depth[y, x]:
                    inverse_depth[y, x], owner[y, x] = near, index
                    barycentric[y, x, 0], barycentric[y, x, 1] = of_a / near, of_b / near
                    barycentric[y, x, 2] = of_c / near
    return owner, barycentric


@kernel
def _paint(canvas: Array, owner: Array, barycentric: Array, corners: Array, texture: Array) -> None:
    """`corners` (T, 3, 3) holds each corner's place in the texture, and the light on it."""
    for y in range(canvas.shape[0]):
        for x in range(canvas.shape[1]):
            index = owner[y, x]
            if index < 0:
                continue
            u = v = light = 0.0
            for corner in range(3):
                u += barycentric[y, x, corner] * corners[index, corner, 0]
                v += barycentric[y, x, corner] * corners[index, corner, 1]
                light += barycentric[y, x, corner] * corners[index, corner, 2]
            u = min(max(u, 0.0), texture.shape[1] - 1.001)
            v = min(max(v, 0.0), texture.shape[0] - 1.001)
            column, row = int(u), int(v)
            du, dv = u - column, v - row
            for k in range(3):
                upper = texture[row, column, k] * (1 - du) + texture[row, column + 1, k] * du
                lower = (
                    texture[row + 1, column, k] * (1 - du) + texture[row + 1, column + 1, k] * du
                )
                canvas[y, x, k] = min(255.0, (upper * (1 - dv) + lower * dv) * light + 0.5)


def draw_mesh(
    canvas: Array,
    camera: Camera,
    vertices_mm: Array,
    triangles: Array,
    corners: Array,
    texture: Array,
    oversampling: int = 1,
) -> None:
    """Draw on `canvas` a mesh in camera axes. For `corners`, see `_paint`.

    Oversampling smooths edges and fine texture, as a lens does, at its square in cost.
    """
    pixels = camera.project(vertices_mm)
    left, top = np.clip(pixels.min(0), 0, None).astype(int)
    right, bottom = np.clip(pixels.max(0) + 2, 0, (camera.width, camera.height)).astype(int)
    region = canvas[top:bottom, left:right]
    if region.size:
        large = cv2.resize(
            region, None, fx=oversampling, fy=oversampling, interpolation=cv2.INTER_NEAREST
        )
        pixels = (pixels - (left, top) + 0.5) * oversampling - 0.5
        owner, barycentric = rasterize(
            pixels, vertices_mm[:, 2].copy(), triangles, *large.shape[:2]
        )
        _paint(large, owner, barycentric, corners, texture)
        region[:] = cv2.resize(large, region.shape[1::-1], interpolation=cv2.INTER_AREA)
