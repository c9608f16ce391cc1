// Poses, dresses and frames the cast whenever anything that shows has changed.
import { computed, effect, untracked } from "@preact/signals";
import { Box3, type Color, Sphere } from "three";

import { blendedPoseOf } from "../pose/preview";
import { frame, playhead, stance } from "../state/playback";
import { highlightedJoints, pickedJoints, type Side, side, SIDES } from "../state/selection";
import { type Cast, cast, changingCast, followCast } from "./cast";
import type { Figure } from "./figure";
import { Gizmo } from "./gizmo";
import { Ground } from "./ground";
import { drawHandles, isDraggingHandle, listenForHandles } from "./handles";
import { drawPenetration, followPenetration } from "./penetration";
import { restOf, retargetPoseOf } from "./motion";
import { Orbit } from "./orbit";
import { hoveredJoint, listenForPicks } from "./picking";
import { anchorOf, boundsOf, place } from "./placement";
import { following, GHOST_COLOUR, ghostShown, looks, matchSize, overlaid, skeletonShown } from "./settings";
import { drawDebugShapes, drawTrails } from "./shapes";
import { drawSkeleton, HIGHLIGHTED, PICKED } from "./skeleton";
import { Sketch } from "./sketch";
import { Stage } from "./stage";

/** In metres. */
const BARE_PROP_RADIUS = 0.05;

/** The frame to show; unset while the figures stand still. */
const moment = computed(() => (stance.value === "motion" && cast.value.scene ? playhead.value : undefined));

function pose(figure: Figure, owner: Side | "ghost"): void {
  const { character, motion } = figure;
  const at = moment.value;
  figure.morph(at);
  figure.pose((joint, into) => {
    if (at !== undefined) motion.sample(joint, at, into);
    else if (stance.value !== "pose") restOf(character, joint, into);
    else if (owner === "ghost") retargetPoseOf(character, joint, into);
    else blendedPoseOf(character, owner, joint, into);
  });
}

function marksOf(owner: Side): Map<string, Color> {
  const marks = new Map<string, Color>();
  if (owner === side.value) for (const joint of highlightedJoints.value) marks.set(joint, HIGHLIGHTED);
  const hovered = hoveredJoint(owner);
  if (hovered !== undefined) marks.set(hovered, HIGHLIGHTED);
  if (owner === side.value) for (const joint of pickedJoints.value) marks.set(joint, PICKED);
  return marks;
}

function figuresOf(now: Cast): Figure[] {
  const partners = now.guests?.filter(
    ({ character }) => moment.value !== undefined && character.pelvis !== undefined,
  );
  return [...SIDES.flatMap((owner) => now[owner] ?? []), ...(partners ?? [])];
}

export class Director {
  readonly orbit: Orbit;
  private readonly stage: Stage;
  private readonly gizmo: Gizmo;
  /** Among the meshes, and over them. */
  private readonly among = new Sketch();
  private readonly over = new Sketch();
  private readonly ground = new Ground();
  /** What the camera was last set for. */
  private seen = { framing: "", spot: "" };

  constructor(canvas: HTMLCanvasElement) {
    this.stage = new Stage(canvas);
    this.orbit = new Orbit(this.stage);
    this.gizmo = new Gizmo(this.stage, this.orbit);
    this.stage.world.add(this.among.group, this.ground.mesh);
    this.stage.overlay.add(this.over.group);
    listenForPicks(this.stage);
    listenForHandles(this.stage);
    followPenetration();
    followCast(this.stage.world);
    effect(() => {
      if (!changingCast.value) this.arrange(cast.value);
    });
  }

  /** Frames the picked joints, or else the characters. */
  focus(): void {
    const figure = cast.value[side.value];
    const names = figure?.character.skeleton?.joints ?? [];
    const picked = pickedJoints.value.map((name) => names.indexOf(name)).filter((joint) => joint >= 0);
    if (!figure || picked.length === 0) return this.frameAll(cast.value);
    const box = new Box3().setFromPoints(picked.map((joint) => figure.positionOf(joint)));
    this.orbit.frame(box.expandByScalar((figure.size * figure.root.scale.x) / 8));
  }

