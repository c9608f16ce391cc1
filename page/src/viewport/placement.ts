// Where on the stage each figure stands.
import { Box3, Vector3 } from "three";

import { stance } from "../state/playback";
import type { Cast } from "./cast";
import type { Figure } from "./figure";
import { type Look, looks, matchSize, overlaid } from "./settings";

/** The camera follows the hips' mean place over this long either way, and so does not sway with them. */
const STEADY_SECONDS = 0.5;

function hipsAt(figure: Figure, frames: number[]): Vector3[] {
  return figure.motion.path(figure.character.pelvis ?? -1, frames).map((point) => point.setY(0));
}

/**
 * What the source is scaled by, before its own setting. With its hips as high as the target's, the two cover the
 * same ground. Standing side by side they cover none, and a short-legged target need not have so small a source.
 */
export function sizeMatch({ source, target }: Cast): number {
  if (!matchSize.value || !source || !target) return 1;
  const byHips = target.hipHeight / source.hipHeight;
  return stance.value === "motion" || overlaid.value ? byHips : Math.max(byHips, target.size / source.size);
}

function stand(figure: Figure, look: Look, scale: number, moving: boolean): void {
  figure.root.scale.setScalar(scale);
  const floor = moving ? figure.character.floor : figure.restFloor;
  figure.root.position.fromArray(look.offset).y -= floor * scale;
}

/** The room that a figure needs to one side: its arms' span at rest, and less once they hang. */
function elbowRoom(figure: Figure, moving: boolean): number {
  const size = figure.restBounds.getSize(new Vector3()).multiply(figure.root.scale);
  return moving ? Math.max(size.x, size.y, size.z) * 0.36 : Math.max(size.x, size.y) * 0.55;
}

export function place(cast: Cast, moving: boolean): void {
  const { source, target, ghost } = cast;
  const look = looks.value;
  for (const figure of [target, ghost]) if (figure) stand(figure, look.target, look.target.scale, moving);
  if (!source || !target) return;
  for (const { root } of cast.guests ?? []) {
    root.position.copy(target.root.position);
    root.scale.copy(target.root.scale);
  }
  stand(source, look.source, look.source.scale * sizeMatch(cast), moving);

  // Both start from one spot, however far from the origin the clip does.
  const start = (figure: Figure) =>
    (moving ? (hipsAt(figure, [0])[0] ?? new Vector3()) : figure.restHips.clone().setY(0)).multiply(
      figure.root.scale,
    );
  source.root.position.add(start(target)).sub(start(source));
  // A partner may stand on the side where the source would.
  const partners = moving
    ? (cast.guests ?? []).filter(({ character }) => character.pelvis !== undefined)
    : [];
  const beyond = Math.max(0, ...partners.map((partner) => start(target).x - start(partner).x));
  if (!overlaid.value)
    source.root.position.x -= elbowRoom(source, moving) + elbowRoom(target, moving) + beyond;
}

/** The spot on the floor that the camera keeps to; `frame` is unset for a figure that stands still. */
export function anchorOf({ target, scene }: Cast, frame: number | undefined): Vector3 {
  if (!target) return new Vector3();
  if (!scene || frame === undefined) return target.root.localToWorld(target.restHips.clone()).setY(0);
  const reach = Math.min(STEADY_SECONDS * scene.fps, frame, scene.frames - 1 - frame);
  const frames = Array.from({ length: 9 }, (_, index) => frame + (reach * (index - 4)) / 4);
  const mean = hipsAt(target, frames).reduce((sum, point) => sum.add(point));
  return target.root.localToWorld(mean.divideScalar(frames.length)).setY(0);
}

/** Around the figures as they are now, from the floor up. */
export function boundsOf(figures: readonly Figure[]): Box3 {
  const box = new Box3();
  for (const figure of figures) {
    const scale = figure.root.scale.x;
    const body = figure.links.filter(({ aside }) => !aside).map(({ child }) => child);
    const joints = [figure.character.pelvis ?? -1, ...figure.character.feet, ...body];
    const around = new Box3().setFromPoints(joints.map((joint) => figure.positionOf(joint)));
    around.expandByVector(new Vector3(1, 0, 1).multiplyScalar(figure.size * scale * 0.15));
    around.min.y = Math.min(around.min.y, 0);
    around.max.y = Math.max(around.max.y, (figure.restBounds.max.y - figure.restFloor) * scale);
    box.union(around);
  }
  return box;
}
