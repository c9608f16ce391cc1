"""Where rigcast says that joints and skin are: a plain GLB that it wrote, posed by the glTF rules."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MILLIMETRE = 1e-3
TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


@dataclass
class Frame:
    """In metres, with Y up. `box` is the two corners around all posed vertices."""

    joints: dict[str, Array]
    box: Array | None = None


def box_around(points: list[Array]) -> Array | None:
    return np.array([np.vstack(points).min(0), np.vstack(points).max(0)]) if points else None


def gap(ours: list[Frame], theirs: list[Frame]) -> float:
    """The farthest that any joint of ours, or the skin's box if both have one, lies from theirs."""
    worst = 0.0
    for own, other in zip(ours, theirs, strict=True):
        assert own.joints and not own.joints.keys() - other.joints.keys(), own.joints.keys() - other.joints.keys()
        gaps = [np.linalg.norm(place - other.joints[name]) for name, place in own.joints.items()]
        if own.box is not None and other.box is not None:
            gaps.append(np.abs(own.box - other.box).max())
        worst = float(np.max([worst, *gaps]))
    return worst


def slerp(first: Array, second: Array, share: float) -> Array:
    second = second if first @ second >= 0 else -second
    angle = np.arccos(min(1.0, first @ second / np.linalg.norm(first) / np.linalg.norm(second)))
    weights = np.array([1 - share, share])
    return np.asarray(weights * np.sinc(weights * angle / np.pi) @ np.array([first, second]))


def matrix_of(node: dict[str, Any]) -> Array:
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    rotation = np.array(node.get("rotation", [0, 0, 0, 1]), float)
    rotation /= np.linalg.norm(rotation)
    cross, matrix = np.cross(np.eye(3), rotation[:3]), np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * rotation[3] * cross + 2 * cross @ cross) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


class Glb:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        self.json, self.binary = json.loads(data[20:end]), data[end + 8 :]
        self.names = [node.get("name", f"#{index}") for index, node in enumerate(self.json["nodes"])]
        self.joints = sorted({joint for skin in self.json.get("skins", []) for joint in skin["joints"]})
        self.clip = self.json.get("animations", [{"channels": [], "samplers": [], "extras": {"fps": 30}}])[0]

    def elements(self, place: dict[str, Any], kind: int, count: int, width: int) -> Array:
        view, size = self.json["bufferViews"][place["bufferView"]], np.dtype(TYPES[kind]).itemsize
        offset, stride = view.get("byteOffset", 0) + place.get("byteOffset", 0), view.get("byteStride", size * width)
        return np.ndarray((count, width), TYPES[kind], self.binary, offset, (stride, size)).astype(float)

    def accessor(self, index: int) -> Array:
        item = self.json["accessors"][index]
        kind, count, width = item["componentType"], item["count"], WIDTHS[item["type"]]
        values = self.elements(item, kind, count, width) if "bufferView" in item else np.zeros((count, width))
        return values / np.iinfo(TYPES[kind]).max if item.get("normalized") else values

    def times(self) -> list[float]:
        """Five whole frames of the first clip, both ends among them."""
        fps = self.clip["extras"]["fps"]
        end = max((self.json["accessors"][item["input"]]["max"][0] for item in self.clip["samplers"]), default=0)
        return sorted({int(end * fps * share + 0.01) / fps for share in (0, 0.23, 0.5, 0.81, 1)})

    def nodes_at(self, time: float) -> list[dict[str, Any]]:
        nodes = [dict(node) for node in self.json["nodes"]]
        for channel in self.clip["channels"]:
            sampler, path = self.clip["samplers"][channel["sampler"]], channel["target"]["path"]
            keys = self.accessor(sampler["input"])[:, 0]
            values = self.accessor(sampler["output"]).reshape(len(keys), -1)
            place = float(np.interp(time + 1e-6, keys, np.arange(len(keys))))
            first, second = values[int(place)], values[min(int(place) + 1, len(keys) - 1)]
            share = 0.0 if sampler.get("interpolation") == "STEP" else place % 1
            value = slerp(first, second, share) if path == "rotation" else first + (second - first) * share
            nodes[channel["target"]["node"]][path] = value
        return nodes

    def world(self, time: float) -> Array:
        nodes = self.nodes_at(time)
        world = np.array([matrix_of(node) for node in nodes])
        pending = list(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", [])})
        for parent in pending:
            for child in nodes[parent].get("children", []):
                world[child] = world[parent] @ world[child]
                pending.append(child)
        return world

    def vertices(self, world: Array) -> list[Array]:
        posed = []
        for index, node in enumerate(self.json["nodes"]):
            for primitive in self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
                data = {name: self.accessor(accessor) for name, accessor in primitive["attributes"].items()}
                matrices = world[index]
                if "skin" in node:
                    skin = self.json["skins"][node["skin"]]
                    palette = world[skin["joints"]] @ self.accessor(skin["inverseBindMatrices"]).reshape(
                        -1, 4, 4
                    ).swapaxes(1, 2)
                    weights = data["WEIGHTS_0"] / data["WEIGHTS_0"].sum(1, keepdims=True)
                    matrices = np.einsum("vk,vkij->vij", weights, palette[data["JOINTS_0"].astype(int)])
                posed.append((matrices[..., :3, :3] @ data["POSITION"][..., None])[..., 0] + matrices[..., :3, 3])
        return posed

    def frames(self, times: list[float], skin: bool = True) -> list[Frame]:
        worlds = [self.world(time) for time in times]
        return [
            Frame(
                {self.names[joint]: world[joint, :3, 3] for joint in self.joints},
                box_around(self.vertices(world) if skin else []),
            )
            for world in worlds
        ]
