// Dots on the target's hands, feet, head and pelvis. Dragging one adjusts the clip.
import { computed, signal } from "@preact/signals";
import { Color, Plane, Raycaster, Vector2, Vector3 } from "three";

import { direct, mapFrames, toSource } from "../direct/clip";
import { opsHolding } from "../direct/Holds";
import { apply } from "../edits/store";
import type { Handle } from "../gen/rigcast/v1/scene_pb";
import { frame, goTo, stance } from "../state/playback";
import { panel } from "../state/selection";
import { marked } from "../timeline/review";
import { cast } from "./cast";
import type { Figure } from "./figure";
import type { Sketch } from "./sketch";
import type { Stage } from "./stage";

const REACH_PX = 14;
/** A press that moves less than this is no drag. */
const SLACK_PX = 3;
const IDLE = new Color("#ffd45e");
const ACTIVE = new Color("#ffffff");

const handles = computed(() =>
  panel.value === "direct" && stance.value === "motion" ? (cast.value.scene?.directing?.handles ?? []) : [],
);

/** The dot under the pointer, and what to say beside it. */
export const pointedHandle = signal<{ joint: number; label: string; x: number; y: number } | undefined>(
  undefined,
);
/** The dot in hand, and where it is on the stage. */
const held = signal<{ joint: number; at: Vector3 } | undefined>(undefined);
/** The camera keeps still meanwhile, or a pelvis would carry the pointer along. */
export const isDraggingHandle = computed(() => held.value !== undefined);
const activeJoint = computed(() => held.value?.joint ?? pointedHandle.value?.joint);

export function drawHandles(sketch: Sketch, target: Figure): void {
  const radius = target.size * target.root.scale.x * 0.014;
  for (const { index } of handles.value) {
    const at = held.value?.joint === index ? held.value.at : target.positionOf(index);
    sketch.ball(at, radius, index === activeJoint.value ? ACTIVE : IDLE);
  }
}

function handleAt({ offsetX, offsetY }: MouseEvent, stage: Stage): Handle | undefined {
  const distance = ({ index }: Handle) => {
    const at = cast.peek().target?.positionOf(index);
    return at ? stage.onScreen(at).distanceTo(new Vector3(offsetX, offsetY, 0)) : Infinity;
  };
  return handles
    .peek()
    .filter((handle) => distance(handle) < REACH_PX)
    .sort((a, b) => distance(a) - distance(b))[0];
}

function drag(
  press: PointerEvent,
  { index: joint, part }: Handle,
  target: Figure,
  { camera, canvas }: Stage,
): void {
  goTo(frame.peek());
  const start = target.positionOf(joint);
  const plane = new Plane().setFromNormalAndCoplanarPoint(camera.getWorldDirection(new Vector3()), start);
  const onPlane = ({ offsetX, offsetY }: MouseEvent) => {
    const ray = new Raycaster();
    ray.setFromCamera(
      new Vector2((2 * offsetX) / canvas.clientWidth - 1, 1 - (2 * offsetY) / canvas.clientHeight),
      camera,
    );
    return ray.ray.intersectPlane(plane, new Vector3()) ?? start.clone();
  };
  const [at, range] = [frame.peek(), marked.peek()];
  const frames = mapFrames(
    range && range.first <= at && at <= range.last ? range : { first: at, last: at },
    toSource,
  );
  const [grabbed, wanted, sent, stop] = [onPlane(press), new Vector3(), new Vector3(), new AbortController()];
  // Each step adds to the last that was sent, in whole millimetres so that they sum exactly.
  const step = () => {
    const offset = wanted.clone().sub(sent).divideScalar(1000).toArray();
    sent.copy(wanted);
    return [direct({ case: "move", value: { part, frame: toSource(at), frames, offset } })];
  };
  function follow(event: PointerEvent): void {
    if (held.peek() === undefined && Math.hypot(event.x - press.x, event.y - press.y) < SLACK_PX) return;
    const moved = onPlane(event).sub(grabbed);
    if (event.shiftKey) moved.set(0, moved.y, 0);
    held.value = { joint, at: start.clone().add(moved) };
    wanted
      .copy(moved)
      .multiplyScalar(1000 / target.root.scale.x)
      .round();
    void apply(step, `Move ${part.value}`, stop);
  }
  canvas.setPointerCapture(press.pointerId);
  canvas.addEventListener("pointermove", follow, stop);
  canvas.addEventListener("lostpointercapture", () => (stop.abort(), (held.value = undefined)), stop);
}

export function listenForHandles(stage: Stage): void {
  const { canvas } = stage;
  canvas.addEventListener("pointerleave", () => (pointedHandle.value = undefined));
  canvas.addEventListener("pointermove", (event) => {
    const handle = event.buttons === 0 ? handleAt(event, stage) : undefined;
    const ops = opsHolding(handle?.part.case === "chain" ? handle.part.value : "", frame.peek());
    const label = [handle?.part.value, ops.length > 0 && `held by ${ops.join(", ")}`]
      .filter(Boolean)
      .join(", ");
    pointedHandle.value = handle && { joint: handle.index, label, x: event.offsetX, y: event.offsetY };
  });
  // Ahead of the camera's controls, which would orbit.
  const onPress = (event: PointerEvent) => {
    const [handle, { target }] = [event.button === 0 ? handleAt(event, stage) : undefined, cast.peek()];
    if (!handle || !target) return;
    event.stopImmediatePropagation();
    drag(event, handle, target, stage);
  };
  canvas.addEventListener("pointerdown", onPress, true);
}
