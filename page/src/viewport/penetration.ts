// Marks the target's skin that is inside its body or under the ground.
import { effect, signal } from "@preact/signals";
import { Color, Vector3 } from "three";

import { client } from "../client";
import type { Scene } from "../gen/rigcast/v1/scene_pb";
import { frame, stance } from "../state/playback";
import { cast } from "./cast";
import type { Figure } from "./figure";
import { floatsOf } from "./motion";
import { SHAPE_KINDS, shownKinds } from "./settings";
import type { Sketch } from "./sketch";

/** While it plays, an answer that is up to this much behind is still shown. */
const LATE_SECONDS = 0.2;

interface Found {
  scene: Scene;
  frame: number;
  /** Each in the space of its nearest joint, so that it stays on the skin until the next answer. */
  points: { joint: number; within: Vector3 }[];
}

const found = signal<Found | undefined>(undefined);
export const findingPenetration = signal(false);

const isWanted = () => shownKinds.value.has("penetration") && stance.value === "motion";

async function ask(scene: Scene, target: Figure, frame: number): Promise<Found> {
  // A daemon that has gone, or has forgotten the scene, shows nothing until the next.
  const reply = await client.findPenetration({ body: scene.body, frame }).catch(() => undefined);
  const values = floatsOf(reply?.points ?? new Uint8Array());
  const bones = values.length > 0 ? target.character.bones : [];
  const joints = bones.map((joint) => ({
    joint,
    matrix: target.motion.matrix(joint, frame),
    at: new Vector3(),
  }));
  for (const { matrix, at } of joints) at.setFromMatrixPosition(matrix);
  const points = Array.from({ length: values.length / 3 }, (_, index) => {
    const point = new Vector3().fromArray(values, 3 * index);
    const { joint, matrix } = joints.reduce((a, b) =>
      a.at.distanceTo(point) <= b.at.distanceTo(point) ? a : b,
    );
    return { joint, within: point.applyMatrix4(matrix.clone().invert()) };
  });
  return { scene, frame, points };
}

/** Asks about one frame at a time, and skips to the one on show. */
export function followPenetration(): void {
  effect(() => {
    const [{ scene, target }, last] = [cast.value, found.value];
    if (!scene || !target || !isWanted() || findingPenetration.value) return;
    if (last?.scene === scene && last.frame === frame.value) return;
    findingPenetration.value = true;
    void ask(scene, target, frame.value).then((answer) => {
      found.value = answer;
      findingPenetration.value = false;
    });
  });
}

export function drawPenetration(sketch: Sketch, scene: Scene, target: Figure): void {
  const now = found.value;
  if (!isWanted() || now?.scene !== scene || Math.abs(now.frame - frame.value) > LATE_SECONDS * scene.fps)
    return;
  const [colour, radius] = [
    new Color(SHAPE_KINDS.penetration?.colour),
    target.size * target.root.scale.x * 0.005,
  ];
  for (const { joint, within } of now.points) sketch.ball(target.positionOf(joint, within), radius, colour);
}
