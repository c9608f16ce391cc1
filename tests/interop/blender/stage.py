"""A workspace with its daemon, and a Blender scene that follows it."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np

REPOSITORY = Path(__file__).resolve().parents[3]
RIGCAST = os.environ["RIGCAST"]
FRAMES = (0, 17, 50)
MILLIMETRE = 0.001


class Stage:
    def __init__(self, add_on, root):
        self.add_on, self.root = add_on, root
        self.preferences = bpy.context.preferences.addons[add_on.__name__].preferences
        self.preferences.program = RIGCAST
        clear()

    def make(self, target=REPOSITORY / "assets/characters/stout.glb", to=("out/walk.glb",), keys=""):
        clips = self.root / "clips"
        clips.mkdir(parents=True)
        shutil.copy(REPOSITORY / "assets/clips/walk.glb", clips)
        self.run("init", ".", "--source", "clips", "--target", target)
        (self.rule,) = self.root.glob("configs/exports/*.toml")
        (rig,) = (rig.stem for rig in self.root.glob("rigs/*.toml") if "\nasset = " in rig.read_text())
        self.rule.write_text(f'format = 1\nclips = ["clips"]\ntargets = ["{rig}"]\nto = {list(to)}\n{keys}\n')

    def run(self, *arguments):
        subprocess.run([RIGCAST, "-C", self.root, *arguments], check=True, stdout=subprocess.DEVNULL)

    def follow(self):
        bpy.context.scene.rigcast.workspace = str(self.root)

    def start(self):
        self.run("watch", "--detach")
        self.follow()

    def close(self):
        self.add_on.live.close()
        if self.root.exists():
            self.run("stop")

    def append(self, text):
        self.rule.write_text(f"{self.rule.read_text()}{text}\n")

    def until(self, probe):
        """A headless Blender has no event loop to call the add-on's timer."""
        deadline = time.monotonic() + 120
        while True:
            self.add_on.live.tick()
            if probe():
                return
            assert time.monotonic() < deadline, f"gave up waiting, with the panel at: {self.panel()}"
            time.sleep(0.02)

    def link(self, armature, output="out/walk.glb"):
        armature.rigcast.output = output
        self.until(lambda: armature.rigcast.version)
        assert not armature.rigcast.problem

    def next_swap(self, armature, change):
        before = armature.rigcast.version
        change()
        self.until(lambda: armature.rigcast.version != before)
        assert not armature.rigcast.problem

    def panel(self):
        """What the panel says, and the buttons that it has."""
        layout = Layout()
        context = SimpleNamespace(**bpy.context.copy() | {"region": SimpleNamespace(width=10_000)})
        self.add_on.Panel.draw(SimpleNamespace(layout=layout), context)
        return " | ".join(layout.shown)


class Layout:
    """Stands in for a window's layout, and holds each call to Blender's own description of it."""

    def __init__(self):
        self.shown = []

    def __getattr__(self, name):
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def call(*arguments, **named):
            for key, value in named.items():
                assert parameters[key].type != "ENUM" or value in parameters[key].enum_items
            if name.startswith("prop"):
                assert arguments[1] in arguments[0].bl_rna.properties
            if name in ("label", "operator"):
                self.shown.append(arguments[0] if arguments else named["text"])
            return self

        return call


def clear():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30


def load(path, newer=False, **options):
    """Imports a file as a user does, and returns its armature, which is left active."""
    before = set(bpy.data.objects)
    if path.suffix == ".fbx" and newer:
        bpy.ops.wm.fbx_import(filepath=str(path), anim_offset=0)
    elif path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0, **options)
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True, **options)
    bpy.context.scene.render.fps = 30
    armatures = [item for item in set(bpy.data.objects) - before if item.type == "ARMATURE"]
    bpy.context.view_layer.objects.active = max(armatures, key=lambda armature: len(armature.data.bones))
    return bpy.context.object


def joints(armature, frames=FRAMES):
    places = {}
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        for bone in armature.pose.bones:
            places[frame, bone.name.replace("Node_", "#")] = np.array(armature.matrix_world @ bone.head)
    return places


def imported_joints(path, frames=FRAMES):
    before = set(bpy.data.user_map())
    active = bpy.context.object
    armature = load(path)
    # The FBX importer connects hips that stand over their root, which would pin them.
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in armature.data.edit_bones:
        bone.use_connect = False
    bpy.ops.object.mode_set(mode="OBJECT")
    places = joints(armature, frames)
    bpy.data.batch_remove(set(bpy.data.user_map()) - before)
    bpy.context.view_layer.objects.active = active
    return places


def gap(seen, expected):
    return max(np.linalg.norm(place - expected[key]) for key, place in seen.items())


def skin(frame):
    """Every posed vertex in the scene."""
    bpy.context.scene.frame_set(frame)
    graph = bpy.context.evaluated_depsgraph_get()
    places = []
    for item in (item for item in bpy.context.scene.objects if item.type == "MESH"):
        vertices, world = item.evaluated_get(graph).data.vertices, np.array(item.matrix_world)
        points = np.empty(3 * len(vertices), np.float32)
        vertices.foreach_get("co", points)
        places.append(points.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
    return np.concatenate(places)
