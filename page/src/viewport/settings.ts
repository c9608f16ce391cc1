// How the viewport draws. None of it touches a file.
import { signal } from "@preact/signals";

import { stance } from "../state/playback";
import { panel, type Side } from "../state/selection";

export interface Look {
  mesh: boolean;
  skeleton: boolean;
  /** Of the skeleton and, if `tinted`, of the mesh in place of its own materials. */
  colour: string;
  tinted: boolean;
  /** Metres left, up and forward. */
  offset: readonly number[];
  scale: number;
  /** Meshes, by name. */
  hidden: ReadonlySet<string>;
}

const plain = {
  mesh: true,
  skeleton: false,
  tinted: false,
  offset: [0, 0, 0],
  scale: 1,
  hidden: new Set<string>(),
};

export const looks = signal<Record<Side, Look>>({
  source: { ...plain, colour: "#d9a566" },
  target: { ...plain, colour: "#7fb2f5" },
});

export function changeLook(side: Side, change: Partial<Look>): void {
  looks.value = { ...looks.value, [side]: { ...looks.value[side], ...change } };
}

export const overlaid = signal(false);
/** Scales the source to the target. */
export const matchSize = signal(true);
export const following = signal(true);
export const ghostShown = signal(true);

/** A skeleton also shows where there is no body to stand for it, and where joints are to be picked. */
export function skeletonShown(side: Side, hasBody: boolean): boolean {
  const look = looks.value[side];
  return look.skeleton || (look.mesh && (!hasBody || panel.value === "rig" || stance.value === "pose"));
}

export const GHOST_COLOUR = "#c9b8ff";

/** The kinds of debug shape. Trails and penetration are drawn from the motion; ops draw the others. */
export const SHAPE_KINDS: Record<string, { caption: string; colour: string }> = {
  penetration: { caption: "Skin that penetrates", colour: "#ff3b30" },
  contact: { caption: "Contacts", colour: "#62e0a0" },
  trail: { caption: "Foot trails", colour: "#8fa3c4" },
  goal: { caption: "Goals", colour: "#ffd45e" },
  pole: { caption: "Poles", colour: "#ff8fc7" },
  body: { caption: "Body shapes", colour: "#6fd6e8" },
  root: { caption: "Root", colour: "#ff9466" },
};

export const shownKinds = signal<ReadonlySet<string>>(new Set(["penetration", "contact", "trail"]));
/** Ops whose shapes are left out, by name. */
export const hiddenOps = signal<ReadonlySet<string>>(new Set());

export function toggled(set: ReadonlySet<string>, item: string): ReadonlySet<string> {
  return new Set(set.has(item) ? [...set].filter((other) => other !== item) : [...set, item]);
}
