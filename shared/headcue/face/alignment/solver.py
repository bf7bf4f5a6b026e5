"""Photometric alignment of a deformable 3D template, for the default engine and the tracker.

Robust Gauss-Newton over pose, deformation and lighting, after Dornaika and Raducanu's tracker.
A template's arrays are float32 and C-contiguous, with its N points along the last axis.

The parameters are one float64 vector: the head-to-camera rotation (9, by rows), the position in
millimetres (3), K deformation amounts, and A lighting amounts.
"""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.pyramid import Level
from headcue.face.fit import HeadPose

X_MM, Y_MM, Z_MM = 9, 10, 11
"""Where the position is in the parameters."""
POSE = Z_MM + 1
"""Where the deformation amounts begin."""
ROTATION, POSITION, XY_MM = slice(X_MM), slice(X_MM, POSE), slice(X_MM, Z_MM)
OUTLIER_SCALE = 2.0
"""In tolerances: a residual this large has a quarter of the weight (Geman-McClure)."""
UNSEEN = 1e4
"""The residual of a point outside the level."""
CONVERGED_PX = 0.02
"""A step that moves the points less than this is the last."""
RELIEF_MM = 40
"""The depth of a face, which turns a step's rotation into a distance for that test."""


class Template(NamedTuple):
    points_mm: Array
    """(3, N) in head axes."""
    deformations_mm: Array
    """(K, 3, N) how one unit of each deformation moves the points."""
    appearance_basis: Array
    """(A, N) the predicted grey level is their sum, weighted by the lighting amounts.

    The first row is the texture, and the second is all ones: their amounts are gain and bias.
    """
    gradients: Array
    """(2, N) of the grey along u and v, per pixel of the level that is aligned to."""
    tolerances: Array
    """(N,) the usual size of each point's residual, in grey levels."""
    weights: Array
    """(N,) from 0 to 1."""


def to_parameters(pose: HeadPose, amounts: Array) -> Array:
    return np.concatenate([pose.rotation.ravel(), pose.position_mm, amounts])


def to_pose(parameters: Array) -> HeadPose:
    return HeadPose(parameters[ROTATION].reshape(3, 3), parameters[POSITION])


def align(
    level: Level,
    template: Template,
    start: Array,
    prior: Array,
    prior_precision: Array,
    iterations: int,
) -> tuple[Array, Array, float]:
    """The best parameters near `start`, the residuals in tolerances (N,), and the cost.

    The cost is the weighted mean of the robust loss: 0 is a perfect match, and 1 none at all.
    `prior_precision` (6 + K + A) is 1 / variance of a Gaussian prior around `prior`:
    three for rotation in radians, three for position, then the amounts.
    """
    return _align(
        level.image, level.intrinsics, *template, start, prior, prior_precision, iterations
    )


@kernel
def sample(image: Array, intrinsics: Array, points_mm: Array, parameters: Array) -> Array:
    """(3, N): the grey at each point, and its gradient along u and v. Grey is -1 outside."""
    count = points_mm.shape[1]
    projected, shifted = np.empty((5, count), np.float32), np.empty(count, np.float32)
    result = np.empty((3, count), np.float32)
    _project(points_mm, parameters, intrinsics, projected)
    _interpolate(image, projected[3], projected[4], 0.0, 0.0, result[0])
    for axis in range(2):
        du, dv = 0.5 * (1 - axis), 0.5 * axis
        _interpolate(image, projected[3], projected[4], du, dv, result[1 + axis])
        _interpolate(image, projected[3], projected[4], -du, -dv, shifted)
        for i in range(count):
            if min(result[1 + axis, i], shifted[i]) < 0:
                result[0, i], result[1 + axis, i] = -1, 0
            else:
                result[1 + axis, i] -= shifted[i]
    return result


@kernel
def extrapolate(before: Array, last: Array, share: float) -> Array:
    """Constant-velocity prediction: add `share` of the rotation and x-y shift since `before`."""
    step = _difference(last, before) * share
    step[3:] = 0
    ahead = last.copy()
    _take_step(ahead, step)
    for axis in (X_MM, Y_MM):
        ahead[axis] += share * (last[axis] - before[axis])
    return ahead


