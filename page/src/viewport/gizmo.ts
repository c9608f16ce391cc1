// Turns or moves the picked joint by hand.
import { computed, effect, signal } from "@preact/signals";
import { Matrix4, Object3D, Quaternion, Vector3 } from "three";
import { TransformControls } from "three/addons/controls/TransformControls.js";

import { blend, heldJoint, mover, type Placement, placing } from "../pose/preview";
import { stance } from "../state/playback";
import { pickedJoints, side } from "../state/selection";
import { cast } from "./cast";
import type { Orbit } from "./orbit";
import type { Stage } from "./stage";

const SNAP_DEGREES = 5;

/** The joint that has the gizmo: the last picked, while the Pose panel can edit it. */
const held = computed(() => {
  const figure = cast.value[side.value];
  const index = figure?.character.skeleton?.joints.indexOf(pickedJoints.value.at(-1) ?? "") ?? -1;
  const joint = figure?.joints[index];
  if (!figure || !joint?.parent || !mover.value || stance.value !== "pose" || blend.value < 1)
    return undefined;
  return {
    index,
    joint,
    parent: joint.parent,
    shifts: placing.value === "shift" && index === figure.character.pelvis,
  };
});

/** Whether the pointer is on one of the gizmo's handles. */
export const onGizmo = signal(false);

export class Gizmo {
  private readonly controls: TransformControls;
  /** Stands in for the joint, without its scale or mirroring, which the controls cannot cope with. */
  private readonly handle = new Object3D();
  private readonly start = { handle: new Quaternion(), joint: new Quaternion(), mirrored: false };

  constructor(stage: Stage, orbit: Orbit) {
    const controls = (this.controls = new TransformControls(stage.camera, stage.canvas));
    controls.size = 0.7;
    controls.showE = controls.showXYZE = false;
    controls.setColors(0xf0625d, 0x7bd06a, 0x5d9bff, 0xffe066);
    stage.overlay.add(this.handle, controls.getHelper());

    controls.addEventListener("change", () => stage.redraw());
    controls.addEventListener("axis-changed", () => (onGizmo.value = controls.axis !== null));
    controls.addEventListener("dragging-changed", () => (orbit.controls.enabled = !controls.dragging));
    controls.addEventListener("objectChange", () => (heldJoint.value = this.placement()));
    controls.addEventListener("mouseUp", () => {
      if (heldJoint.value?.dragging) mover.value?.(heldJoint.value);
    });
    stage.canvas.addEventListener("pointermove", (event) => {
      controls.rotationSnap = event.shiftKey ? (SNAP_DEGREES * Math.PI) / 180 : null;
    });
    effect(() => {
      if (held.value === undefined) controls.detach();
      else controls.attach(this.handle);
      controls.mode = held.value?.shifts ? "translate" : "rotate";
      controls.space = held.value?.shifts ? "world" : "local";
    });
  }

  /** Goes to its joint, once the figures are posed. */
  follow(): void {
    if (held.value === undefined || this.controls.dragging) return;
    const { joint, parent } = held.value;
    const axes = new Matrix4()
      .compose(joint.position, joint.quaternion, new Vector3(1, 1, 1))
      .premultiply(parent.matrixWorld);
    axes.decompose(this.handle.position, this.handle.quaternion, new Vector3());
    this.start.handle.copy(this.handle.quaternion);
    this.start.joint.copy(joint.quaternion);
    this.start.mirrored = axes.determinant() < 0;
  }

  private placement(): Placement | undefined {
    if (held.value === undefined) return undefined;
    const { index, parent, shifts } = held.value;
    const turn = this.start.handle.clone().invert().multiply(this.handle.quaternion);
    // `decompose` takes a mirroring out of the X axis.
    if (this.start.mirrored) turn.set(turn.x, -turn.y, -turn.z, turn.w);
    return {
      side: side.value,
      joint: index,
      rotation: this.start.joint.clone().multiply(turn).normalize(),
      translation: shifts ? parent.worldToLocal(this.handle.position.clone()) : undefined,
      dragging: true,
    };
  }
}
