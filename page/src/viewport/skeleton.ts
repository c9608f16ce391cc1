// Draws a figure's joints and bones.
import { Color } from "three";

import type { Figure } from "./figure";
import type { Sketch } from "./sketch";

export const PICKED = new Color("#ffffff");
export const HIGHLIGHTED = new Color("#62e0a0");

/** `marks` gives some joints, by name, a colour of their own. */
export function drawSkeleton(
  sketch: Sketch,
  figure: Figure,
  colour: string,
  marks?: ReadonlyMap<string, Color>,
): void {
  const size = figure.size * figure.root.scale.x;
  const plain = new Color(colour);
  // A joint is drawn in proportion to its bones, or fingers would be a heap of balls.
  const reach = new Map<number, number>();
  for (const { parent, child, aside } of figure.links) {
    const [from, to] = [figure.positionOf(parent), figure.positionOf(child)];
    const length = from.distanceTo(to);
    sketch.bone(
      from,
      to,
      Math.min(length * 0.14, size * (aside ? 0.003 : 0.018)),
      marks?.get(figure.nameOf(parent)) ?? plain,
    );
    for (const end of [parent, child]) reach.set(end, Math.max(reach.get(end) ?? 0, length));
  }
  for (const [joint, tip] of figure.tips) {
    const [from, to] = [figure.positionOf(joint), figure.positionOf(joint, tip)];
    sketch.bone(from, to, from.distanceTo(to) * 0.2, marks?.get(figure.nameOf(joint)) ?? plain);
  }
  for (const joint of figure.character.bones) {
    const mark = marks?.get(figure.nameOf(joint));
    const radius = Math.min((reach.get(joint) ?? size) * 0.12, size * 0.007);
    sketch.ball(figure.positionOf(joint), mark ? radius + size * 0.004 : radius, mark ?? plain);
  }
}