@kernel
def _project(points_mm: Array, parameters: Array, intrinsics: Array, projected: Array) -> None:
    """Fill (5, N) with x/z, y/z and 1/z in camera axes, then u and v."""
    p = parameters.astype(np.float32)
    r0, r1, r2, r3, r4, r5, r6, r7, r8 = p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8]
    tx, ty, tz = p[X_MM], p[Y_MM], p[Z_MM]
    focal, axis_u, axis_v = (
        np.float32(intrinsics[0]),
        np.float32(intrinsics[1]),
        np.float32(intrinsics[2]),
    )
    xs, ys, zs = points_mm[0], points_mm[1], points_mm[2]
    across, down, inverse_z, us, vs = (
        projected[0],
        projected[1],
        projected[2],
        projected[3],
        projected[4],
    )
    for i in range(len(xs)):
        inverse_z[i] = np.float32(1) / (r6 * xs[i] + r7 * ys[i] + r8 * zs[i] + tz)
    for i in range(len(xs)):
        across[i] = (r0 * xs[i] + r1 * ys[i] + r2 * zs[i] + tx) * inverse_z[i]
    for i in range(len(xs)):
        down[i] = (r3 * xs[i] + r4 * ys[i] + r5 * zs[i] + ty) * inverse_z[i]
    for i in range(len(xs)):
        us[i], vs[i] = across[i] * focal + axis_u, down[i] * focal + axis_v


@kernel
def _interpolate(image: Array, us: Array, vs: Array, du: float, dv: float, greys: Array) -> None:
    flat, stride, one = image.ravel(), np.uint32(image.shape[1]), np.uint32(1)
    last_u, last_v = np.float32(image.shape[1] - 1), np.float32(image.shape[0] - 1)
    for i in range(len(us)):
        u, v = us[i] + np.float32(du), vs[i] + np.float32(dv)
        if u >= 0 and v >= 0 and u < last_u and v < last_v:
            column, row = np.uint32(u), np.uint32(v)
            right, below = u - np.float32(column), v - np.float32(row)
            at = row * stride + column
            upper = flat[at] + right * (flat[at + one] - flat[at])
            lower = flat[at + stride] + right * (flat[at + stride + one] - flat[at + stride])
            greys[i] = upper + below * (lower - upper)
        else:
            greys[i] = -1


@kernel
def _add_scaled(total: Array, amount: float, values: Array) -> None:
    factor = np.float32(amount)
    for i in range(len(total)):
        total[i] += factor * values[i]


@kernel
def _dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return float(total)


@kernel
def _fill_jacobian(
    shape: Array, deformations: Array, appearance_basis: Array, gradients: Array, tolerances: Array,
    parameters: Array, focal: float, projected: Array, jacobian: Array,
) -> None:  # fmt: skip
    """The Jacobian of the residuals. Rotation and translation are taken in the head's own axes."""
    count, modes = shape.shape[1], len(deformations)
    rotation = parameters.astype(np.float32)
    gain = np.float32(focal * parameters[POSE + modes])
    across, down, inverse_z, along_u, along_v = (
        projected[0],
        projected[1],
        projected[2],
        gradients[0],
        gradients[1],
    )
    for axis in range(3):
        row, rx, ry, rz = jacobian[3 + axis], rotation[axis], rotation[3 + axis], rotation[6 + axis]
        for i in range(count):
            gradient = along_u[i] * (rx - rz * across[i]) + along_v[i] * (ry - rz * down[i])
            row[i] = gradient * gain * inverse_z[i] / tolerances[i]
    for axis in range(3):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        row, arm_a, arm_b = jacobian[axis], shape[a], shape[b]
        slope_a, slope_b = jacobian[3 + a], jacobian[3 + b]
        for i in range(count):
            row[i] = arm_a[i] * slope_b[i] - arm_b[i] * slope_a[i]
    for mode in range(modes):
        row = jacobian[6 + mode]
        row[:] = 0
        for axis in range(3):
            slopes, moves = jacobian[3 + axis], deformations[mode, axis]
            for i in range(count):
                row[i] += slopes[i] * moves[i]
    for index in range(len(appearance_basis)):
        row, basis = jacobian[6 + modes + index], appearance_basis[index]
        for i in range(count):
            row[i] = -basis[i] / tolerances[i]


