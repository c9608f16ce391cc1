// Finds the joint under the pointer. It works in pixels, so that a finger is as easy to hit as a thigh.
import { computed, signal } from "@preact/signals";
import { Line3, Vector3 } from "three";

import { chooseSide, pickedJoints, pickJoint, type Side, side, SIDES } from "../state/selection";
import { cast } from "./cast";
import { onGizmo } from "./gizmo";
import { skeletonShown } from "./settings";
import type { Stage } from "./stage";

export interface Hit {
  side: Side;
  joint: string;
  /** The pointer, in pixels of the canvas. */
  x: number;
  y: number;
}

export const hovered = signal<Hit | undefined>(undefined);

// These change with the joint alone, so that moving the pointer along a bone draws nothing.
const hoveredSide = computed(() => hovered.value?.side);
const hoveredName = computed(() => hovered.value?.joint);

export function hoveredJoint(owner: Side): string | undefined {
  return hoveredSide.value === owner ? hoveredName.value : undefined;
}

const REACH_PX = 16;
/** A joint wins over a bone that is up to this much nearer, and so does the character being edited. */
const FAVOUR_PX = 6;
const CLICK_PX = 4;

function hitAt(stage: Stage, { offsetX: x, offsetY: y }: MouseEvent): Hit | undefined {
  const pointer = new Vector3(x, y, 0);
  let best: Hit | undefined;
  let least = Infinity;
  for (const owner of SIDES) {
    const figure = cast.peek()[owner];
    if (!figure || !skeletonShown(owner, figure.hasBody)) continue;
    const onScreen = (joint: number) => stage.onScreen(figure.positionOf(joint));
    const offer = (joint: number, nearest: Vector3, handicap: number) => {
      const distance = nearest.distanceTo(pointer);
      const score = distance + handicap + (owner === side.peek() ? 0 : FAVOUR_PX);
      if (!(distance < REACH_PX && score < least)) return;
      least = score;
      best = { side: owner, joint: figure.nameOf(joint), x, y };
    };
    for (const joint of figure.character.bones) offer(joint, onScreen(joint), 0);
    for (const { parent, child } of figure.links) {
      const bone = new Line3(onScreen(parent), onScreen(child));
      offer(parent, bone.closestPointToPoint(pointer, true, new Vector3()), FAVOUR_PX);
    }
  }
  return best;
}

export function listenForPicks(stage: Stage): void {
  const { canvas } = stage;
  let pressed = { x: 0, y: 0, onGizmo: false };
  canvas.addEventListener("pointerdown", ({ x, y }) => (pressed = { x, y, onGizmo: onGizmo.value }));
  canvas.addEventListener("pointerleave", () => (hovered.value = undefined));
  canvas.addEventListener("pointermove", (event) => {
    hovered.value = event.buttons === 0 && !onGizmo.value ? hitAt(stage, event) : undefined;
  });
  canvas.addEventListener("click", (event) => {
    if (pressed.onGizmo || Math.hypot(event.x - pressed.x, event.y - pressed.y) > CLICK_PX) return;
    const hit = hitAt(stage, event);
    const add = event.shiftKey || event.ctrlKey || event.metaKey;
    if (hit) {
      chooseSide(hit.side);
      pickJoint(hit.joint, add);
    } else if (!add) {
      pickedJoints.value = [];
    }
  });
}
