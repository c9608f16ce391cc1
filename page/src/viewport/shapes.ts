// Draws what the ops did at a frame, and the paths of the feet.
import { Color, Quaternion, Vector3 } from "three";

import { type DebugShapes, Geometry, type Scene } from "../gen/rigcast/v1/scene_pb";
import type { Figure } from "./figure";
import { floatsOf } from "./motion";
import { hiddenOps, SHAPE_KINDS, shownKinds } from "./settings";
import type { Sketch } from "./sketch";

/** Floats in one shape, its frame's number included. */
const WIDTHS: Partial<Record<Geometry, number>> = {
  [Geometry.POINT]: 4,
  [Geometry.LINE]: 7,
  [Geometry.ELLIPSOID]: 11,
};
const TRAIL_SECONDS = 1;

const decoded = new WeakMap<DebugShapes, Float32Array>();

function* shapesAt(shapes: DebugShapes, frame: number): Generator<Float32Array> {
  const width = WIDTHS[shapes.geometry];
  if (width === undefined) return;
  const values = decoded.get(shapes) ?? floatsOf(shapes.values);
  decoded.set(shapes, values);
  let [low, high] = [0, values.length / width];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((values[middle * width] ?? 0) < frame) low = middle + 1;
    else high = middle;
  }
  for (let at = low * width; values[at] === frame; at += width) yield values.subarray(at + 1, at + width);
}

export function drawDebugShapes(sketch: Sketch, scene: Scene, target: Figure, frame: number): void {
  const scale = target.root.scale.x;
  const unit = (target.size * scale) / 100;
  const point = (values: Float32Array, at = 0) =>
    target.root.localToWorld(new Vector3().fromArray(values, at));
  for (const shapes of scene.debugShapes) {
    if (!shownKinds.value.has(shapes.kind) || hiddenOps.value.has(shapes.op)) continue;
    const colour = new Color(SHAPE_KINDS[shapes.kind]?.colour);
    for (const values of shapesAt(shapes, frame)) {
      if (shapes.geometry === Geometry.POINT) {
        sketch.ball(point(values), unit * (shapes.kind === "contact" ? 0.45 : 1.3), colour);
      } else if (shapes.geometry === Geometry.LINE) {
        sketch.rod(point(values), point(values, 3), unit * 0.2, colour);
        sketch.ball(point(values, 3), unit * 0.7, colour);
      } else {
        const radii = new Vector3().fromArray(values, 7).multiplyScalar(scale);
        sketch.bubble(point(values), new Quaternion().fromArray(values, 3), radii, colour);
      }
    }
  }
}

/** A bead for each frame, so that their spacing shows the foot's speed. */
export function drawTrails(sketch: Sketch, scene: Scene, figure: Figure, frame: number): void {
  if (!shownKinds.value.has("trail")) return;
  const reach = Math.round(TRAIL_SECONDS * scene.fps);
  const [first, last] = [Math.max(frame - reach, 0), Math.min(frame + reach, scene.frames - 1)];
  const frames = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const unit = (figure.size * figure.root.scale.x) / 100;
  const colour = new Color(SHAPE_KINDS.trail?.colour);
  for (const foot of figure.character.feet) {
    const path = figure.motion.path(foot, frames).map((point) => figure.root.localToWorld(point));
    path.forEach((point, index) => {
      sketch.rod(path[index - 1] ?? point, point, unit * 0.07, colour);
      sketch.ball(point, unit * 0.22, colour);
    });
  }
}
