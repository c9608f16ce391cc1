// Drives one three.js model from another. Both come from the glTF files that the set-up was made from.
import { PropertyBinding } from "three";

import { FLOATS_PER_JOINT, Instance, RigcastError } from "./index.js";

/** @typedef {import("three").Object3D} Object3D */

/**
 * For each joint, its node, if the model has one. The loader takes some characters out of names, and keeps the file's own.
 * @param {import("./index.js").Joint[]} joints
 * @param {Object3D} model
 */
function nodesOf(joints, model) {
  /** @type {Map<string, Object3D[]>} */
  const named = new Map();
  model.traverse((node) => {
    const name = PropertyBinding.sanitizeNodeName(node.userData.name ?? node.name);
    named.set(name, [...(named.get(name) ?? []), node]);
  });
  /** @type {(Object3D | undefined)[]} */
  const nodes = [];
  for (const { name, parent } of joints) {
    const namesakes = named.get(PropertyBinding.sanitizeNodeName(name)) ?? [];
    nodes.push(namesakes.find((node) => node.parent === (nodes[parent] ?? model)) ?? namesakes[0]);
  }
  if (nodes.filter(Boolean).length < joints.length / 2) {
    throw new RigcastError("joint_count", `the bones of "${model.name}" do not have the set-up's names`);
  }
  return nodes;
}

export class Follower {
  #source;
  #target;

  /**
   * @param {import("./index.js").Retargeter} retargeter
   * @param {Object3D} source
   * @param {Object3D} target
   */
  constructor(retargeter, source, target) {
    this.#source = nodesOf(retargeter.sourceJoints, source);
    this.#target = nodesOf(retargeter.targetJoints, target);
    /** For its LOD, profile and ground, `reset` and `free`. */
    this.instance = new Instance(retargeter);
  }

  /**
   * Call it each frame, after the source's mixer.
   * @param {number} seconds Since the last frame.
   */
  update(seconds) {
    const { source, target } = this.instance;
    for (let joint = 0, at = 0; joint < this.#source.length; joint++, at += FLOATS_PER_JOINT) {
      const node = this.#source[joint];
      node?.position.toArray(source, at);
      node?.quaternion.toArray(source, at + 3);
      node?.scale.toArray(source, at + 7);
    }
    this.instance.retarget(seconds);
    for (let joint = 0, at = 0; joint < this.#target.length; joint++, at += FLOATS_PER_JOINT) {
      const node = this.#target[joint];
      node?.position.fromArray(target, at);
      node?.quaternion.fromArray(target, at + 3);
      node?.scale.fromArray(target, at + 7);
    }
  }
}
