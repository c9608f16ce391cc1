// Reads joints' transforms out of a character's poses and tracks.
import { Matrix4, Object3D, Quaternion, Vector3 } from "three";

import type { Pose } from "../gen/rigcast/v1/live_pb";
import type { Character } from "../gen/rigcast/v1/scene_pb";

/** Copies, since bytes in a message need not be aligned. */
export function floatsOf(bytes: Uint8Array): Float32Array {
  return new Float32Array(bytes.slice().buffer);
}

/** A joint's transform in its parent. */
export type Local = Pick<Object3D, "position" | "quaternion" | "scale">;

export function newLocal(): Local {
  return { position: new Vector3(), quaternion: new Quaternion(), scale: new Vector3(1, 1, 1) };
}

/** Parts that the pose leaves out stay as they are. */
export function readPose(pose: Pose | undefined, joint: number, into: Local): Local {
  if (pose?.translations.length) into.position.fromArray(pose.translations, joint * 3);
  if (pose?.rotations.length) into.quaternion.fromArray(pose.rotations, joint * 4);
  if (pose?.scales.length) into.scale.fromArray(pose.scales, joint * 3);
  return into;
}

export function restOf(character: Character, joint: number, into = newLocal()): Local {
  return readPose(character.skeleton?.rest, joint, into);
}

export function retargetPoseOf(character: Character, joint: number, into = newLocal()): Local {
  return readPose(character.pose, joint, restOf(character, joint, into));
}

/** The joint and all above it, the top first. */
export function lineage(character: Character, joint: number): number[] {
  const line = [];
  for (let at = joint; at >= 0; at = character.skeleton?.parents[at] ?? -1) line.push(at);
  return line.reverse();
}

const nextVector = new Vector3();
const nextTurn = new Quaternion();

/** Where the keys on either side of a frame start, in values of `width` floats. */
function keysAround(values: Float32Array, width: number, frame: number): [number, number] {
  const last = values.length / width - 1;
  return [Math.min(Math.floor(frame), last) * width, Math.min(Math.ceil(frame), last) * width];
}

function sampleVector(values: Float32Array, frame: number, into: Vector3): void {
  if (values.length === 0) return;
  const [from, to] = keysAround(values, 3, frame);
  into.fromArray(values, from).lerp(nextVector.fromArray(values, to), frame % 1);
}

function sampleTurn(values: Float32Array, frame: number, into: Quaternion): void {
  if (values.length === 0) return;
  const [from, to] = keysAround(values, 4, frame);
  into.fromArray(values, from).slerp(nextTurn.fromArray(values, to), frame % 1);
}

export class Motion {
  private readonly tracks;
  private readonly morphs;

  constructor(private readonly character: Character) {
    this.tracks = new Map(
      character.tracks.map(({ joint, translations, rotations, scales }) => [
        joint,
        { translations: floatsOf(translations), rotations: floatsOf(rotations), scales: floatsOf(scales) },
      ]),
    );
    this.morphs = new Map(character.morphs.map(({ name, weights }) => [name, floatsOf(weights)]));
  }

  sample(joint: number, frame: number, into: Local): void {
    restOf(this.character, joint, into);
    const track = this.tracks.get(joint);
    if (track === undefined) return;
    sampleVector(track.translations, frame, into.position);
    sampleTurn(track.rotations, frame, into.quaternion);
    sampleVector(track.scales, frame, into.scale);
  }

  turns(joint: number): boolean {
    return (this.tracks.get(joint)?.rotations.length ?? 0) > 4;
  }

  morphWeight(name: string, frame: number): number {
    const weights = this.morphs.get(name);
    return weights?.[Math.min(Math.round(frame), weights.length - 1)] ?? 0;
  }

  /** From a joint's own space to model space. */
  matrix(joint: number, frame: number): Matrix4 {
    const local = newLocal();
    return lineage(this.character, joint).reduce((above, at) => {
      this.sample(at, frame, local);
      return above.multiply(new Matrix4().compose(local.position, local.quaternion, local.scale));
    }, new Matrix4().fromArray(this.character.toModel));
  }

  /** Where a joint is in model space, at each of the frames. */
  path(joint: number, frames: readonly number[]): Vector3[] {
    return frames.map((frame) => new Vector3().setFromMatrixPosition(this.matrix(joint, frame)));
  }
}
