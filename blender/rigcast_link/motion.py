"""The joints and one clip of a GLB that rigcast wrote.

Blender's importers are operators: they make objects, leave the user's mode, change the selection and hold up
the main thread. This reads the little that an action needs, on any thread.
"""

import json
import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import LinkError
from .transforms import Array, compose, decompose, inverse, slerp, unit, without_flips

Json = dict[str, Any]

FLOAT = 5126
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
W_FIRST = [3, 0, 1, 2]


@dataclass(frozen=True, eq=False)
class Joint:
    """A node of the file. Its matrices are in the file's world."""

    name: str
    parent: "Joint | None"
    rest: Array
    bind: Array | None
    """In the space of the skin, which is not always the world."""
    frames: Array
    """One matrix for each frame, or a single one if the joint never moves."""


@dataclass(frozen=True)
class Motion:
    joints: list[Joint]
    """Parents come first."""
    times: Array
    clip: str
    clips: list[str]


def read_binds(data: bytes) -> dict[str, Array]:
    """Bind matrices, by their joints' names."""
    file = _File(data)
    return {file.name(index): bind for index, bind in file.binds().items()}


def read_motion(data: bytes, clip: str, binds: dict[str, Array]) -> Motion:
    """With no `clip`, the first one. Any `binds` stand in for the file's own."""
    file = _File(data)
    animations = file.json.get("animations", [])
    clips = [animation["name"] for animation in animations]
    if not clips or (clip and clip not in clips):
        raise LinkError(f'The output has no clip "{clip}"' if clip else "The output has no clip")
    animation = animations[clips.index(clip) if clip else 0]

    fps = animation["extras"]["fps"]
    seconds = max(file.json["accessors"][sampler["input"]]["max"][0] for sampler in animation["samplers"])
    times = np.minimum(np.arange(math.ceil(seconds * fps - 0.01) + 1) / fps, seconds)
    return Motion(file.joints(animation, times, binds), times, animation["name"], clips)


class _File:
    def __init__(self, data: bytes) -> None:
        (length,) = struct.unpack_from("<I", data, 12)
        self.json: Json = json.loads(data[20 : 20 + length])
        self.binary = memoryview(data)[28 + length :]

    def name(self, node: int) -> str:
        return str(self.json["nodes"][node].get("name") or f"#{node}")

    def joints(self, animation: Json, times: Array, given: dict[str, Array]) -> list[Joint]:
        nodes = self.json["nodes"]
        samplers = {
            (channel["target"]["node"], channel["target"]["path"]): animation["samplers"][channel["sampler"]]
            for channel in animation["channels"]
        }
        binds = {index: given.get(self.name(index)) for index in range(len(nodes))} if given else self.binds()
        children = {child for node in nodes for child in node.get("children", [])}
        waiting: list[tuple[int, Joint | None]] = [(top, None) for top in range(len(nodes)) if top not in children]
        waiting.reverse()
        joints = []
        while waiting:
            index, parent = waiting.pop()
            still = _transform(nodes[index])
            moving = [
                self.sample(samplers[index, path], times) if (index, path) in samplers else value
                for path, value in zip(("translation", "rotation", "scale"), still, strict=True)
            ]
            rest, frames = compose(*still), compose(*moving)
            if parent:
                rest, frames = parent.rest @ rest, parent.frames @ frames
            joints.append(Joint(self.name(index), parent, rest, binds.get(index), frames))
            waiting += [(child, joints[-1]) for child in reversed(nodes[index].get("children", []))]
        return joints

    def binds(self) -> dict[int, Array]:
        found: dict[int, Array] = {}
        for skin in self.json.get("skins", []):
            if "inverseBindMatrices" in skin:
                matrices = self.floats(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                found.update(zip(skin["joints"], inverse(matrices), strict=False))
        return found

    def sample(self, sampler: Json, times: Array) -> Array:
        keys, values = self.floats(sampler["input"])[:, 0], self.floats(sampler["output"])
        # Key times are single floats, so a frame may fall just short of its own key.
        place = np.interp(times * (1 + 1e-7), keys, np.arange(len(keys)))
        before = place.astype(int)
        after = np.minimum(before + 1, len(keys) - 1)
        part = (place - before)[:, None] * (sampler.get("interpolation") != "STEP")
        if values.shape[1] == 3:
            return np.asarray(values[before] * (1 - part) + values[after] * part)
        values = without_flips(unit(values[:, W_FIRST]))
        return slerp(values[before], values[after], part)

    def floats(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        if accessor["componentType"] != FLOAT or "extensions" in view:
            raise LinkError("The output's skin is compressed. Export it with mesh = false")
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        width = WIDTHS[accessor["type"]]
        return np.frombuffer(self.binary, "<f4", accessor["count"] * width, start).reshape(-1, width).astype(float)


def _transform(node: Json) -> tuple[Array, Array, Array]:
    if "matrix" in node:
        return decompose(np.array(node["matrix"], float).reshape(4, 4).T)
    return (
        np.array(node.get("translation", [0, 0, 0]), float),
        np.array(node.get("rotation", [0, 0, 0, 1]), float)[W_FIRST],
        np.array(node.get("scale", [1, 1, 1]), float),
    )
