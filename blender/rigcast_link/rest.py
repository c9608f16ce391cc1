"""Finds the pose that an armature rests in, and how its space lies in the file's world.

Importers choose the armature's space, and rest it in the file's bind pose or in its node pose. Where the bones'
heads are tells which.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .errors import LinkError
from .motion import Joint
from .transforms import Array, inverse, similarity, transformed, without_scale

Y_UP_TO_Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], float)

# The mean distance from heads to joints, as a share of the armature's size.
SAME_POSE = 1e-4
SAME_CHARACTER = 0.01


@dataclass(frozen=True)
class Rest:
    pose: dict[Joint, Array]
    """In the armature's space."""
    world_to_armature: Array


def find_rest(heads: dict[Joint, Array]) -> Rest:
    """`heads` has the place of each joint's bone, parents first."""
    places = np.array(list(heads.values()))
    tried = []
    for rest in _likely_rests(heads):
        gap = _gap(np.array([rest.pose[joint][:3, 3] for joint in heads]), places)
        if gap <= SAME_POSE:
            return rest
        tried.append((gap, rest))
    gap, rest = min(tried, key=lambda one: one[0])
    if gap > SAME_CHARACTER:
        raise LinkError("The armature's shape or rest pose is not the target's. Import the target's own file")
    return rest


def _likely_rests(heads: dict[Joint, Array]) -> Iterator[Rest]:
    above = next(iter(heads)).parent
    holder = above.rest if above else np.eye(4)
    # The glTF importer takes the skin's space for that of the node above the bones, or leaves the topmost as it is.
    for bind_top in (False, True):
        yield Rest(_as_gltf_bones(list(heads), holder, bind_top), Y_UP_TO_Z_UP @ inverse(holder))

    # Other importers, and armatures whose transform was applied.
    space = _armature_space(heads, holder)
    if sum(joint.bind is not None for joint in heads) >= 3:
        yield Rest(_bind_pose(heads, space), space)
    yield Rest({joint: space @ joint.rest for joint in heads}, space)


def _as_gltf_bones(joints: list[Joint], holder: Array, bind_top: bool) -> dict[Joint, Array]:
    """Bones rest with no scale, and their poses carry it."""
    pose: dict[Joint, Array] = {}
    for joint in joints:
        parent = joint.parent if joint.parent in pose else None
        if joint.bind is not None and parent and parent.bind is not None:
            local = inverse(parent.bind) @ joint.bind
        elif joint.bind is not None and not parent and bind_top:
            local = joint.bind
        else:
            local = inverse(parent.rest if parent else holder) @ joint.rest
        pose[joint] = (pose[parent] if parent else Y_UP_TO_Z_UP) @ without_scale(local)
    return pose


def _armature_space(heads: dict[Joint, Array], holder: Array) -> Array:
    nodes, places = np.array([joint.rest[:3, 3] for joint in heads]), np.array(list(heads.values()))
    fitted = similarity(nodes, places)
    if _gap(transformed(fitted, nodes), places) <= SAME_POSE:
        return fitted

    # The poses differ, so a fit would lean. The space is the holder's or the world's, with either axis up.
    bones = [(joint, joint.parent) for joint in heads if joint.parent in heads and joint.parent]
    lengths = np.array([np.linalg.norm(heads[joint] - heads[parent]) for joint, parent in bones])
    spans = np.array([np.linalg.norm((joint.rest - parent.rest)[:3, 3]) for joint, parent in bones])
    ratios = lengths[spans > 0] / spans[spans > 0]
    scale = np.diag([*[np.median(ratios) if len(ratios) else 1] * 3, 1])
    spaces = [scale @ up @ at for at in (inverse(without_scale(holder)), np.eye(4)) for up in (np.eye(4), Y_UP_TO_Z_UP)]

    def misfit(space: Array) -> tuple[float, float]:
        moved = transformed(space, nodes)
        return round(_gap(moved - moved.mean(axis=0) + places.mean(axis=0), places), 3), _gap(moved, places)

    return min(spaces, key=misfit)


def _bind_pose(heads: dict[Joint, Array], space: Array) -> dict[Joint, Array]:
    """A joint that moves no skin may have any bind matrix or none, and importers let it ride on its parent."""
    bound = {joint: joint.bind for joint in heads if joint.bind is not None}
    binds, places = np.array([bind[:3, 3] for bind in bound.values()]), np.array([heads[joint] for joint in bound])
    skin_to_armature = similarity(binds, places)
    for _ in range(8):
        misses = np.linalg.norm(transformed(skin_to_armature, binds) - places, axis=1)
        best = np.argsort(misses)[: max(3, len(misses) // 2)]
        skin_to_armature = similarity(binds[best], places[best])

    pose: dict[Joint, Array] = {}
    near = SAME_POSE * np.linalg.norm(np.ptp(places, axis=0))
    for joint, head in heads.items():
        parent = joint.parent
        pose[joint] = (pose[parent] @ inverse(parent.rest) if parent and parent in pose else space) @ joint.rest
        if joint in bound:
            bind = skin_to_armature @ bound[joint]
            if np.linalg.norm(bind[:3, 3] - head) <= np.linalg.norm(pose[joint][:3, 3] - head) + near:
                pose[joint] = bind
    return pose


def _gap(points: Array, heads: Array) -> float:
    return float(np.linalg.norm(points - heads, axis=1).mean() / np.linalg.norm(np.ptp(heads, axis=0)))
