"""A protein's backbone as a smooth tube of triangles."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

RADIUS = 0.8
SIDES = 8
RINGS_PER_RESIDUE = 4
# Neighbouring alpha carbons are 3.8 ångström apart; more means residues are missing.
LONGEST_BOND = 4.5


class Tube(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    residue: np.ndarray
    """For each vertex, the index of its alpha carbon."""


def tube_through(carbons: np.ndarray) -> Tube:
    """Centred, with the longest extent along z and the shortest along y."""
    centred = carbons - carbons.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, [1, 0, 2]]
    # A reflection would turn the helices left-handed.
    axes[:, 0] *= np.linalg.det(axes)
    points = centred @ axes
    breaks = np.flatnonzero(np.linalg.norm(np.diff(points, axis=0), axis=1) > LONGEST_BOND) + 1
    vertices, triangles, residues, count = [], [], [], 0
    for stretch in np.split(np.arange(len(points)), breaks):
        rings, along = _rings(points[stretch])
        vertices.append(rings.reshape(-1, 3))
        triangles.append(count + _triangles(len(rings)))
        residues.append(stretch[along].repeat(SIDES))
        count += len(rings) * SIDES
    return Tube(*map(np.concatenate, (vertices, triangles, residues)))


def _rings(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    last = len(points) - 1
    if not last:
        points = points + np.array([[0, 0, -RADIUS], [0, 0, RADIUS]])
    steps = np.linspace(0, len(points) - 1, (len(points) - 1) * RINGS_PER_RESIDUE + 1)
    spline = CubicSpline(np.arange(len(points)), points)
    tangents = spline(steps, 1)
    tangents /= np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-9)
    # Each normal follows from the one before, so that the tube does not twist.
    normals, normal = np.empty_like(tangents), np.eye(3)[np.abs(tangents[0]).argmin()]
    for index, tangent in enumerate(tangents):
        normal = normal - tangent * (normal @ tangent)
        normals[index] = normal = normal / np.linalg.norm(normal)
    angles = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)[:, None]
    around = normals[:, None] * np.cos(angles) + np.cross(tangents, normals)[:, None] * np.sin(
        angles
    )
    return spline(steps)[:, None] + RADIUS * around, np.minimum(steps.round().astype(int), last)


def _triangles(rings: int) -> np.ndarray:
    here = np.arange((rings - 1) * SIDES)
    beside = here - here % SIDES + (here + 1) % SIDES
    return np.concatenate(
        [
            np.column_stack([here, beside, here + SIDES]),
            np.column_stack([beside, beside + SIDES, here + SIDES]),
        ]
    )
