// What the user is looking at and has picked.
import { batch, computed, signal } from "@preact/signals";

import { jobs } from "./workspace";

/** What the viewport plays: a clip of a job (its first, if `clip` is empty), or a built-in motion on a rig. */
export type Subject =
  { kind: "job"; output: string; clip: string } | { kind: "builtIn"; motion: string; rig: string };

export const subject = signal<Subject | undefined>(undefined);

export const selectedJob = computed(() =>
  subject.value?.kind === "job" ? jobs.value.get(subject.value.output) : undefined,
);

export type Side = "source" | "target";
export const SIDES: readonly Side[] = ["source", "target"];

export function otherSide(one: Side): Side {
  return one === "source" ? "target" : "source";
}

/** The character that the Rig and Pose panels edit, and that `pickedJoints` belong to. */
export const side = signal<Side>("target");
/** By the names that a rig file uses, in the order of picking. */
export const pickedJoints = signal<readonly string[]>([]);
/** Joints of `side` to light up for a moment, such as those of the chain under the pointer. */
export const highlightedJoints = signal<readonly string[]>([]);

export function chooseSide(chosen: Side): void {
  if (side.value === chosen) return;
  batch(() => {
    side.value = chosen;
    pickedJoints.value = [];
    highlightedJoints.value = [];
  });
}

/** Picks a joint alone or, with `add`, puts it in or takes it out. */
export function pickJoint(joint: string, add = false): void {
  const picked = pickedJoints.value;
  if (!add) pickedJoints.value = [joint];
  else
    pickedJoints.value = picked.includes(joint)
      ? picked.filter((other) => other !== joint)
      : [...picked, joint];
}

export type PanelName = "rig" | "pose" | "stack" | "direct";
/** The open tab of the right-hand column. */
export const panel = signal<PanelName>("stack");
