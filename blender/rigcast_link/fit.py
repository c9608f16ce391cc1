"""Puts a motion on an armature's bones, whichever way they were imported.

Importers choose the bones' axes, so no local transform is copied. Each bone moves from its rest as its joint does
from the same pose, which is what the skin follows.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from .errors import LinkError
from .motion import Joint, Motion
from .rest import Y_UP_TO_Z_UP, find_rest
from .transforms import Array, decompose, inverse, without_flips

LONGEST_NAME = 63
LEAST_SLIDE = 2e-4  # of the armature's size


@dataclass(frozen=True, eq=False)
class Bone:
    name: str
    parent: "Bone | None"
    rest: Array
    """In the armature's space."""


@dataclass(frozen=True)
class Keys:
    """A bone's `matrix_basis` on each frame."""

    locations: Array
    rotations: Array
    scales: Array


@dataclass(frozen=True)
class Fit:
    motion: Motion
    keys: dict[str, Keys]
    """For the bones that have a joint."""
    sliding: list[str]
    """The bones that leave their place on their parent."""
    home: Array
    """The armature's `matrix_world` with which the motion is where the file has it."""


def fit(motion: Motion, bones: list[Bone]) -> Fit:
    """Parents must come first in `bones`."""
    joints = _pair(motion.joints, bones)
    if len(joints) < 3:
        raise LinkError("The armature's bones do not have the names of this output's joints")
    rest = find_rest({joint: bone.rest[:3, 3] for bone, joint in joints.items()})

    shape = (len(motion.times), 4, 4)
    moved: dict[Bone | None, Array] = {None: np.eye(4)}
    keys = {}
    for bone in bones:
        if joint := joints.get(bone):
            moved[bone] = rest.world_to_armature @ joint.frames @ inverse(rest.pose[joint])
            local = inverse(moved[bone.parent] @ bone.rest) @ moved[bone] @ bone.rest
            locations, rotations, scales = decompose(np.broadcast_to(local, shape))
            keys[bone.name] = Keys(locations, without_flips(rotations), scales)
        else:
            moved[bone] = moved[bone.parent]
    least = LEAST_SLIDE * np.linalg.norm(np.ptp([bone.rest[:3, 3] for bone in joints], axis=0))
    sliding = [name for name, keyed in keys.items() if np.abs(keyed.locations).max() > least]
    return Fit(motion, keys, sliding, Y_UP_TO_Z_UP @ inverse(rest.world_to_armature))


def _pair(joints: list[Joint], bones: list[Bone]) -> dict[Bone, Joint]:
    """By name, which Blender cuts short and numbers where it repeats. The parent then tells namesakes apart."""
    named = defaultdict(list)
    for joint in joints:
        named[joint.name.encode()[:LONGEST_NAME].decode(errors="ignore")].append(joint)
    paired: dict[Bone, Joint] = {}
    for bone in bones:
        namesakes = named[bone.name] or named[_as_in_file(bone.name)]
        if namesakes:
            parent = bone.parent and paired.get(bone.parent)
            paired[bone] = max(namesakes, key=lambda joint: (joint.parent is parent, joint.bind is not None))
            namesakes.remove(paired[bone])
    return paired


def _as_in_file(name: str) -> str:
    """The glTF importer calls a nameless node `Node_7`, and rigcast `#7`."""
    return re.sub(r"^Node_(?=\d+$)", "#", re.sub(r"\.\d{3}$", "", name))