  private frameAll(now: Cast): void {
    if (now.target) this.orbit.frame(boundsOf(figuresOf(now)));
  }

  private arrange(now: Cast): void {
    this.among.clear();
    this.over.clear();
    place(now, moment.value !== undefined);
    for (const owner of SIDES) if (now[owner]) this.show(now[owner], owner);
    if (now.ghost) this.showGhost(now.ghost);
    for (const guest of now.guests ?? []) this.showGuest(guest);
    if (now.target) {
      this.ground.show(moment.value === undefined ? undefined : now.scene, now.target);
      this.stage.floor.visible = !this.ground.mesh.visible;
      if (now.scene && moment.value !== undefined) {
        drawTrails(this.among, now.scene, now.target, frame.value);
        drawDebugShapes(this.over, now.scene, now.target, frame.value);
        drawPenetration(this.over, now.scene, now.target);
        drawHandles(this.over, now.target);
      }
      this.gizmo.follow();
      this.aim(now, now.target);
    }
    this.stage.redraw();
  }

  private show(figure: Figure, owner: Side): void {
    const look = looks.value[owner];
    const meshShown = look.mesh && figure.hasBody;
    figure.clay.color.set(look.colour);
    figure.dress(!look.mesh ? "bare" : look.tinted ? "clay" : "own", look.hidden);
    pose(figure, owner);
    if (!skeletonShown(owner, figure.hasBody)) return;
    drawSkeleton(meshShown || overlaid.value ? this.over : this.among, figure, look.colour, marksOf(owner));
  }

  private showGuest(guest: Figure): void {
    const isShown = moment.value !== undefined;
    guest.dress(isShown ? "own" : "bare");
    if (!isShown) return;
    pose(guest, "ghost");
    if (guest.parts.length > 0) return;
    drawSkeleton(this.among, guest, looks.value.target.colour);
    // A prop with no mesh has no bones either.
    if (guest.joints.length === 1) this.among.ball(guest.positionOf(0), BARE_PROP_RADIUS, HIGHLIGHTED);
  }

  private showGhost(ghost: Figure): void {
    const shown = ghostShown.value && stance.value !== "rest";
    const asMesh = looks.value.target.mesh && ghost.hasBody;
    // Pushed back by about a six-hundredth of its distance, so that it shows only where the result has moved.
    const behind = { polygonOffset: true, polygonOffsetFactor: 2, polygonOffsetUnits: 500 };
    ghost.clay.setValues({ color: GHOST_COLOUR, transparent: true, opacity: 0.45, ...behind });
    ghost.dress(shown && asMesh ? "clay" : "bare", looks.value.target.hidden);
    if (!shown) return;
    pose(ghost, "ghost");
    if (!asMesh) drawSkeleton(this.among, ghost, GHOST_COLOUR);
  }

  /** A new result leaves the camera alone. A new character, stance or layout is framed, and a new clip found. */
  private aim(now: Cast, target: Figure): void {
    const still = moment.value === undefined;
    const order = Math.round(Math.log10(target.size));
    const framing = JSON.stringify([
      target.character.asset,
      order,
      !now.source,
      still,
      overlaid.value,
      matchSize.value,
      figuresOf(now).length,
    ]);
    const spot = now.scene?.clip ?? "";
    const anchor = anchorOf(now, moment.value);
    const along = (following.value && !isDraggingHandle.value) || spot !== this.seen.spot;
    untracked(() => {
      this.orbit.track(anchor, along);
      if (framing !== this.seen.framing) this.frameAll(now);
    });
    this.seen = { framing, spot };

    const { center, radius } = boundsOf(figuresOf(now)).getBoundingSphere(new Sphere());
    this.stage.floor.surround(center, radius * 1.2, target.size);
  }
}
