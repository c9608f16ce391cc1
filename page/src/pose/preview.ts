// What the viewport shows of a pose ahead of the daemon: the joint in hand, and the blend slider.
import { signal } from "@preact/signals";
import type { Quaternion, Vector3 } from "three";

import type { Character } from "../gen/rigcast/v1/scene_pb";
import { type Side, side } from "../state/selection";
import { type Local, newLocal, restOf, retargetPoseOf } from "../viewport/motion";

/** A new transform of one joint in its parent. */
export interface Placement {
  side: Side;
  joint: number;
  rotation: Quaternion;
  translation?: Vector3;
  /** The gizmo has it, and it is not yet an edit. */
  dragging?: boolean;
}

/** Shown in place of the scene's own pose, until the scene has caught up. */
export const heldJoint = signal<Placement | undefined>(undefined);
/** Makes a placement an edit. The Pose panel sets it, while it has a pose to edit. */
export const mover = signal<((placement: Placement) => void) | undefined>(undefined);
/** What the gizmo does to the pelvis. Other joints only turn. */
export const placing = signal<"turn" | "shift">("turn");
/** From 0, the rest pose, to 1. */
export const blend = signal(1);

/** A joint of the retarget pose, with the joint in hand where it is held. */
export function editedPoseOf(character: Character, owner: Side, joint: number, into = newLocal()): Local {
  retargetPoseOf(character, joint, into);
  const held = heldJoint.value;
  if (held?.side === owner && held.joint === joint) {
    into.quaternion.copy(held.rotation);
    if (held.translation) into.position.copy(held.translation);
  }
  return into;
}

export function blendedPoseOf(character: Character, owner: Side, joint: number, into: Local): void {
  editedPoseOf(character, owner, joint, into);
  if (owner !== side.value || blend.value === 1) return;
  const rest = restOf(character, joint);
  into.quaternion.slerp(rest.quaternion, 1 - blend.value);
  into.position.lerp(rest.position, 1 - blend.value);
}