@kernel
def _solve(lower: Array, right: Array) -> Array:
    """Solve by Cholesky factorisation, given a positive definite matrix's lower triangle."""
    factor, x, size = lower.copy(), right.copy(), len(right)
    for i in range(size):
        for j in range(i + 1):
            total = factor[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(max(total, 1e-12)) if i == j else total / factor[j, j]
        for k in range(i):
            x[i] -= factor[i, k] * x[k]
        x[i] /= factor[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            x[i] -= factor[k, i] * x[k]
        x[i] /= factor[i, i]
    return x


@kernel
def _difference(parameters: Array, prior: Array) -> Array:
    """`parameters` minus `prior`, as a step: rotation (3) and shift (3) in head axes, amounts."""
    difference = np.zeros(len(parameters) - 6)
    for axis in range(3):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        for k in range(3):
            turn = (
                prior[3 * k + b] * parameters[3 * k + a] - prior[3 * k + a] * parameters[3 * k + b]
            )
            difference[axis] += turn / 2
            difference[3 + axis] += parameters[3 * k + axis] * (
                parameters[X_MM + k] - prior[X_MM + k]
            )
    for index in range(POSE, len(parameters)):
        difference[index - 6] = parameters[index] - prior[index]
    return difference


@kernel
def _take_step(parameters: Array, step: Array) -> None:
    """Apply a step in place. The Cayley transform keeps the rotation exactly orthogonal."""
    x, y, z = step[0] / 2, step[1] / 2, step[2] / 2
    scale = 2 / (1 + x * x + y * y + z * z)
    for k in range(3):
        a, b, c = parameters[3 * k], parameters[3 * k + 1], parameters[3 * k + 2]
        parameters[X_MM + k] += a * step[3] + b * step[4] + c * step[5]
        d, e, f = b * z - c * y, c * x - a * z, a * y - b * x
        parameters[3 * k] += scale * (d + e * z - f * y)
        parameters[3 * k + 1] += scale * (e + f * x - d * z)
        parameters[3 * k + 2] += scale * (f + d * y - e * x)
    for index in range(POSE, len(parameters)):
        parameters[index] += step[index - 6]


@kernel
def _align(
    image: Array, intrinsics: Array, points_mm: Array, deformations: Array, appearance_basis: Array,
    gradients: Array, tolerances: Array, weights: Array,
    start: Array, prior: Array, prior_precision: Array, iterations: int,
) -> tuple[Array, Array, float]:  # fmt: skip
    count, modes, size = len(weights), len(deformations), len(prior_precision)
    parameters, normal, gradient = start.copy(), np.zeros((size, size)), np.zeros(size)
    shape, projected = np.empty((3, count), np.float32), np.empty((5, count), np.float32)
    jacobian, scratch = np.empty((size, count), np.float32), np.empty((3, count), np.float32)
    greys, robust_weights, weighted = scratch[0], scratch[1], scratch[2]
    residuals, one, cost = np.empty(count, np.float32), np.float32(1), 1.0
    for iteration in range(iterations + 1):
        flat_shape, flat_points = shape.ravel(), points_mm.ravel()
        for i in range(3 * count):
            flat_shape[i] = flat_points[i]
        for mode in range(modes):
            _add_scaled(flat_shape, parameters[POSE + mode], deformations[mode].ravel())
        _project(shape, parameters, intrinsics, projected)
        _interpolate(image, projected[3], projected[4], 0.0, 0.0, greys)
        residuals[:] = 0
        for index in range(len(appearance_basis)):
            _add_scaled(residuals, -parameters[POSE + modes + index], appearance_basis[index])
        fitting, total = np.float32(0), np.float32(1e-9)
        for i in range(count):
            seen = (residuals[i] + greys[i]) / tolerances[i]
            residuals[i] = seen if greys[i] >= 0 else np.float32(UNSEEN)
        for i in range(count):
            fit = one / (one + residuals[i] * residuals[i] * np.float32(OUTLIER_SCALE**-2))
            robust_weights[i] = weights[i] * fit * fit
            fitting += weights[i] * fit
            total += weights[i]
        cost = float(1 - fitting / total)
        if iteration == iterations:
            break
        if iteration % 2 == 0:  # the Hessian changes slowly, and costs more than the rest
            _fill_jacobian(
                shape,
                deformations,
                appearance_basis,
                gradients,
                tolerances,
                parameters,
                intrinsics[0],
                projected,
                jacobian,
            )
            for a in range(size):
                row = jacobian[a]
                for i in range(count):
                    weighted[i] = row[i] * robust_weights[i]
                for b in range(a + 1):
                    normal[a, b] = _dot(weighted, jacobian[b])
                normal[a, a] = normal[a, a] * 1.0001 + prior_precision[a] + 1e-9
        for i in range(count):
            weighted[i] = residuals[i] * robust_weights[i]
        difference = _difference(parameters, prior)
        for a in range(size):
            gradient[a] = -_dot(weighted, jacobian[a]) - prior_precision[a] * difference[a]
        step = _solve(normal, gradient)
        if not np.isfinite(step.sum()):
            break
        _take_step(parameters, step)
        moved_mm = RELIEF_MM * np.abs(step[:3]).max() + np.abs(step[3:5]).max()
        if moved_mm * intrinsics[0] < CONVERGED_PX * abs(parameters[Z_MM]):
            break
    return parameters, residuals, cost
