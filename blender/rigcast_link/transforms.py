"""Transforms in bulk: `mathutils` takes one at a time, which is too slow for a long clip.

Quaternions are w, x, y, z. Any leading axes, such as frames, carry through.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


def inverse(matrix: Array) -> Array:
    """A joint that is hidden by a scale of zero has no true inverse."""
    return np.linalg.inv(matrix) if np.all(np.linalg.det(matrix) != 0) else np.linalg.pinv(matrix)


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def transformed(matrix: Array, points: Array) -> Array:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def compose(location: Array, rotation: Array, scale: Array) -> Array:
    w, x, y, z = np.moveaxis(unit(rotation), -1, 0)
    rows = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    linear = 2 * np.moveaxis(np.array(rows), (0, 1), (-2, -1)) * scale[..., None, :]
    matrix = np.zeros((*np.broadcast_shapes(linear.shape[:-2], location.shape[:-1]), 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = linear, location, 1
    return matrix


def decompose(matrix: Array) -> tuple[Array, Array, Array]:
    """Location, rotation and scale. A mirror is a negative scale on every axis, as in Blender."""
    linear = matrix[..., :3, :3]
    scale = np.linalg.norm(linear, axis=-2) * np.where(np.linalg.det(linear) < 0, -1, 1)[..., None]
    turn = linear / np.where(scale == 0, 1, scale)[..., None, :]
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(turn, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own parts, so the row of the largest part is the most exact.
    rows = [
        [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
    ]
    products = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    largest = np.diagonal(products, axis1=-2, axis2=-1).argmax(axis=-1)
    return matrix[..., :3, 3], unit(np.take_along_axis(products, largest[..., None, None], -2)[..., 0, :]), scale


def without_scale(matrix: Array) -> Array:
    location, rotation, _ = decompose(matrix)
    return compose(location, rotation, np.ones(3))


def without_flips(rotations: Array) -> Array:
    """The same rotations, signed so that each is on the short arc from the one before."""
    flips = np.where(np.sum(rotations[1:] * rotations[:-1], axis=-1) < 0, -1, 1)
    return np.asarray(rotations * np.cumprod([-1 if rotations[0, 0] < 0 else 1, *flips])[:, None])


def slerp(start: Array, end: Array, part: Array) -> Array:
    angle = np.arccos(np.clip(np.sum(start * end, axis=-1, keepdims=True), -1, 1)) / np.pi
    # sinc has no pole where the two are equal.
    return unit(start * (1 - part) * np.sinc((1 - part) * angle) + end * part * np.sinc(part * angle))


def similarity(points: Array, onto: Array) -> Array:
    """The turn, even scale and shift that bring `points` nearest to `onto`, by Umeyama's method."""
    centred = points - points.mean(axis=0)
    left, spread, right = np.linalg.svd((onto - onto.mean(axis=0)).T @ centred)
    proper = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    matrix = np.eye(4)
    matrix[:3, :3] = (left * proper) @ right * (spread @ proper) / max(np.sum(centred**2), 1e-30)
    matrix[:3, 3] = onto.mean(axis=0) - matrix[:3, :3] @ points.mean(axis=0)
    return matrix
