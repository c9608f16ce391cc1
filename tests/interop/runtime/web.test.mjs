// The packed npm package, against the Rust result. It runs in a folder with setup.json and reference.bin.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Instance, Retargeter, Runtime } from "rigcast-runtime";
import { Follower } from "rigcast-runtime/three";
import { AnimationMixer, Group } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const bytes = (file) => new Uint8Array(readFileSync(file));
const model = (file) => new GLTFLoader().parseAsync(bytes(file).buffer, "");
const runtime = await Runtime.load(
  bytes(new URL(import.meta.resolve("rigcast-runtime/rigcast_runtime.wasm"))),
);
const retargeter = new Retargeter(runtime, bytes("setup.json"));
const [from, to] = [retargeter.sourceJoints.length * 10, retargeter.targetJoints.length * 10];
const reference = new Float32Array(bytes("reference.bin").buffer);
const frames = Array.from({ length: reference.length / (from + to) }, (_, frame) => {
  const at = frame * (from + to);
  return { source: reference.slice(at, at + from), target: reference.slice(at + from, at + from + to) };
});

test("every frame has the bits of the Rust result, also after the memory has grown", () => {
  const instance = new Instance(retargeter);
  assert(frames.length > 30);
  for (const { source, target } of frames) {
    runtime.memory.grow(1);
    instance.source.set(source);
    instance.retarget(1 / 30);
    assert.deepEqual(instance.target, target);
  }
});

test("a three.js character follows a clip", async () => {
  const [source, target] = [await model("clip.glb"), await model("character.glb")];
  const [follower, mixer] = [
    new Follower(retargeter, source.scene, target.scene),
    new AnimationMixer(source.scene),
  ];
  mixer.clipAction(source.animations[0]).play();
  const foot = retargeter.feet[0];
  const node = target.scene.getObjectByName(retargeter.targetJoints[foot].name);
  for (const [frame, { target: expected }] of frames.slice(0, -1).entries()) {
    mixer.setTime(frame / 30);
    follower.update(1 / 30);
    assert(
      node.quaternion.angleTo(node.quaternion.clone().fromArray(expected, foot * 10 + 3)) < 0.005,
      `frame ${frame}`,
    );
  }
  assert.throws(() => new Follower(retargeter, source.scene, new Group()), /do not have the set-up's names/);
});

test("ground lifts a foot, and mistakes have codes and texts", () => {
  const [level, raised] = [new Instance(retargeter), new Instance(retargeter)];
  raised.setGround(0, { height: 0.1, normal: [0, 1, 0] });
  for (const instance of [level, raised]) instance.retarget(0);
  assert.notDeepEqual(raised.target, level.target);
  assert.throws(() => new Retargeter(runtime, new Uint8Array(3)), {
    code: "damaged",
    message: /rigcast setup/,
  });
  assert.throws(() => level.setProfile("né"), { code: "unknown_profile", message: /"né"/ });
  level.setProfile();
  level.source[0] = NaN;
  assert.throws(() => level.retarget(0), { code: "bad_number" });
  level.free();
  assert.throws(() => level.retarget(0), /freed/);
});
